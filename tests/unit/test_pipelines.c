/* Pipelines with more stages than two cores can stage, and falls that only look like leaks. */
#include <sys/param.h>

#include "judged.h"

#include "verdict/setup/setup.h"

#define TICK (100 * NS_PER_MS)
#define TICKS 20
#define PID 10
#define CAPACITY 8191
#define POOL_SIZE 16383
#define PER_TICK 100000

enum {
	RX = 11,
	MIDDLE,
	LAST
};

struct made_ring {
	const char *name;
	uint64_t feeder, drainer; /* as watchpoints saw */
	uint64_t used, growth;
	bool still, surges;
	uint64_t full_ticks; /* at the start */
};

struct scene {
	struct made_ring rings[2];
	uint64_t threads; /* after RX */
	uint64_t last_asleep_pct, last_runnable_pct;
	bool rx_backlog;
	uint64_t (*free_at)(uint64_t tick);
	uint64_t cached_plus_one[2];
	bool of_flows;
	uint64_t object_bytes, page_bytes;
};

static void put(struct scratch *scratch, uint64_t tick, struct record record)
{
	record.time_ns = START_NS + (tick + 1) * TICK;
	record.span_ns = record.type == RECORD_MEMPOOL_COUNTS ? 0 : TICK;
	writer_put(scratch->writer, &record);
}

static uint64_t surge(uint64_t tick)
{
	return tick % 4 != 2 ? 0 : tick < TICKS / 2 ? 3000 : 500;
}

static void put_ring(struct scratch *scratch, uint64_t tick, const struct made_ring *ring)
{
	uint64_t used = tick < ring->full_ticks ? CAPACITY : ring->used + tick * ring->growth;
	uint64_t used_plus_one = MIN(used, CAPACITY) + ring->surges * surge(tick) + 1;
	uint64_t moved = ring->still ? 0 : PER_TICK, users[] = { ring->feeder, ring->drainer };

	put(scratch, 0,
	    (struct record){ .type = RECORD_RING, .ring = { PID, ring->name, CAPACITY } });
	for (uint64_t end = 0; end < RING_ENDS; end++)
		if (users[end])
			put(scratch, 0,
			    (struct record){ .type = RECORD_RING_THREAD,
					     .ring_thread = { PID, ring->name, end, users[end] } });
	put(scratch, tick,
	    (struct record){
		    .type = RECORD_RING_COUNTS,
		    .ring_counts = { PID, ring->name, moved, moved, { &used_plus_one, 1 } } });
}

static void put_threads(struct scratch *scratch, uint64_t tick, const struct scene *scene)
{
	uint64_t batches[33] = { scene->rx_backlog ? 0 : 5000000, [32] = PER_TICK / 32 };
	uint64_t timed_ns[33] = { TICK * 9 / 10, [32] = TICK / 10 };

	put(scratch, tick,
	    (struct record){ .type = RECORD_DPDK_RX,
			     .dpdk_rx = { PID,
					  0,
					  0,
					  RX,
					  PER_TICK,
					  32,
					  { batches, 33 },
					  { batches, 33 },
					  { timed_ns, 33 } } });
	for (uint64_t tid = RX; tid <= RX + scene->threads; tid++) {
		bool last = tid == RX + scene->threads;
		uint64_t asleep = last * scene->last_asleep_pct,
			 runnable = last * scene->last_runnable_pct;

		put(scratch, 0,
		    (struct record){ .type = RECORD_THREAD, .thread = { tid, PID, "t" } });
		put(scratch, tick,
		    (struct record){
			    .type = RECORD_SCHEDULING,
			    .scheduling = { .tid = tid,
					    .running_ns = TICK * (100 - asleep - runnable) / 100,
					    .runnable_ns = TICK * runnable / 100,
					    .voluntary_switches = asleep,
					    .flags = SCHEDULING_HAS_RUNNABLE } });
	}
}

static void put_scene(struct scratch *scratch, const struct scene *scene)
{
	put(scratch, 0,
	    (struct record){ .type = RECORD_MEMPOOL,
			     .mempool = { PID, "pool", POOL_SIZE,
					  .object_bytes = scene->object_bytes,
					  .page_bytes = scene->page_bytes,
					  .flags = scene->of_flows ? 0 : MEMPOOL_OF_MBUFS } });
	put(scratch, 0, (struct record){ .type = RECORD_DPDK_PROGRAM, .dpdk_program = { PID } });
	writer_put(scratch->writer,
		   &(struct record){ .type = RECORD_RUN,
				     .time_ns = START_NS,
				     .run = { .target_kind = TARGET_PROCESS, .tick_ns = TICK } });
	for (uint64_t tick = 0; tick < TICKS; tick++) {
		put_threads(scratch, tick, scene);
		for (size_t i = 0; i < LENGTH(scene->rings) && scene->rings[i].name; i++)
			put_ring(scratch, tick, &scene->rings[i]);
		if (scene->free_at)
			put(scratch, tick,
			    (struct record){ .type = RECORD_MEMPOOL_COUNTS,
					     .mempool_counts = { PID,
								 "pool",
								 scene->free_at(tick),
								 { scene->cached_plus_one, 2 } } });
	}
}

static void report_on(struct judged *judged, const struct scene *scene)
{
	struct scratch scratch = scratch_begin(TARGET_PROCESS);

	put_scene(&scratch, scene);
	judge_all(judged, &scratch);
}

/* The ids of all findings, in order, and words of the verdict or its advice. */
static void expect(struct scene scene, enum limit limit, const char *ids, const char *words)
{
	struct judged judged;
	struct verdict *verdict = &judged.verdict;
	const char *found = NULL;

	report_on(&judged, &scene);
	array_each(finding, &verdict->findings)
		if ((*finding)->severity > SEVERITY_INFO)
			found = say(verdict, "%s%s%s", found ?: "", found ? " " : "",
				    (*finding)->id);
	assert_string_equal(found ?: "", ids);

	const char *said =
		say(verdict, "%s %s", verdict->decisive->summary, verdict->decisive->advice);
	if (!strstr(said, words))
		fail_msg("no '%s' in: %s", words, said);
	assert_int_equal(verdict->decisive->limit, limit);
	judged_free(&judged);
}

#define CHAIN(first_used, second_used) \
	.threads = 2,                  \
	.rings = { { "one", RX, MIDDLE, first_used }, { "two", MIDDLE, LAST, second_used } }

TEST(the_last_ring_that_is_behind_names_the_stage)
{
	expect((struct scene){ CHAIN(8000, 8000), .rx_backlog = true }, LIMIT_CPU, "stage-behind",
	       "(13) does not keep up with ring 'two'");
	expect((struct scene){ CHAIN(8000, 0) }, LIMIT_CPU, "stage-behind",
	       "(12) does not keep up with ring 'one'");
	expect((struct scene){ CHAIN(10, 10) }, LIMIT_NONE, "", "may be less than its pollers'");
	expect((struct scene){ CHAIN(0, 8000), .last_asleep_pct = 60 }, LIMIT_BLOCKED,
	       "stage-behind", "sleeps for 60");
	expect((struct scene){ CHAIN(0, 8000), .last_runnable_pct = 50 }, LIMIT_STALLS,
	       "stage-behind", "kept off its CPU");
}

TEST(a_ring_that_fills_at_times_says_if_its_thread_was_held_back)
{
	struct scene scene = { .threads = 1, .rings = { { "one", RX, MIDDLE, .full_ticks = 3 } } };

	expect(scene, LIMIT_STALLS, "ring-full-at-times", "then. Look at that stretch");
	scene.last_runnable_pct = 50;
	expect(scene, LIMIT_STALLS, "ring-full-at-times", "of the time. Give it a CPU");
}

TEST(without_watchpoints_a_thread_is_named_only_if_no_other_fits)
{
	expect((struct scene){ .threads = 1, .rings = { { "one", .used = 8000 } } }, LIMIT_CPU,
	       "stage-behind", "(12) does not keep up");
	expect((struct scene){ .threads = 2, .rings = { { "one", .used = 8000 } } }, LIMIT_UNKNOWN,
	       "stage-behind unobserved-thread", "cannot tell which thread drains it");
}

TEST(a_list_of_free_objects_is_no_stage)
{
	expect((struct scene){ .rings = { { "own", RX, RX, 8000 } } }, LIMIT_NONE, "", "Nothing");
	expect((struct scene){ .threads = 1,
			       .rings = { { "work", RX, MIDDLE, 10 },
					  { "back", MIDDLE, RX, 8000 } } },
	       LIMIT_NONE, "", "ring 'work'");
	expect((struct scene){ .threads = 1,
			       .rings = { { "work", RX, MIDDLE, 10 },
					  { "spare", .used = 8000, .still = true } } },
	       LIMIT_NONE, "", "Nothing");
}

TEST(a_full_ring_that_packets_should_go_through_is_not_drained)
{
	expect((struct scene){ .rings = { { "work", .used = CAPACITY, .still = true } } },
	       LIMIT_UNKNOWN, "ring-not-drained", "nothing takes from it");
}

TEST(a_poller_that_feeds_a_stuck_ring_is_not_offered_more_traffic)
{
	for (uint64_t feeder = 0; feeder <= RX; feeder += RX) {
		struct judged judged;
		struct verdict alone = { 0 };

		report_on(&judged, &(struct scene){ .rings = { { "work", feeder, .used = CAPACITY,
								 .still = true } } });
		rule_poller_idle(&alone, &judged.report);
		assert_int_equal(alone.findings.count, !feeder);
		verdict_free(&alone);
		judged_free(&judged);
	}
}

static uint64_t falling(uint64_t tick)
{
	return 16000 - 200 * tick + tick % 3 * 100;
}

static uint64_t falling_later(uint64_t tick)
{
	return tick < 10 ? 16000 : 18000 - 200 * tick;
}

static uint64_t falling_to_nothing(uint64_t tick)
{
	return tick < 19 ? 1900 - 100 * tick : 0;
}

static uint64_t falling_under_surges(uint64_t tick)
{
	return 16000 - 20 * tick - surge(tick);
}

static uint64_t filling_queues(uint64_t tick)
{
	return 16000 - 300 * MIN(tick, 12);
}

static uint64_t stepping(uint64_t tick)
{
	return tick < 15 ? 16000 : 9000;
}

static uint64_t scarce(uint64_t tick)
{
	return tick % 2;
}

static uint64_t none(uint64_t tick)
{
	(void)tick;
	return 0;
}

TEST(only_a_steady_fall_that_no_ring_explains_is_a_leak)
{
	expect((struct scene){ .free_at = falling }, LIMIT_BUFFERS, "mempool-leak", "in about 6.");
	expect((struct scene){ .free_at = falling_later }, LIMIT_BUFFERS, "mempool-leak", "leaks");
	expect((struct scene){ .free_at = falling_to_nothing }, LIMIT_BUFFERS, "mempool-exhausted",
	       "It fell steadily");
	expect((struct scene){ .free_at = falling, .of_flows = true }, LIMIT_NONE, "mempool-leak",
	       "Nothing");
	expect((struct scene){ .free_at = falling_under_surges,
			       .threads = 1,
			       .rings = { { "work", RX, MIDDLE, .surges = true } } },
	       LIMIT_BUFFERS, "mempool-leak", "leaks 200");
	expect((struct scene){ .free_at = filling_queues }, LIMIT_NONE, "", "Nothing");
	expect((struct scene){ .free_at = stepping }, LIMIT_NONE, "", "Nothing");
	expect((struct scene){ .free_at = falling,
			       .threads = 1,
			       .rings = { { "work", RX, MIDDLE, .growth = 200 } } },
	       LIMIT_CPU, "stage-behind", "will be full in about 2.");
}

TEST(a_pool_is_exhausted_once_one_core_goes_without)
{
	expect((struct scene){ .free_at = scarce, .cached_plus_one = { 1, 2000 } }, LIMIT_BUFFERS,
	       "mempool-exhausted", "shrink its caches");
	expect((struct scene){ .free_at = scarce, .cached_plus_one = { 0, 2000 } }, LIMIT_NONE, "",
	       "Nothing");
	expect((struct scene){ .free_at = none }, LIMIT_NONE, "", "Nothing");
}

static void expect_page_advice(uint64_t object_bytes, uint64_t page_bytes, const char *advice)
{
	struct judged judged;
	struct verdict *verdict = &(struct verdict){ 0 };

	report_on(&judged,
		  &(struct scene){ .object_bytes = object_bytes, .page_bytes = page_bytes });
	audit_pool_pages(verdict, &judged.report);
	assert_string_equal(verdict->findings.count ? verdict->findings.items[0]->advice : "",
			    advice);
	verdict_free(verdict);
	judged_free(&judged);
}

TEST(a_pool_on_more_huge_pages_than_the_tlb_holds_needs_larger_ones)
{
	expect_page_advice(2 << 10, 2 << 20, "");
	expect_page_advice(
		256 << 10, 2 << 20,
		"Use 1 GiB pages: boot with default_hugepagesz=1G hugepagesz=1G hugepages=5.");
	expect_page_advice(256 << 10, 1 << 30, "");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_last_ring_that_is_behind_names_the_stage),
		cmocka_unit_test(a_ring_that_fills_at_times_says_if_its_thread_was_held_back),
		cmocka_unit_test(without_watchpoints_a_thread_is_named_only_if_no_other_fits),
		cmocka_unit_test(a_list_of_free_objects_is_no_stage),
		cmocka_unit_test(a_full_ring_that_packets_should_go_through_is_not_drained),
		cmocka_unit_test(a_poller_that_feeds_a_stuck_ring_is_not_offered_more_traffic),
		cmocka_unit_test(only_a_steady_fall_that_no_ring_explains_is_a_leak),
		cmocka_unit_test(a_pool_is_exhausted_once_one_core_goes_without),
		cmocka_unit_test(a_pool_on_more_huge_pages_than_the_tlb_holds_needs_larger_ones),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
