/* The shapes of curves, and their verdicts where only real hardware could supply the runs. */
#include "unit.h"

#include "analyze/scaling/scaling.h"
#include "verdict/verdict.h"

static struct curve curve_of(const double *rates, size_t count, uint64_t first_cores)
{
	struct curve curve = { .name = "", .unit = RATE_PACKETS };

	for (size_t i = count; i--;)
		*array_push(&curve.runs) = (struct scaling_run){
			.cores = first_cores + i,
			.rate = rates[i],
			.offered = NAN,
			.ceilings = { { NAN, NAN }, { NAN, NAN }, { NAN, NAN }, .dram_pct = NAN },
		};
	curve_finish(&curve);
	return curve;
}

#define CURVE(first_cores, ...) \
	curve_of((double[]){ __VA_ARGS__ }, LENGTH(((double[]){ __VA_ARGS__ })), first_cores)

static void expect_shape(struct curve curve, const char *shape, uint64_t linear, uint64_t plateau)
{
	assert_string_equal(curve_shape_name(curve.shape), shape);
	assert_int_equal(curve.last_linear->cores, linear);
	assert_int_equal(curve.plateau ? curve.plateau->cores : 0, plateau);
	curve_free(&curve);
}

TEST(shapes_are_told_apart)
{
	expect_shape(CURVE(1, 10, 20.5, 29, 39), "linear", 4, 0);
	expect_shape(CURVE(1, 10, 19, 24, 28), "bending", 2, 0);
	expect_shape(CURVE(1, 10, 20, 25, 24, 26), "plateau", 2, 3);
	expect_shape(CURVE(1, 10, 20, 30, 22, 18), "falling", 3, 3);
	expect_shape(CURVE(1, 10, 10), "plateau", 1, 1);
	/* A pause on the way up is no plateau, and nor are the small steps among many cores. */
	expect_shape(CURVE(1, 10, 20, 20, 20, 27), "bending", 2, 0);
	expect_shape(CURVE(30, 300, 310, 320), "linear", 32, 0);
}

static enum limit limit_of(struct curve *curve)
{
	struct scaling scaling = { .curves = { &curve, 1, 1 } };
	struct report report = { .run.target_kind = TARGET_IMPORT, .scaling = &scaling };
	struct verdict verdict;

	verdict_reach(&verdict, &report);

	enum limit limit = verdict.decisive->limit;
	verdict_free(&verdict);
	return limit;
}

TEST(a_plateau_is_held_against_memory_and_against_the_runs_own_verdict)
{
	struct curve curve = CURVE(1, 10, 20, 21);
	struct scaling_run *top = &curve.runs.items[2];

	top->summary = "Saturated.";
	top->limit = LIMIT_CPU;
	top->ceilings.dram_pct = 30;
	assert_int_equal(limit_of(&curve), LIMIT_UNKNOWN);
	top->limit = LIMIT_STALLS;
	assert_int_equal(limit_of(&curve), LIMIT_STALLS);
	top->ceilings.dram_pct = 90;
	assert_int_equal(limit_of(&curve), LIMIT_MEMORY);
	curve_free(&curve);
}

TEST(a_straight_curve_that_ends_near_a_ceiling_is_still_the_cpus)
{
	struct curve curve = CURVE(1, 10, 20, 30);

	curve.runs.items[2].ceilings.pcie = (struct band){ 31, 34 };
	assert_int_equal(limit_of(&curve), LIMIT_CPU);
	curve_free(&curve);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(shapes_are_told_apart),
		cmocka_unit_test(a_plateau_is_held_against_memory_and_against_the_runs_own_verdict),
		cmocka_unit_test(a_straight_curve_that_ends_near_a_ceiling_is_still_the_cpus),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
