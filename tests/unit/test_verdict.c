/* The rules, on recordings of situations that virtual devices and two cores cannot stage. */
#include "judged.h"

#include <stdio.h>

#include "recording/unavailable.h"
#include "verdict/rules.h"

#define TICK (100 * NS_PER_MS)
#define TICKS 20
#define BURST 32
#define POLLER 11
#define WORKER 12

/* What one tick looks like. */
struct scene {
	uint64_t empty_polls, batch, batch_polls;
	uint64_t burst_limit;
	uint64_t full_polls; /* beside those */
	uint64_t busy_pct, runnable_pct, asleep_pct;
	uint64_t missed, stall_ns;
	uint64_t throttled_pct;
	bool busy_worker;
};

static const struct scene idle = { .empty_polls = 1000000 };
static const struct scene saturated = { .batch = BURST, .batch_polls = 100000, .busy_pct = 100 };
static const struct scene light = {
	.empty_polls = 900000, .batch = BURST, .batch_polls = 9000, .busy_pct = 40
};

static void put_tick(struct scratch *scratch, int tick, struct record record)
{
	record.time_ns = START_NS + (tick + 1) * TICK;
	record.span_ns = TICK;
	writer_put(scratch->writer, &record);
}

static void put_time(struct scratch *scratch, int tick, uint64_t tid, uint64_t runnable_pct,
		     uint64_t asleep_pct)
{
	put_tick(scratch, tick,
		 (struct record){
			 .type = RECORD_SCHEDULING,
			 .scheduling = { .tid = tid,
					 .running_ns =
						 TICK * (100 - runnable_pct - asleep_pct) / 100,
					 .runnable_ns = TICK * runnable_pct / 100,
					 .voluntary_switches = asleep_pct,
					 .allowed_cpus = 2,
					 .flags = SCHEDULING_HAS_RUNNABLE } });
}

static void put_throttling(struct scratch *scratch, int tick, uint64_t throttled_pct)
{
	uint64_t pids[] = { 0, 1 }; /* the threads here have no process */

	put_tick(scratch, tick,
		 (struct record){ .type = RECORD_THROTTLING,
				  .throttling = { "/small",
						  2,
						  50000,
						  100000,
						  1,
						  1,
						  TICK * throttled_pct / 100,
						  { pids, LENGTH(pids) } } });
}

static void put_scene(struct scratch *scratch, int tick, struct scene scene)
{
	uint64_t batches[BURST + 1] = { scene.empty_polls },
				 timed_ns[BURST + 1] = { TICK * (100 - scene.busy_pct) / 100 };
	uint64_t packets = scene.batch * scene.batch_polls + BURST * scene.full_polls;

	batches[BURST] += scene.full_polls;
	batches[scene.batch] += scene.batch_polls;
	timed_ns[scene.batch] += TICK * scene.busy_pct / 100;
	put_tick(scratch, tick,
		 (struct record){ .type = RECORD_DPDK_RX,
				  .dpdk_rx = { .tid = POLLER,
					       .packets = packets,
					       .burst_limit = scene.burst_limit ?: BURST,
					       .batches = { batches, LENGTH(batches) },
					       .timed_polls = { batches, LENGTH(batches) },
					       .timed_ns = { timed_ns, LENGTH(timed_ns) },
					       .stalls = scene.stall_ns > 0,
					       .stall_ns = scene.stall_ns,
					       .stall_max_ns = scene.stall_ns,
					       .stall_watched_ns = TICK } });
	put_tick(scratch, tick,
		 (struct record){
			 .type = RECORD_DPDK_PORT_STATS,
			 .dpdk_port_stats = { .rx_packets = packets, .rx_missed = scene.missed } });
	if (scene.throttled_pct)
		put_throttling(scratch, tick, scene.throttled_pct);
	put_time(scratch, tick, POLLER, scene.runnable_pct, scene.asleep_pct);
	put_time(scratch, tick, WORKER, 0, scene.busy_worker ? 0 : 100);
}

static char words[1024]; /* the summary and advice of the last verdict */

static void expect(struct scratch *scratch, struct selection selection, const char *limit,
		   const char *id)
{
	struct judged judged;

	judge_part(&judged, scratch, selection);
	assert_string_equal(judged.verdict.decisive->id, id);
	assert_string_equal(limit_name(judged.verdict.decisive->limit), limit);
	snprintf(words, sizeof(words), "%s %s", judged.verdict.decisive->summary,
		 judged.verdict.decisive->advice);
	judged_free(&judged);
}

static void expect_words(const char *wanted)
{
	if (!strstr(words, wanted))
		fail_msg("no '%s' in: %s", wanted, words);
}

static void expect_whole(struct scratch *scratch, const char *limit, const char *id)
{
	scratch_finish(scratch);
	expect(scratch, (struct selection){ 0 }, limit, id);
	close(scratch->fd);
}

static void expect_steady(struct scene scene, const char *limit, const char *id)
{
	struct scratch scratch = scratch_begin(TARGET_PROCESS);

	for (int tick = 0; tick < TICKS; tick++)
		put_scene(&scratch, tick, scene);
	expect_whole(&scratch, limit, id);
}

#define WITH(base, member, value)             \
	({                                    \
		struct scene changed_ = base; \
		changed_.member = value;      \
		changed_;                     \
	})

TEST(a_backlog_is_saturation_and_spin_is_not_load)
{
	expect_steady(saturated, "cpu", "poller-saturated");
	expect_steady(idle, "none", "keeping-up");
	expect_steady(light, "none", "keeping-up");
	/* Spin is 99% here too, at 89% load. */
	expect_steady(WITH(light, busy_pct, 89), "none", "keeping-up");
	/* Spin is 0, yet each poll empties the queue. */
	expect_steady(WITH(saturated, batch, 2), "unknown", "poller-busy");
}

TEST(a_driver_that_caps_its_bursts_can_still_be_saturated)
{
	expect_steady(WITH(saturated, burst_limit, 256), "cpu", "poller-saturated");
}

TEST(a_backlog_is_not_blamed_on_the_cpu_when_the_thread_is_off_it)
{
	expect_steady(WITH(saturated, runnable_pct, 50), "stalls", "poller-preempted");
	expect_steady(WITH(saturated, runnable_pct, 3), "cpu", "poller-saturated");
	expect_steady(WITH(saturated, asleep_pct, 80), "blocked", "poller-sleeps");
}

TEST(a_quota_is_blamed_only_for_the_wait_that_it_explains)
{
	struct scene half = WITH(saturated, runnable_pct, 50), bit = WITH(light, runnable_pct, 3);

	expect_steady(WITH(half, throttled_pct, 50), "quota", "cpu-quota");
	expect_steady(WITH(half, throttled_pct, 5), "stalls", "poller-preempted");
	/* Others in the cgroup were throttled, while this one did not want the CPU. */
	expect_steady(WITH(saturated, throttled_pct, 50), "cpu", "poller-saturated");
	bit.throttled_pct = 3;
	expect_steady(bit, "none", "keeping-up");
	expect_steady(WITH(bit, missed, 1000), "quota", "cpu-quota");
}

TEST(a_pause_in_forwarding_is_not_a_sleep_in_the_loop)
{
	struct scratch scratch = scratch_begin(TARGET_PROCESS);

	for (int tick = 0; tick < TICKS; tick++)
		if (tick >= 6 && tick < 14)
			put_time(&scratch, tick, POLLER, 0, 100);
		else
			put_scene(&scratch, tick, saturated);
	expect_whole(&scratch, "cpu", "poller-saturated");
}

TEST(drops_are_never_called_healthy)
{
	struct scene dropping = WITH(light, missed, 5);

	expect_steady(dropping, "unknown", "packet-drops");
	expect_steady(WITH(dropping, stall_ns, 2 * NS_PER_MS), "stalls", "packet-drops");
	expect_steady(WITH(saturated, missed, 5), "cpu", "poller-saturated");
}

TEST(work_that_cannot_be_seen_is_never_called_idle)
{
	expect_steady(WITH(idle, busy_worker, true), "unknown", "unobserved-thread");
	/* 100 us between empty polls: the loop is doing something else. */
	expect_steady(WITH(idle, empty_polls, 1000), "unknown", "unobserved-thread");
}

TEST(a_thread_that_left_its_polling_loop_is_unobserved)
{
	struct scratch scratch = scratch_begin(TARGET_PROCESS);

	put_scene(&scratch, 0, idle);
	for (int tick = 1; tick < TICKS; tick++)
		put_time(&scratch, tick, POLLER, 0, 0);
	expect_whole(&scratch, "unknown", "unobserved-thread");
}

TEST(emptying_a_queue_at_start_up_does_not_make_a_poller)
{
	struct scratch scratch = scratch_begin(TARGET_COMMAND);
	const uint64_t batches[BURST + 1] = { [BURST] = 100 };

	put_tick(&scratch, 0,
		 (struct record){ .type = RECORD_DPDK_RX,
				  .dpdk_rx = { .packets = 100 * BURST,
					       .batches = { batches, LENGTH(batches) } } });
	for (int tick = 0; tick < TICKS; tick++)
		put_scene(&scratch, tick, idle);
	expect_whole(&scratch, "none", "keeping-up");
}

TEST(an_average_does_not_hide_an_overload_and_a_range_finds_it)
{
	struct scratch scratch = scratch_begin(TARGET_PROCESS);

	for (int tick = 0; tick < TICKS; tick++)
		put_scene(&scratch, tick, tick >= 5 && tick < 8 ? saturated : light);
	scratch_finish(&scratch);
	expect(&scratch, (struct selection){ 0 }, "stalls", "poller-overloaded-at-times");
	expect(&scratch, (struct selection){ .from_s = 0.5, .to_s = 0.8 }, "cpu",
	       "poller-saturated");
	expect(&scratch, (struct selection){ .from_s = 0.8 }, "none", "keeping-up");
	close(scratch.fd);
}

static void expect_threads(int count, uint64_t runnable_pct, uint64_t asleep_pct, const char *limit,
			   const char *id)
{
	struct scratch scratch = scratch_begin(TARGET_COMMAND);

	for (int tick = 0; tick < TICKS; tick++)
		for (int tid = 1; tid <= count; tid++)
			put_time(&scratch, tick, tid, runnable_pct, asleep_pct);
	expect_whole(&scratch, limit, id);
}

TEST(an_ordinary_program_computes_waits_or_is_kept_waiting)
{
	expect_threads(1, 0, 0, "cpu", "cpu-bound");
	expect_threads(1, 0, 90, "blocked", "mostly-blocked");
	expect_threads(4, 0, 75, "blocked", "mostly-blocked");
	expect_threads(1, 50, 0, "stalls", "waiting-for-cpu");
	/* Four threads on both CPUs wait only for each other. */
	expect_threads(4, 50, 0, "cpu", "cpu-bound");
	expect_threads(4, 62, 0, "cpu", "cpu-bound");
	expect_threads(4, 75, 0, "stalls", "waiting-for-cpu");
	expect_words("its own threads");
	expect_threads(0, 0, 0, "unknown", "too-little-data");
}

TEST(work_too_brief_to_watch_is_not_called_waiting)
{
	struct scratch scratch = scratch_begin(TARGET_COMMAND);

	for (int tick = 0; tick < TICKS; tick++) {
		put_time(&scratch, tick, 1, 0, 95);
		put_tick(&scratch, tick,
			 (struct record){ .type = RECORD_PROGRAM_TIME,
					  .program_time = { TICK * 45 / 100 } });
	}
	expect_whole(&scratch, "unknown", "brief-tasks");
}

TEST(a_sleeper_that_is_seldom_read_does_not_dilute_a_short_range)
{
	struct scratch scratch = scratch_begin(TARGET_PROCESS);

	for (int tick = 0; tick < 10; tick++) {
		put_time(&scratch, tick, 1, 0, 0);
		put_tick(&scratch, tick,
			 (struct record){ .type = RECORD_PROGRAM_TIME, .program_time = { TICK } });
	}
	writer_put(scratch.writer,
		   &(struct record){ .type = RECORD_SCHEDULING,
				     .time_ns = START_NS + 10 * TICK,
				     .span_ns = 10 * TICK,
				     .scheduling = { .tid = 2, .flags = SCHEDULING_ASLEEP } });
	scratch_finish(&scratch);
	expect(&scratch, (struct selection){ .from_s = 0.4, .to_s = 0.7 }, "cpu", "cpu-bound");
	close(scratch.fd);
}

static const struct function *find_function(const struct profile *profile, const char *name)
{
	array_each(function, &profile->functions)
		if (strcmp((*function)->name, name) == 0)
			return *function;
	abort();
}

TEST(shares_follow_periods_and_recursion_counts_once)
{
	struct scratch scratch = scratch_begin(TARGET_COMMAND);
	struct report report;
	struct error err;

	scratch_sample(&scratch, 1, 1, 1, "main;walk;walk;walk");
	scratch_sample(&scratch, 2, 1, 1, "main;walk;walk;leaf");
	scratch_sample(&scratch, 3, 1, 8, "main;leaf");
	scratch_finish(&scratch);

	struct reader *reader = scratch_read(&scratch);
	assert_int_equal(report_build(&report, reader, &(struct selection){ 0 }, &err), 0);

	const struct function *walk = find_function(&report.profile, "walk");
	const struct function *leaf = find_function(&report.profile, "leaf");
	assert_int_equal(walk->total.samples, 2);
	assert_int_equal(walk->callers.items[0]->total.samples, 2);
	assert_int_equal(walk->callers.items[1]->total.samples, 2);
	assert_within(profile_pct(&report.profile, leaf->self), 90, 1e-6);
	assert_string_equal(leaf->callers.items[0]->function->name, "main");
	report_free(&report);
	reader_close(reader);
	close(scratch.fd);
}

TEST(an_inlined_helper_is_named_with_its_host)
{
	struct scratch scratch = scratch_begin(TARGET_PROCESS);

	for (int tick = 0; tick < TICKS; tick++)
		put_scene(&scratch, tick, saturated);
	scratch_sample(&scratch, 1, POLLER, 5, "main;inspect;+wait;+clock");
	scratch_sample(&scratch, 2, POLLER, 2, "main;parse;+copy");
	scratch_sample(&scratch, 3, POLLER, 1, "main;send;+copy");
	scratch_sample(&scratch, 4, POLLER, 2, "main;send");
	expect_whole(&scratch, "cpu", "poller-saturated");
	expect_words("clock in inspect (50%), copy chiefly in parse (30%) and send (20%)");
}

static void expect_in_turns(struct scene rare, struct scene usual, const char *limit)
{
	struct scratch scratch = scratch_begin(TARGET_PROCESS);

	for (int tick = 0; tick < TICKS; tick++)
		put_scene(&scratch, tick, tick % 3 ? usual : rare);
	expect_whole(&scratch, limit, "packet-drops");
}

TEST(drops_that_come_with_full_polls_are_from_bursts)
{
	struct scene calm = WITH(light, batch, 2), full = WITH(calm, full_polls, 1000);

	expect_in_turns(WITH(full, missed, 1000 * BURST), calm, "stalls");
	expect_words("come in bursts");
	expect_steady(WITH(light, missed, 9000), "stalls", "packet-drops");
	expect_in_turns(WITH(calm, missed, 1000 * BURST), calm, "unknown");
	expect_in_turns(WITH(calm, missed, 1000 * BURST), full, "unknown");
	expect_in_turns(WITH(full, missed, 1000 * BURST), full, "unknown");
}

/* Each thread waits at one of these stacks; a NULL second is no thread. */
static void expect_waits(uint64_t asleep_pct, const char *first, const char *second,
			 const char *limit, const char *id)
{
	struct scratch scratch = scratch_begin(TARGET_PROCESS);

	for (int tick = 0; tick < TICKS; tick++) {
		for (uint64_t tid = 1; tid <= (second ? 2 : 1); tid++) {
			put_time(&scratch, tick, tid, 0, asleep_pct);
			put_tick(&scratch, tick,
				 (struct record){
					 .type = RECORD_WAIT,
					 .wait = { tid, 0,
						   scratch_stack(&scratch,
								 tid == 1 ? first : second) } });
		}
	}
	expect_whole(&scratch, limit, id);
}

TEST(a_server_that_waits_for_requests_is_not_blocked)
{
	expect_waits(95, "main;epoll_wait", NULL, "none", "waiting-for-work");
	expect_words("that server is the limit");
	expect_waits(30, "main;epoll_pwait2;cancel", "main;__libc_accept", "none",
		     "waiting-for-work");
	expect_waits(5, "main;epoll_wait", NULL, "cpu", "cpu-bound");
	expect_waits(95, "main;epoll_wait", "work;fsync", "blocked", "mostly-blocked");
	expect_waits(95, "main;accept_order;read", NULL, "blocked", "mostly-blocked");
	expect_waits(95, "main;on_accept;read", NULL, "blocked", "mostly-blocked");
	expect_waits(95, "main;epoll_wait;cancel;internal_cancel;cancel_arch;!ep_poll", NULL,
		     "none", "waiting-for-work");
	expect_waits(40, "main;nanosleep", NULL, "cpu", "cpu-bound");
	expect_words("also blocked for 40");
}

TEST(a_poller_that_naps_when_it_finds_nothing_keeps_up)
{
	struct scene napping = { .empty_polls = 200,
				 .batch = BURST,
				 .batch_polls = 9000,
				 .busy_pct = 45,
				 .asleep_pct = 50 };

	expect_steady(napping, "none", "keeping-up");
	expect_steady(WITH(napping, batch_polls, 500), "none", "keeping-up");
}

TEST(a_throttled_profile_is_not_advised_a_higher_rate)
{
	struct report report = { .sampling = { .covered_pct = 30, .includes_kernel = true } };
	struct verdict verdict = { 0 };

	rule_partial_profile(&verdict, &report);
	report_unavailable(&report, WHAT_SOME_SAMPLES, "throttled", "");
	rule_partial_profile(&verdict, &report);
	assert_non_null(strstr(verdict.findings.items[0]->advice, "raise the rate"));
	assert_non_null(strstr(verdict.findings.items[1]->advice, "lower the rate"));
	verdict_free(&verdict);
	report_free(&report);
}

TEST(cut_stacks_are_put_down_to_numa_balancing_only_where_there_are_nodes)
{
	struct report report = { .profile = { .truncated_stacks = 80, .root.total.samples = 100 } };
	struct verdict verdict = { 0 };
	struct cpu_record *cpu = table_get(&report.cpus, "", 1, sizeof(*cpu));

	rule_truncated_stacks(&verdict, &report);
	cpu->node = 1;
	rule_truncated_stacks(&verdict, &report);
	assert_null(strstr(verdict.findings.items[0]->advice, "numa_balancing"));
	assert_non_null(strstr(verdict.findings.items[1]->advice, "numa_balancing=0"));
	verdict_free(&verdict);
	report_free(&report);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_backlog_is_saturation_and_spin_is_not_load),
		cmocka_unit_test(a_driver_that_caps_its_bursts_can_still_be_saturated),
		cmocka_unit_test(a_backlog_is_not_blamed_on_the_cpu_when_the_thread_is_off_it),
		cmocka_unit_test(a_quota_is_blamed_only_for_the_wait_that_it_explains),
		cmocka_unit_test(a_pause_in_forwarding_is_not_a_sleep_in_the_loop),
		cmocka_unit_test(a_throttled_profile_is_not_advised_a_higher_rate),
		cmocka_unit_test(
			cut_stacks_are_put_down_to_numa_balancing_only_where_there_are_nodes),
		cmocka_unit_test(drops_are_never_called_healthy),
		cmocka_unit_test(work_that_cannot_be_seen_is_never_called_idle),
		cmocka_unit_test(a_thread_that_left_its_polling_loop_is_unobserved),
		cmocka_unit_test(emptying_a_queue_at_start_up_does_not_make_a_poller),
		cmocka_unit_test(an_average_does_not_hide_an_overload_and_a_range_finds_it),
		cmocka_unit_test(an_ordinary_program_computes_waits_or_is_kept_waiting),
		cmocka_unit_test(work_too_brief_to_watch_is_not_called_waiting),
		cmocka_unit_test(a_sleeper_that_is_seldom_read_does_not_dilute_a_short_range),
		cmocka_unit_test(shares_follow_periods_and_recursion_counts_once),
		cmocka_unit_test(an_inlined_helper_is_named_with_its_host),
		cmocka_unit_test(drops_that_come_with_full_polls_are_from_bursts),
		cmocka_unit_test(a_server_that_waits_for_requests_is_not_blocked),
		cmocka_unit_test(a_poller_that_naps_when_it_finds_nothing_keeps_up),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
