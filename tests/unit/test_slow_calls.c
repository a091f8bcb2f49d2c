/* Percentiles, beats and advice, on calls whose answers are known. */
#include "judged.h"

#include "base/histogram.h"
#include "verdict/verdict.h"

#define TICK_NS (4 * NS_PER_MS)
#define RUN_NS (2 * NS_PER_S)
#define TID 5

static uint64_t random_below(uint64_t limit)
{
	static uint64_t seed = 88172645463325252;

	seed ^= seed << 13;
	seed ^= seed >> 7;
	seed ^= seed << 17;
	return seed % limit;
}

TEST(every_value_lies_in_its_bucket)
{
	for (int i = 0; i < 100000; i++) {
		uint64_t value = random_below(UINT64_C(1) << random_below(40));
		unsigned bucket = histogram_bucket(value);

		assert_in_range(value, histogram_floor(bucket), histogram_floor(bucket + 1) - 1);
		assert_true(histogram_floor(bucket + 1) - histogram_floor(bucket) <=
			    1 + value / HISTOGRAM_STEPS);
	}
	assert_int_equal(histogram_bucket(UINT64_MAX), HISTOGRAM_BUCKETS - 1);
}

static time_list events(uint64_t period_ns, uint64_t hit_pct, size_t strays)
{
	time_list times = { 0 };

	for (uint64_t time_ns = 0; period_ns && time_ns < RUN_NS; time_ns += period_ns)
		if (random_below(100) < hit_pct)
			*array_push(&times) = time_ns + random_below(10 * NS_PER_US);
	for (size_t i = 0; i < strays; i++)
		*array_push(&times) = random_below(RUN_NS);
	time_list_sort(&times);
	return times;
}

TEST(the_tick_is_found_among_strays_even_if_most_ticks_miss)
{
	time_list dense = events(TICK_NS, 100, 500), sparse = events(TICK_NS, 10, 10);

	assert_in_range(beat_take(&dense, TICK_NS).events, 400, 600);
	assert_int_equal(beat_find(&dense, NS_PER_US).events, 0);
	assert_in_range(beat_take(&sparse, TICK_NS).events, 30, 70);
	array_free(&dense);
	array_free(&sparse);
}

TEST(another_beat_gets_its_own_period)
{
	time_list times = events(7300 * NS_PER_US, 90, 100);

	assert_int_equal(beat_take(&times, TICK_NS).events, 0);
	assert_in_range((uint64_t)beat_find(&times, NS_PER_US).period_ns, 7250000, 7350000);
	array_free(&times);
}

TEST(beats_that_only_share_a_factor_with_the_tick_are_not_the_tick)
{
	static const uint64_t periods_ms[] = { 1, 10, 20, 100 };

	for (size_t i = 0; i < LENGTH(periods_ms); i++) {
		uint64_t period_ns = periods_ms[i] * NS_PER_MS;
		time_list times = events(period_ns, 100, 0);

		assert_int_equal(beat_take(&times, TICK_NS).events, 0);
		assert_in_range((uint64_t)beat_find(&times, NS_PER_US).period_ns,
				period_ns * 99 / 100, period_ns * 101 / 100);
		array_free(&times);
	}
}

TEST(chance_makes_no_beat)
{
	for (size_t count = 10; count < 20000; count += count / 4) {
		time_list times = events(0, 0, count);

		assert_int_equal(beat_take(&times, TICK_NS).events, 0);
		assert_int_equal(beat_find(&times, NS_PER_US).events, 0);
		array_free(&times);
	}
}

static void put(struct scratch *scratch, uint64_t span_ns, struct record record)
{
	record.time_ns = START_NS + RUN_NS;
	record.span_ns = span_ns;
	writer_put(scratch->writer, &record);
}

/* 9,999 calls of 200 ns, and one of 50 us. */
static struct scratch begin_calls(void)
{
	struct scratch scratch = scratch_begin(TARGET_COMMAND);
	uint64_t durations[HISTOGRAM_BUCKETS] = { 0 };

	durations[histogram_bucket(200)] = 9999;
	durations[histogram_bucket(50000)] = 1;
	put(&scratch, 0,
	    (struct record){ .type = RECORD_TIMED_FUNCTION,
			     .timed_function = { .id = 1, .name = "f", .ticks_per_s = NS_PER_S } });
	put(&scratch, RUN_NS,
	    (struct record){ .type = RECORD_CALLS,
			     .calls = { .function = 1,
					.tid = TID,
					.durations = { durations, LENGTH(durations) },
					.max_ticks = 50000,
					.threshold_ns = 1000 } });
	return scratch;
}

#define NO_EVENT KERNEL_KIND_COUNT

/* An event of this kind fills it; a system call is only inferred. No two may be equally long. */
static void put_slow_call(struct scratch *scratch, struct slow_call_record call, uint64_t ns,
			  enum kernel_event_kind kind, const char *culprit)
{
	call.function = 1;
	call.tid = TID;
	put(scratch, ns, (struct record){ .type = RECORD_SLOW_CALL, .slow_call = call });
	put(scratch, ns,
	    (struct record){ .type = RECORD_KERNEL_VIEW, .kernel_view = { .id = ns, .tid = TID } });
	if (kind != NO_EVENT)
		put(scratch, ns - 1000,
		    (struct record){ .type = RECORD_KERNEL_EVENT,
				     .kernel_event = { .view = ns,
						       .kind = kind,
						       .count = 1,
						       .own_ns = ns - 1000,
						       .flags = kind == KERNEL_SYSCALL
									? KERNEL_EVENT_INFERRED
									: 0,
						       .culprit = culprit } });
}

static void expect_advice_for(struct slow_call_record call, enum kernel_event_kind kind,
			      const char *culprit, struct setting_record setting, const char *words)
{
	struct scratch scratch = begin_calls();
	struct judged judged;

	put(&scratch, 0, (struct record){ .type = RECORD_SETTING, .setting = setting });
	put_slow_call(&scratch, call, 50000, kind, culprit);
	judge_all(&judged, &scratch);
	assert_within(judged.report.calls.functions.items[0]->latency.p999_ns, 200, 6);
	assert_within(judged.report.calls.functions.items[0]->latency.max_ns, 50000, 0.1);
	assert_int_equal(judged.verdict.decisive->limit, LIMIT_STALLS);
	if (!strstr(judged.verdict.decisive->advice, words))
		fail_msg("'%s' lacks '%s'", judged.verdict.decisive->advice, words);
	judged_free(&judged);
}

#define SET(name, value) ((struct setting_record){ name, value })
#define ON_CPU(number) ((struct slow_call_record){ .cpu = (number), .flags = SLOW_CALL_HAS_CPU })
#define expect_advice(...) expect_advice_for(ON_CPU(3), __VA_ARGS__)

TEST(advice_names_only_a_cpu_that_is_known_and_will_do)
{
	expect_advice_for((struct slow_call_record){ 0 }, KERNEL_TIMER, "",
			  SET(SETTING_NOHZ_FULL, ""), "was not recorded");
	expect_advice_for(ON_CPU(0), KERNEL_PREEMPTED, "cron", SET(SETTING_ISOLATED_CPUS, ""),
			  "Pin the thread to another");
	expect_advice(KERNEL_PREEMPTED, "cron", SET(SETTING_PINNED, "0"), "taskset -c 3");
}

TEST(a_thread_that_has_pinned_itself_is_not_told_to)
{
	for (uint64_t allowed = 1; allowed <= 2; allowed++) {
		struct scratch scratch = begin_calls();
		struct judged judged;

		put(&scratch, 0,
		    (struct record){ .type = RECORD_SETTING, .setting = { SETTING_PINNED, "0" } });
		put(&scratch, RUN_NS,
		    (struct record){ .type = RECORD_SCHEDULING,
				     .scheduling = { .tid = TID,
						     .cpu = 3,
						     .running_ns = RUN_NS / 2,
						     .allowed_cpus = allowed } });
		put_slow_call(&scratch, ON_CPU(3), 50000, KERNEL_PREEMPTED, "cron");
		judge_all(&judged, &scratch);
		assert_non_null(strstr(judged.verdict.decisive->advice, "CPU 3 is not isolated"));
		assert_int_equal(!!strstr(judged.verdict.decisive->advice, "not pinned"),
				 allowed > 1);
		judged_free(&judged);
	}
}

TEST(advice_follows_the_machines_settings)
{
	expect_advice(KERNEL_TIMER, "", SET(SETTING_NOHZ_FULL, "1-2"), "boot with nohz_full=3");
	expect_advice(KERNEL_TIMER, "", SET(SETTING_NOHZ_FULL, "2-3"), "in nohz_full already");
	expect_advice(KERNEL_TIMER, "", SET(SETTING_TICK_HZ, "250"), "CONFIG_NO_HZ_FULL");
	expect_advice(KERNEL_PREEMPTED, "cron", SET(SETTING_ISOLATED_CPUS, ""), "isolcpus=3");
	expect_advice(KERNEL_PREEMPTED, "cron", SET(SETTING_ISOLATED_CPUS, "3"),
		      "isolated already");
	expect_advice(KERNEL_IRQ, "IRQ 24 (eth0)", SET(SETTING_IRQ_CPUS "24", "0-7"),
		      "IRQ 24 may run on CPUs 0-7");
	expect_advice(KERNEL_NMI, "", SET(SETTING_NMI_WATCHDOG, "1"), "nmi_watchdog=0");
	expect_advice(KERNEL_NMI, "", SET(SETTING_NMI_WATCHDOG, "0"), "is not on");
	expect_advice(KERNEL_PAGE_FAULT, "", SET(SETTING_LOCKED_BYTES, "0"), "mlockall");
	expect_advice(KERNEL_PAGE_FAULT, "", SET(SETTING_LOCKED_BYTES, "8000000"),
		      "locks 8.00 MB already");
	expect_advice(KERNEL_BLOCKED, "futex", SET(SETTING_IDLE_STATES, "C1:2 C6:170"),
		      "enter C6 here");
}

struct batch {
	enum kernel_event_kind kind;
	uint64_t count, us;
};

static void expect_lead(struct batch one, struct batch other, const char *id,
			enum confidence confidence, const char *words)
{
	struct scratch scratch = begin_calls();
	struct judged judged;

	for (uint64_t i = 0; i < one.count + other.count; i++) {
		struct batch batch = i < one.count ? one : other;

		put_slow_call(&scratch, (struct slow_call_record){ 0 }, batch.us * NS_PER_US + i,
			      batch.kind, "");
	}
	judge_all(&judged, &scratch);
	assert_string_equal(judged.verdict.decisive->id, id);
	assert_int_equal(judged.verdict.decisive->confidence, confidence);
	assert_non_null(strstr(judged.verdict.decisive->summary, words));
	judged_free(&judged);
}

TEST(the_verdict_weighs_how_often_and_how_much)
{
	const struct batch ticks = { KERNEL_TIMER, 200, 5 }, hidden = { NO_EVENT, 100, 50 };

	expect_lead(ticks, (struct batch){ KERNEL_BLOCKED, 4, 5000 }, "slow-calls-blocked",
		    CONFIDENCE_OBSERVED, "They cost 95");
	expect_lead(ticks, (struct batch){ KERNEL_BLOCKED, 1, 5000 }, "slow-calls-timer",
		    CONFIDENCE_OBSERVED, "lost in those that went to sleep");
	expect_lead((struct batch){ KERNEL_PAGE_FAULT, 200, 5 },
		    (struct batch){ KERNEL_PREEMPTED, 4, 5000 }, "slow-calls-page-fault",
		    CONFIDENCE_OBSERVED, "that were preempted");
	expect_lead(hidden, (struct batch){ KERNEL_PREEMPTED, 15, 400 }, "slow-calls-unexplained",
		    CONFIDENCE_INFERRED, "");
	expect_lead(hidden, (struct batch){ KERNEL_SYSCALL, 10, 20 }, "slow-calls-unexplained",
		    CONFIDENCE_INFERRED, "");
	expect_lead(hidden, (struct batch){ KERNEL_PAGE_FAULT, 10, 20 }, "slow-calls-page-fault",
		    CONFIDENCE_INFERRED, "");
	expect_lead(hidden, (struct batch){ KERNEL_TIMER, 60, 5 }, "slow-calls-unexplained",
		    CONFIDENCE_INFERRED, "");
	expect_lead(hidden, (struct batch){ KERNEL_PREEMPTED, 60, 400 }, "slow-calls-preempted",
		    CONFIDENCE_INFERRED, "");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_value_lies_in_its_bucket),
		cmocka_unit_test(the_tick_is_found_among_strays_even_if_most_ticks_miss),
		cmocka_unit_test(another_beat_gets_its_own_period),
		cmocka_unit_test(beats_that_only_share_a_factor_with_the_tick_are_not_the_tick),
		cmocka_unit_test(chance_makes_no_beat),
		cmocka_unit_test(advice_names_only_a_cpu_that_is_known_and_will_do),
		cmocka_unit_test(a_thread_that_has_pinned_itself_is_not_told_to),
		cmocka_unit_test(advice_follows_the_machines_settings),
		cmocka_unit_test(the_verdict_weighs_how_often_and_how_much),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
