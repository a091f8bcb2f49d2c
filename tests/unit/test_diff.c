/* The noise of made-up series, and the conclusions from made-up runs of a poller. */
#include <stdio.h>

#include "recording.h"

#include "verdict/diff/gates.h"

#define TICK_NS (100 * NS_PER_MS)
#define TICKS 20
#define BURST 32
#define SAMPLES_A_TICK 300
#define TRIALS 2000

static unsigned short seed[3] = { 1, 2, 3 };

static double normal(void)
{
	return sqrt(-2 * log(1 - erand48(seed))) * cos(2 * M_PI * erand48(seed));
}

/* Two runs back to back, where each slice keeps this much of the last one's error. */
static double alarm_share(double memory, double shift)
{
	double alarms = 0;

	for (int trial = 0; trial < TRIALS; trial++) {
		double slices[SIDES][DIFF_SLICES], means[SIDES] = { 0 };
		double level = memory < 1 ? normal() / sqrt(1 - memory * memory) : 0;

		for (int i = 0; i < SIDES * DIFF_SLICES; i++) {
			level = memory * level + normal();
			slices[i / DIFF_SLICES][i % DIFF_SLICES] = level;
			means[i / DIFF_SLICES] += level / DIFF_SLICES;
		}
		alarms += fabs(means[AFTER] + shift - means[BEFORE]) >
			  noise_margin(spread_of(slices[BEFORE], DIFF_SLICES, 0),
				       spread_of(slices[AFTER], DIFF_SLICES, 0), 0.01);
	}
	return alarms / TRIALS;
}

static void like_runs_seldom_differ_however_they_drift(void **state)
{
	(void)state;
	assert_true(alarm_share(0, 0) <= 0.01);
	assert_true(alarm_share(0.8, 0) <= 0.01);
	assert_true(alarm_share(1, 0) <= 0.05);
	assert_true(alarm_share(0, 2) >= 0.8);
}

static void the_margin_is_students(void **state)
{
	struct spread none = spread_of((double[]){ 1, NAN, 2 }, 3, 0);

	(void)state;
	assert_within(noise_margin((struct spread){ 1, 5 }, (struct spread){ 0, 5 }, 0.05), 2.571,
		      0.001);
	assert_within(noise_margin((struct spread){ 2, 5 }, (struct spread){ 2, 5 }, 0.01),
		      2 * 3.169, 0.002);
	assert_true(isnan(none.variance) && isnan(noise_margin(none, none, 0.05)));
	assert_within(noise_margin(none, (struct spread){ 0.5, 10 }, 0.05), 2.228, 0.001);
}

struct plan {
	double parse_ns, route_ns, send_ns; /* for each packet */
	double load;			    /* 1 is saturated */
	double wobble;			    /* of the machine's speed, over the run */
};

static void put_tick(struct scratch *scratch, struct plan plan, int tick)
{
	double work_ns = plan.parse_ns + plan.route_ns + plan.send_ns;
	double cost_ns = work_ns * (1 + plan.wobble * sin(tick / 2.0) + 0.002 * normal());
	uint64_t bursts = llround(plan.load * TICK_NS / cost_ns / BURST);
	uint64_t idle_ns = llround((1 - plan.load) * TICK_NS);
	uint64_t polls[BURST + 1] = { idle_ns / 10, [BURST] = bursts };
	uint64_t ns[BURST + 1] = { idle_ns, [BURST] = TICK_NS - idle_ns };
	struct record record = { .time_ns = START_NS + (tick + 1) * TICK_NS, .span_ns = TICK_NS };

	record.type = RECORD_SCHEDULING;
	record.scheduling = (struct scheduling_record){ .tid = 2, .running_ns = TICK_NS };
	writer_put(scratch->writer, &record);
	record.type = RECORD_DPDK_RX;
	record.dpdk_rx = (struct dpdk_rx_record){
		.pid = 1,
		.tid = 2,
		.packets = bursts * BURST,
		.burst_limit = BURST,
		.batches = { polls, BURST + 1 },
		.timed_polls = { polls, BURST + 1 },
		.timed_ns = { ns, BURST + 1 },
		.stall_watched_ns = TICK_NS,
	};
	writer_put(scratch->writer, &record);
	for (int i = 0; i < SAMPLES_A_TICK; i++) {
		double at_ns = erand48(seed) / plan.load * work_ns;

		scratch_sample(scratch, tick * TICK_NS + i * (TICK_NS / SAMPLES_A_TICK), 2, 1,
			       at_ns < plan.parse_ns		       ? "main;parse"
			       : at_ns < plan.parse_ns + plan.route_ns ? "main;route"
			       : at_ns < work_ns		       ? "main;send"
								       : "main;spin");
	}
}

struct found {
	enum outcome outcome;
	enum measure lead;
	char culprit[16];
	size_t moved;
	enum gate_result gate;
	enum confidence confidence;
};

static struct found compare(struct plan before, struct plan after, const char *gate)
{
	static const struct selection everything;
	struct report reports[SIDES];
	struct verdict verdicts[SIDES];
	struct conclusion conclusion;
	struct diff diff = { 0 };
	gate_list gates = { 0 };
	struct error err;

	for (enum when when = BEFORE; when < SIDES; when++) {
		struct scratch scratch = scratch_begin(TARGET_PROCESS);

		for (int tick = 0; tick < TICKS; tick++)
			put_tick(&scratch, when == BEFORE ? before : after, tick);
		scratch_finish(&scratch);
		diff.sides[when] = (struct diff_side){
			"", &reports[when], { scratch_read(&scratch) }, 1, .selection = &everything
		};
		close(scratch.fd);
		assert_int_equal(report_build(&reports[when], diff.sides[when].readers[0],
					      &everything, &err),
				 0);
		verdict_reach(&verdicts[when], &reports[when]);
	}
	assert_int_equal(diff_build(&diff, &err), 0);
	assert_int_equal(gate_parse(array_push(&gates), gate, &err), 0);
	conclusion_reach(&conclusion, &diff, verdicts);

	struct found found = {
		conclusion.outcome,   conclusion.lead->measure,		"",
		diff.functions.moved, gates_judge(&gates, &conclusion), conclusion.confidence
	};
	if (conclusion.culprit)
		snprintf(found.culprit, sizeof(found.culprit), "%s",
			 conclusion.culprit->function->name);
	array_free(&gates);
	conclusion_free(&conclusion);
	for (enum when when = BEFORE; when < SIDES; when++) {
		verdict_free(&verdicts[when]);
		report_free(&reports[when]);
		reader_close(diff.sides[when].readers[0]);
	}
	diff_free(&diff);
	return found;
}

static const struct plan usual = { 30, 30, 40, 1, 0 };

static void like_runs_are_the_same(void **state)
{
	struct found found = compare(usual, usual, "regression");

	(void)state;
	assert_int_equal(found.outcome, OUTCOME_SAME);
	assert_int_equal(found.moved, 0);
	assert_int_equal(found.gate, GATE_PASSED);
}

static void only_the_function_that_changed_is_named(void **state)
{
	struct plan slower = { 30, 40, 40, 1, 0 };
	struct found worse = compare(usual, slower, "regression");
	struct found better = compare(slower, usual, "regression");

	(void)state;
	assert_true(worse.outcome == OUTCOME_WORSE && worse.gate == GATE_FAILED);
	assert_true(better.outcome == OUTCOME_BETTER && better.gate == GATE_PASSED);
	assert_string_equal(worse.culprit, "route");
	assert_string_equal(better.culprit, "route");
	assert_true(worse.moved == 1 && better.moved == 1);
}

static void the_cost_tells_which_of_two_functions_changed(void **state)
{
	struct plan two = { 70, 30, 0, 1, 0 };

	(void)state;
	assert_string_equal(compare(two, (struct plan){ 100, 30, 0, 1, 0 }, "rx_pps").culprit,
			    "parse");
	assert_string_equal(compare(two, (struct plan){ 70, 21, 0, 1, 0 }, "rx_pps").culprit,
			    "route");
}

static void shares_show_what_a_wandering_machine_hides(void **state)
{
	struct plan before = { 30, 30, 40, 1, 0.1 }, after = { 30, 40, 40, 1, 0.1 };
	struct found found = compare(before, after, "rx_pps=5");

	(void)state;
	assert_int_equal(found.outcome, OUTCOME_WORSE);
	assert_string_equal(found.culprit, "route");
	assert_int_equal(found.gate, GATE_UNDECIDED);
}

static void a_slower_machine_is_not_blamed_on_the_code(void **state)
{
	struct found found = compare(usual, (struct plan){ 36, 36, 48, 1, 0 }, "regression");

	(void)state;
	assert_int_equal(found.outcome, OUTCOME_UNKNOWN);
	assert_int_equal(found.gate, GATE_UNDECIDED);
}

static void less_traffic_is_no_regression(void **state)
{
	struct found found = compare((struct plan){ 30, 30, 40, 0.5, 0 },
				     (struct plan){ 30, 30, 40, 0.3, 0 }, "regression");

	(void)state;
	assert_int_equal(found.outcome, OUTCOME_CHANGED);
	assert_int_equal(found.gate, GATE_PASSED);
}

static void below_saturation_the_cost_shows_a_regression(void **state)
{
	struct found found = compare((struct plan){ 30, 30, 40, 0.4, 0 },
				     (struct plan){ 30, 80, 40, 0.6, 0 }, "cost_ns=10");

	(void)state;
	assert_true(found.outcome == OUTCOME_WORSE && found.lead == MEASURE_COST);
	assert_string_equal(found.culprit, "route");
	assert_int_equal(found.gate, GATE_FAILED);
}

static void what_two_starts_may_differ_by_is_only_inferred(void **state)
{
	struct found slight = compare(usual, (struct plan){ 30, 50, 40, 1, 0 }, "regression");
	struct found gross = compare(usual, (struct plan){ 30, 100, 40, 1, 0 }, "regression");

	(void)state;
	assert_true(slight.outcome == OUTCOME_WORSE && slight.gate == GATE_FAILED);
	assert_int_equal(slight.confidence, CONFIDENCE_INFERRED);
	assert_int_equal(gross.confidence, CONFIDENCE_OBSERVED);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(like_runs_seldom_differ_however_they_drift),
		cmocka_unit_test(the_margin_is_students),
		cmocka_unit_test(like_runs_are_the_same),
		cmocka_unit_test(only_the_function_that_changed_is_named),
		cmocka_unit_test(the_cost_tells_which_of_two_functions_changed),
		cmocka_unit_test(shares_show_what_a_wandering_machine_hides),
		cmocka_unit_test(a_slower_machine_is_not_blamed_on_the_code),
		cmocka_unit_test(less_traffic_is_no_regression),
		cmocka_unit_test(below_saturation_the_cost_shows_a_regression),
		cmocka_unit_test(what_two_starts_may_differ_by_is_only_inferred),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
