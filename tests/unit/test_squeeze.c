/* A trial's own bounds, the limits of a squeeze, and its verdict on trials that no rig can stage.
 */
#include "judged.h"

#include "live/squeeze/limits.h"
#include "probe/trial.h"
#include "verdict/verdict.h"

#define TRIALS 40
#define ROUND_NS (5 * NS_PER_MS)
#define SLICE_PACKETS 1000
#define PACKET_NS 1000
#define DELAY_NS 125

/* Polls of ten packets that take 100 ticks, until the trial ends. Returns when it last spun. */
static uint64_t run_delay(struct trial *trial)
{
	uint64_t spun_until = 0;

	trial->phase = TRIAL_DELAY_ORDERED;
	trial->slice_packets = 100;
	trial->packet_delay = 5 << TRIAL_DELAY_SHIFT;
	for (uint64_t now = 100; trial->phase != TRIAL_OVER; now += 100) {
		uint64_t end = trial_delay_poll(trial, now, 10);

		if (end > now) {
			trial->spun_ticks += end - now;
			spun_until = now = end;
		}
	}
	return spun_until;
}

TEST(a_delay_falls_in_the_second_slice_alone)
{
	struct trial trial = { .deadline = 9999, .most_spin_ticks = 9999, .lead_in_packets = 35 };

	assert_int_equal(run_delay(&trial), 400 + 1000 + 1500 - 100);
	assert_int_equal(trial.plain.ticks, 1000);
	assert_int_equal(trial.delayed.ticks, 1500);
	assert_int_equal(trial.spun_ticks, 500);
}

TEST(a_trial_spins_past_neither_its_budget_nor_its_deadline)
{
	struct trial thrifty = { .deadline = 9999, .most_spin_ticks = 120 };
	struct trial hurried = { .deadline = 1270, .most_spin_ticks = 9999 };

	run_delay(&thrifty);
	assert_int_equal(thrifty.spun_ticks, 120);
	assert_int_equal(run_delay(&hurried), 1270);
}

TEST(a_delay_waits_until_the_queue_has_been_emptied)
{
	struct trial trial = { .phase = TRIAL_DELAY_AWAITS_ROOM };

	assert_true(trial_awaits_room(&trial, false));
	assert_false(trial_awaits_room(&trial, true));
	assert_int_equal(trial.phase, TRIAL_DELAY_ORDERED);
	assert_false(trial_awaits_room(&trial, false));
}

TEST(a_quarter_of_the_ring_and_128_packets_when_blind)
{
	assert_int_equal(limit_packets(256, true), 64);
	assert_int_equal(limit_packets(256, false), 64);
	assert_int_equal(limit_packets(4096, true), 256);
	assert_int_equal(limit_packets(4096, false), 128);
	assert_int_equal(limit_packets(0, true), 128);
	assert_within(limit_spin_ns(500000, 128, 1e6), 128000, 1);
	assert_within(limit_spin_ns(500000, 128, 1e5), 500000, 1);
}

static bool trips_within_a_second(double usual_per_s, uint64_t drops_a_round)
{
	struct drop_guard guard = drop_guard_for(usual_per_s);

	for (uint64_t ns = 0; ns < NS_PER_S; ns += ROUND_NS)
		if (drop_guard_trips(&guard, drops_a_round, ROUND_NS, 128))
			return true;
	return false;
}

TEST(new_drops_are_told_from_the_usual_ones)
{
	assert_false(trips_within_a_second(0, 0));
	assert_true(trips_within_a_second(0, 1));
	assert_false(trips_within_a_second(1e6, 5000 + 128));
	assert_true(trips_within_a_second(1e6, 7500));
}

/* A CPU's trials of delay. Odd ones follow by the second figure. */
struct scene {
	double following[2];
	uint64_t load_pct;
	int trials;
};

static void put_lane(struct scratch *scratch, uint64_t cpu, struct scene scene)
{
	writer_put(scratch->writer, &(struct record){ .type = RECORD_SQUEEZE_LANE,
						      .time_ns = START_NS,
						      .squeeze_lane = { cpu, EXPERIMENT_DELAY } });
	for (int i = 0; i < (scene.trials ?: TRIALS); i++) {
		double delayed_ns = PACKET_NS + DELAY_NS * scene.following[i % 2];
		struct squeeze_trial_record trial = {
			.place = cpu,
			.span_packets = ROUND_NS / PACKET_NS * (scene.load_pct ?: 100) / 100,
			.spun_ns = (uint64_t)SLICE_PACKETS * DELAY_NS,
			.plain_packets = SLICE_PACKETS,
			.plain_ns = (uint64_t)SLICE_PACKETS * PACKET_NS,
			.delayed_packets = SLICE_PACKETS,
			.delayed_ns = (uint64_t)(SLICE_PACKETS * delayed_ns),
		};

		writer_put(scratch->writer,
			   &(struct record){ .type = RECORD_SQUEEZE_TRIAL,
					     .time_ns = START_NS + (i + 1) * ROUND_NS,
					     .span_ns = ROUND_NS,
					     .squeeze_trial = trial });
	}
}

static const struct scene follows = { .following = { 0.9, 1.1 } };
static const struct scene ignores = { .following = { -0.1, 0.1 } };
static const struct scene unclear = { .following = { -1, 2 } };
static const struct squeeze_record lossless = { .nic = "eth0", .flags = SQUEEZE_SEES_DROPS };

/* Of two CPUs. */
static void expect(struct squeeze_record said, struct scene first, struct scene second,
		   const char *limit, const char *id)
{
	struct scratch scratch = scratch_begin(TARGET_CPUS);
	struct judged judged;

	writer_put(
		scratch.writer,
		&(struct record){ .type = RECORD_SQUEEZE, .time_ns = START_NS, .squeeze = said });
	put_lane(&scratch, 0, first);
	put_lane(&scratch, 1, second);
	judge_all(&judged, &scratch);
	assert_string_equal(judged.verdict.decisive->id, id);
	assert_string_equal(limit_name(judged.verdict.decisive->limit), limit);
	judged_free(&judged);
}

TEST(one_cpu_that_follows_is_the_limit_and_one_without_an_answer_is_a_doubt)
{
	expect(lossless, ignores, follows, "cpu", "rate-follows-cpu");
	expect(lossless, unclear, follows, "cpu", "rate-follows-cpu");
	expect(lossless, ignores, ignores, "none", "not-this-cpu");
	expect(lossless, ignores, unclear, "unknown", "squeeze-inconclusive");
}

TEST(only_loss_upstream_points_to_the_io_path)
{
	struct squeeze_record losing = lossless;

	losing.flags |= SQUEEZE_DROPS_STEADILY;
	expect(losing, ignores, ignores, "unknown", "not-this-cpu");
	losing.lost_pps = 1e5;
	expect(losing, ignores, ignores, "io-path", "cpu-cleared");
	expect(losing, ignores, follows, "cpu", "rate-follows-cpu");
	expect((struct squeeze_record){ .nic = "eth0" }, ignores, ignores, "unknown",
	       "not-this-cpu");
}

TEST(bursts_and_chance_do_not_blame_the_cpu)
{
	expect(lossless, ignores, (struct scene){ { 1, 1 }, .load_pct = 20 }, "none",
	       "capacity-measured");
	expect(lossless, ignores, (struct scene){ .following = { 4, 4 } }, "unknown",
	       "squeeze-inconclusive");
	expect(lossless, ignores, (struct scene){ { 1, 1 }, .trials = 5 }, "unknown",
	       "squeeze-inconclusive");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_delay_falls_in_the_second_slice_alone),
		cmocka_unit_test(a_trial_spins_past_neither_its_budget_nor_its_deadline),
		cmocka_unit_test(a_delay_waits_until_the_queue_has_been_emptied),
		cmocka_unit_test(a_quarter_of_the_ring_and_128_packets_when_blind),
		cmocka_unit_test(new_drops_are_told_from_the_usual_ones),
		cmocka_unit_test(
			one_cpu_that_follows_is_the_limit_and_one_without_an_answer_is_a_doubt),
		cmocka_unit_test(only_loss_upstream_points_to_the_io_path),
		cmocka_unit_test(bursts_and_chance_do_not_blame_the_cpu),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
