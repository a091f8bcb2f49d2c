/* Lining drops up with gaps between polls, and telling what becomes of refused packets. */
#include "judged.h"

#include "analyze/gaps/gaps.h"
#include "analyze/refusals.h"

#define TICK (100 * NS_PER_MS)
#define TICKS 20
#define PID 10
#define POLLER 11
#define HOLDER 12
#define RING 1000
#define PACKETS UINT64_C(100000) /* a tick, so one each microsecond */

struct tick {
	uint64_t gap_us, missed;
	uint64_t at_us; /* when the gap starts; 0 for the middle */
	const char *thief;
	enum kernel_event_kind kind;
	bool counters_stand_still;
	uint64_t holder_us; /* for which another thread ran in the gap; it waited for the rest */
};

struct scene {
	struct tick ticks[TICKS];
	uint64_t stated_ring;
	struct dpdk_tx_record tx; /* in each tick */
};

static struct judged judged;

static void put(struct scratch *scratch, uint64_t end_ns, uint64_t span_ns, struct record record)
{
	record.time_ns = START_NS + end_ns;
	record.span_ns = span_ns;
	writer_put(scratch->writer, &record);
}

static void put_holder(struct scratch *scratch, uint64_t end_ns, uint64_t gap_ns,
		       uint64_t running_ns)
{
	put(scratch, end_ns, gap_ns,
	    (struct record){ .type = RECORD_BYSTANDER,
			     .bystander = { .poller_tid = POLLER,
					    .tid = HOLDER,
					    .running_ns = running_ns } });
	put(scratch, end_ns, TICK,
	    (struct record){ .type = RECORD_SCHEDULING,
			     .scheduling = { .tid = HOLDER,
					     .running_ns = running_ns,
					     .runnable_ns = gap_ns - running_ns,
					     .flags = SCHEDULING_HAS_RUNNABLE } });
}

static void put_gap(struct scratch *scratch, uint64_t number, const struct tick *tick)
{
	uint64_t ns = tick->gap_us * NS_PER_US;
	uint64_t end_ns = number * TICK + (tick->at_us ? tick->at_us * NS_PER_US : TICK / 2) + ns;

	put(scratch, end_ns, ns, (struct record){ .type = RECORD_GAP, .gap = { POLLER, ns, 4 } });
	if (tick->holder_us)
		put_holder(scratch, end_ns, ns, tick->holder_us * NS_PER_US);
	if (!tick->thief)
		return;
	put(scratch, end_ns, ns,
	    (struct record){
		    .type = RECORD_KERNEL_VIEW,
		    .kernel_view = { .id = number + 1, .tid = POLLER, .complete_kinds = ~0U } });
	put(scratch, end_ns, ns,
	    (struct record){ .type = RECORD_KERNEL_EVENT,
			     .kernel_event = { .view = number + 1,
					       .kind = tick->kind ?: KERNEL_PREEMPTED,
					       .own_ns = ns,
					       .culprit = tick->thief } });
}

static void put_tick(struct scratch *scratch, uint64_t number, const struct scene *scene,
		     uint64_t *uncounted)
{
	const struct tick *tick = &scene->ticks[number];
	uint64_t end_ns = (number + 1) * TICK, packets = PACKETS - tick->missed;
	uint64_t batches[] = { 10 * PACKETS, packets }, timed_ns[] = { TICK * 9 / 10, TICK / 10 };
	struct record stats = { .type = RECORD_DPDK_PORT_STATS, .dpdk_port_stats.pid = PID };

	put(scratch, end_ns, TICK,
	    (struct record){ .type = RECORD_DPDK_RX,
			     .dpdk_rx = { .pid = PID,
					  .tid = POLLER,
					  .packets = packets,
					  .burst_limit = 32,
					  .batches = { batches, 2 },
					  .timed_polls = { batches, 2 },
					  .timed_ns = { timed_ns, 2 },
					  .stalls = tick->gap_us > 0,
					  .stall_ns = tick->gap_us * NS_PER_US,
					  .stall_max_ns = tick->gap_us * NS_PER_US,
					  .stall_watched_ns = TICK } });
	*uncounted += packets;
	if (!tick->counters_stand_still) {
		stats.dpdk_port_stats.rx_packets = *uncounted;
		stats.dpdk_port_stats.rx_missed = tick->missed;
		*uncounted = 0;
	}
	put(scratch, end_ns, TICK, stats);
	if (scene->tx.calls)
		put(scratch, end_ns, TICK,
		    (struct record){ .type = RECORD_DPDK_TX, .dpdk_tx = scene->tx });
	if (tick->gap_us)
		put_gap(scratch, number, tick);
}

static int forget(void **state __attribute__((unused)))
{
	if (judged.reader)
		judged_free(&judged);
	judged.reader = NULL;
	return 0;
}

static void expect(const struct scene *scene, const char *limit, const char *words)
{
	struct scratch scratch = scratch_begin(TARGET_PROCESS);
	uint64_t uncounted = 0;

	forget(NULL);
	if (scene->stated_ring)
		put(&scratch, 0, 0,
		    (struct record){
			    .type = RECORD_NIC,
			    .nic = { .name = "port", .pid = PID, .rx_ring = scene->stated_ring } });
	for (uint64_t number = 0; number < TICKS; number++)
		put_tick(&scratch, number, scene, &uncounted);
	judge_all(&judged, &scratch);
	if (!strstr(judged.verdict.decisive->summary, words) &&
	    !strstr(judged.verdict.decisive->advice, words))
		fail_msg("no '%s' in: %s %s", words, judged.verdict.decisive->summary,
			 judged.verdict.decisive->advice);
	assert_string_equal(limit_name(judged.verdict.decisive->limit), limit);
}

#define LOSING(us, who)                                             \
	{                                                           \
		.gap_us = (us), .missed = (us)-RING, .thief = (who) \
	}

TEST(the_drops_give_the_ring_and_the_longest_gap_the_advice)
{
	struct scene scene = { .ticks = { [3] = LOSING(2000, "cron"),
					  [7] = { .gap_us = 600, .thief = "harmless" },
					  [13] = LOSING(3000, "cron") } };

	expect(&scene, "stalls", "were preempted (cron)");
	expect(&scene, "stalls", "isolcpus=3");

	const struct port_gaps *port = judged.report.gaps->ports.items;

	assert_int_equal(judged.verdict.decisive->confidence, CONFIDENCE_OBSERVED);
	assert_within(port->ring_packets, RING, 5);
	assert_within(port->fill_ns, 1e6, 5e3);
	assert_int_equal(port->advised_ring, 4096);
	assert_within(judged.report.gaps->all.items[1].lost_packets, 0, 0);
	assert_within(judged.report.gaps->worst.items[0]->lost_packets, 2000, 1);
}

TEST(one_coincidence_is_inferred_unless_the_ring_is_known)
{
	struct scene scene = { .ticks = { [3] = LOSING(1001, "cron") } };

	expect(&scene, "stalls", "once, for");
	assert_int_equal(judged.verdict.decisive->confidence, CONFIDENCE_INFERRED);
	scene.stated_ring = 1024;
	expect(&scene, "stalls", "(1,024 now)");
	assert_int_equal(judged.verdict.decisive->confidence, CONFIDENCE_OBSERVED);
	scene.stated_ring = 4096;
	expect(&scene, "unknown", "do not line up");
}

TEST(gaps_are_not_blamed_for_drops_that_do_not_fit_them)
{
	struct scene elsewhen = { .ticks = { [3] = { .gap_us = 2000 }, [9] = { .missed = 1000 } } };
	struct scene too_many = { .ticks = { [3] = { .gap_us = 200, .missed = 1000 } } };
	struct scene longer_ones_lose_nothing = {
		.ticks = { [3] = { .gap_us = 200, .missed = 5 }, [9] = { .gap_us = 900 } }
	};
	struct scene steady = { 0 };

	for (int i = 0; i < TICKS; i++)
		steady.ticks[i] = (struct tick){ .gap_us = 80 << (i % 4), .missed = 5 };
	expect(&elsewhen, "unknown", "do not line up");
	expect(&too_many, "unknown", "do not line up");
	expect(&longer_ones_lose_nothing, "unknown", "do not line up");
	expect(&steady, "unknown", "do not line up");
}

TEST(drops_may_be_counted_a_reading_early_or_late)
{
	struct scene late = {
		.ticks = { [3] = { .gap_us = 2000, .at_us = 99000 }, [4] = { .missed = 1000 } }
	};
	struct scene early = {
		.ticks = { [3] = { .missed = 1000 }, [4] = { .gap_us = 2000, .at_us = 500 } }
	};
	struct scene each_second = { .ticks = {
					     [3] = { .gap_us = 2000 }, [9] = { .missed = 1000 } } };

	for (int i = 0; i < TICKS; i++)
		each_second.ticks[i].counters_stand_still = i % 10 != 9;
	expect(&late, "stalls", "4,096");
	expect(&early, "stalls", "4,096");
	expect(&each_second, "stalls", "4,096");
}

TEST(the_culprit_is_the_one_that_lost_most_of_those_that_were_watched)
{
	struct scene scene = { .ticks = { [1] = LOSING(9000, NULL),
					  [3] = LOSING(1100, "often"),
					  [5] = LOSING(1100, "often"),
					  [7] = LOSING(3000, "long") } };

	expect(&scene, "stalls", "(above all long)");
}

TEST(a_quota_is_no_stall_and_no_ring_rides_it_out)
{
	struct scene scene = { .ticks = { [3] = LOSING(40000, "/pod") } };

	scene.ticks[3].kind = KERNEL_THROTTLED;
	expect(&scene, "quota", "No Rx ring");
	/* The rate is never known well enough to find the ring in so long a gap. */
	scene.ticks[3].missed = 41000;
	scene.ticks[9].gap_us = 300;
	expect(&scene, "quota", "far longer than its Rx ring lasts");
}

TEST(a_locks_holder_is_named_even_if_it_waits_for_a_cpu)
{
	struct tick held = { .gap_us = 8000, .missed = 8000 - RING, .holder_us = 2000 };

	expect(&(struct scene){ .ticks = { [3] = held, [9] = held } }, "stalls",
	       "It waits for a CPU for 75");
	held.holder_us = 100;
	expect(&(struct scene){ .ticks = { [3] = held, [9] = held } }, "stalls",
	       "no cause that could be seen.");
	assert_null(judged.report.gaps->ports.items[0].suspect.thread);
}

TEST(gaps_that_lose_nothing_are_no_finding)
{
	expect(&(struct scene){ .ticks = { [3] = { .gap_us = 2000, .thief = "cron" } } }, "none",
	       "keeps up");
}

static struct scene sending(uint64_t offered, uint64_t accepted, uint64_t retried)
{
	return (struct scene){ .tx = { .pid = PID,
				       .tid = POLLER,
				       .calls = 1,
				       .offered_packets = offered,
				       .accepted_packets = accepted,
				       .retried_packets = retried } };
}

TEST(a_forwarders_totals_tell_what_the_probe_could_not)
{
	struct scene drops = sending(PACKETS, PACKETS / 2, 0);
	struct scene retries = sending(3 * PACKETS, PACKETS, 0);
	struct scene filters = sending(PACKETS / 2, PACKETS / 4, 0);

	expect(&drops, "tx-queue", "drops them: 1,000,000 are lost");
	expect(&retries, "none", "keeps up");
	assert_int_equal(tx_habit(&judged.report.dpdk.tx_queues.items[0]->counts), TX_RETRIES);
	expect(&filters, "tx-queue", "refused 50.0%");
	assert_int_equal(tx_habit(&judged.report.dpdk.tx_queues.items[0]->counts), TX_UNTOLD);
}

TEST(retrying_limits_only_once_it_does_harm)
{
	struct scene scene = sending(3 * PACKETS, PACKETS, 2 * PACKETS);

	expect(&scene, "none", "keeps up");
	assert_string_equal(judged.verdict.findings.items[1]->id, "tx-refused");
	scene.ticks[3].missed = 500;
	expect(&scene, "tx-queue", "loss moves to Rx");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_drops_give_the_ring_and_the_longest_gap_the_advice),
		cmocka_unit_test(one_coincidence_is_inferred_unless_the_ring_is_known),
		cmocka_unit_test(gaps_are_not_blamed_for_drops_that_do_not_fit_them),
		cmocka_unit_test(drops_may_be_counted_a_reading_early_or_late),
		cmocka_unit_test(the_culprit_is_the_one_that_lost_most_of_those_that_were_watched),
		cmocka_unit_test(a_quota_is_no_stall_and_no_ring_rides_it_out),
		cmocka_unit_test(a_locks_holder_is_named_even_if_it_waits_for_a_cpu),
		cmocka_unit_test(gaps_that_lose_nothing_are_no_finding),
		cmocka_unit_test(a_forwarders_totals_tell_what_the_probe_could_not),
		cmocka_unit_test(retrying_limits_only_once_it_does_harm),
	};

	return cmocka_run_group_tests(tests, NULL, forget);
}
