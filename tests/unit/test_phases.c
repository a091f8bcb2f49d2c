/* Finding phases in seeded series, and in recordings longer than a test could make. */
#include "recording.h"

#include "analyze/phases/split.h"
#include "verdict/phases.h"

#define SEEDS 20
#define TICK (100 * NS_PER_MS)
#define HOUR_TICKS 36000
#define BURST 32

static const struct split_rules rules = { 5, MOST_PHASES, .urgent_signals = 1 };
static unsigned short seed[3];

static stretch_list split(size_t count, double (*level)(size_t), double (*other)(size_t))
{
	struct split_step *steps = alloc_zeroed(count, sizeof(*steps));

	for (size_t i = 0; i < count; i++)
		steps[i] = (struct split_step){ { (float)level(i), (float)other(i) } };

	stretch_list list = split_steps(steps, count, rules);
	free(steps);
	return list;
}

static size_t count_of(stretch_list list)
{
	size_t count = list.count;

	array_free(&list);
	return count;
}

static double unread(size_t step)
{
	(void)step;
	return NAN;
}

static double drifting(size_t step)
{
	return 0.35 * sin((double)step / 40) + 0.4 * erand48(seed);
}

static double flapping(size_t step)
{
	(void)step;
	return erand48(seed) < 0.5 ? 2 : 0;
}

static double ramp(size_t step)
{
	return (double)step / 150 + 0.3 * erand48(seed);
}

static double one_burst(size_t step)
{
	return step >= 1000 && step < 1020 ? 2 : 0.3 * erand48(seed);
}

static double long_waves(size_t step)
{
	return step / 130 % 2 ? 3 : 0;
}

TEST(noise_and_drift_make_no_phases_and_a_ramp_makes_few)
{
	for (unsigned short i = 0; i < SEEDS; i++) {
		seed[2] = i;
		assert_int_equal(count_of(split(600, drifting, unread)), 1);
		assert_int_equal(count_of(split(200, flapping, drifting)), 1);
		assert_in_range(count_of(split(600, ramp, drifting)), 2, 4);
	}
}

TEST(an_urgent_change_outlasts_larger_ones_when_there_are_too_many)
{
	stretch_list list = split(4000, one_burst, long_waves);
	size_t bursts = 0, mixed = 0;

	assert_in_range(list.count, 3, MOST_PHASES);
	array_each(stretch, &list) {
		bursts += stretch->first == 1000 && stretch->count == 20;
		mixed += stretch->is_mixed;
	}
	assert_int_equal(bursts, 1);
	assert_true(mixed > 0);
	array_free(&list);
}

static void put_polls(struct scratch *scratch, uint64_t tick, bool overloaded)
{
	uint64_t polls = (uint64_t)((overloaded ? 50000 : 5000) * (1 + erand48(seed)));
	uint64_t batches[BURST + 1] = { [0] = overloaded ? 0 : 900000, [BURST] = polls };
	uint64_t timed_ns[BURST + 1] = {
		[0] = overloaded ? 0 : TICK * 9 / 10, [BURST] = TICK / 10
	};

	writer_put(scratch->writer,
		   &(struct record){ .type = RECORD_DPDK_RX,
				     .time_ns = START_NS + (tick + 1) * TICK,
				     .span_ns = TICK,
				     .dpdk_rx = { .tid = 1,
						  .packets = polls * BURST,
						  .burst_limit = BURST,
						  .batches = { batches, LENGTH(batches) },
						  .timed_polls = { batches, LENGTH(batches) },
						  .timed_ns = { timed_ns, LENGTH(timed_ns) },
						  .stall_watched_ns = TICK } });
}

/* A poller whose rate swings by 2, and that is overloaded in these ticks. */
static void judge(struct verdict *verdict, uint64_t ticks, uint64_t first, uint64_t count)
{
	struct scratch scratch = scratch_begin(TARGET_PROCESS);
	struct selection everything = { 0 };
	struct report report;
	struct error err;

	for (uint64_t tick = 0; tick < ticks; tick++)
		put_polls(&scratch, tick, tick >= first && tick < first + count);
	scratch_finish(&scratch);

	struct reader *reader = scratch_read(&scratch);
	assert_int_equal(report_build(&report, reader, &everything, &err), 0);
	verdict_reach_by_phase(verdict, &report,
			       &(struct report_origin){ &reader, 1, &everything });
	report_free(&report);
	reader_close(reader);
	close(scratch.fd);
}

TEST(an_hour_does_not_hide_two_seconds_of_overload)
{
	struct verdict verdict;

	judge(&verdict, HOUR_TICKS, 20003, 20);
	assert_int_equal(verdict.phases.count, 3);
	assert_string_equal(verdict.phases.items[1].phase.label, "overload");
	assert_int_equal(verdict.phases.items[0].verdict.limit, LIMIT_NONE);
	assert_int_equal(verdict.decisive->limit, LIMIT_CPU);
	assert_non_null(strstr(verdict.decisive->summary, "From 2000.3 to 2002.3 s"));
	verdict_free(&verdict);
}

TEST(a_rate_that_wanders_is_one_phase)
{
	struct verdict verdict;

	for (uint64_t overloaded_ticks = 0; overloaded_ticks <= 300; overloaded_ticks += 300) {
		judge(&verdict, 300, 0, overloaded_ticks);
		assert_int_equal(verdict.phases.count, 0);
		verdict_free(&verdict);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(noise_and_drift_make_no_phases_and_a_ramp_makes_few),
		cmocka_unit_test(an_urgent_change_outlasts_larger_ones_when_there_are_too_many),
		cmocka_unit_test(an_hour_does_not_hide_two_seconds_of_overload),
		cmocka_unit_test(a_rate_that_wanders_is_one_phase),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
