/* The fit of cost against batch size, and the load that follows, on polls with a planted cost. */
#include "judged.h"

#include "verdict/verdict.h"

#define BURST 32
#define BURST_NS 400
#define PACKET_NS 200
#define EMPTY_NS 20
#define CAPACITY_PPS (1e9 * BURST / (BURST_NS + BURST * PACKET_NS))
#define TIMED_ONE_IN 64
#define TICK (100 * NS_PER_MS)
#define TICKS 10

struct polls {
	uint64_t polls[BURST + 1], timed_polls[BURST + 1], timed_ns[BURST + 1];
	uint64_t packets;
	double ns;
};

static void add_timed(struct polls *polls, size_t size, uint64_t count, double each_ns)
{
	polls->polls[size] += count * TIMED_ONE_IN;
	polls->timed_polls[size] += count;
	polls->timed_ns[size] += (uint64_t)((double)count * each_ns);
	polls->packets += size * count * TIMED_ONE_IN;
	polls->ns += (double)(count * TIMED_ONE_IN) * each_ns;
}

static void add_bursts(struct polls *polls, size_t size, uint64_t count, double pace)
{
	add_timed(polls, size, count, pace * (double)(BURST_NS + size * PACKET_NS));
}

static void idle_until(struct polls *polls, double span_ns)
{
	add_timed(polls, 0, (uint64_t)((span_ns - polls->ns) / EMPTY_NS / TIMED_ONE_IN), EMPTY_NS);
}

/* A second of small batches, which is 90% busy at about 44% load. */
static struct polls small_batches(void)
{
	struct polls polls = { 0 };

	add_bursts(&polls, 1, 10000, 1);
	add_bursts(&polls, 2, 6000, 1);
	add_bursts(&polls, 3, 2000, 1);
	add_bursts(&polls, 4, 1000, 1);
	return polls;
}

static struct batch_times times_of(const struct polls *polls)
{
	return (struct batch_times){ polls->polls, polls->timed_polls, polls->timed_ns, BURST + 1 };
}

static struct headroom fit(const struct polls *polls, double lost_share)
{
	struct batch_times times = times_of(polls);
	struct cost cost = cost_fit(&times, cost_of_timing_ns(&times, 1, NS_PER_S));
	struct queue_work work = { &cost, (double)polls->packets, BURST, 1 };

	return headroom_of(&work, 1, NS_PER_S, lost_share);
}

static void assert_near(struct bounds bounds, double truth, double share)
{
	assert_true(bounds.low <= truth && truth <= bounds.high);
	assert_true(fabs(bounds.best - truth) <= share * truth);
}

TEST(small_batches_give_the_cost_of_full_ones)
{
	struct polls polls = small_batches();

	idle_until(&polls, NS_PER_S);

	struct headroom headroom = fit(&polls, 0);

	assert_near(headroom.capacity_pps, CAPACITY_PPS, 0.05);
	assert_near(headroom.load_pct, percent(polls.packets, CAPACITY_PPS), 0.05);
	assert_near(headroom.packet_ns, PACKET_NS, 0.05);
	assert_near(headroom.burst_ns, BURST_NS, 0.05);
	assert_true(headroom.load_pct.high < 1.4 * headroom.load_pct.best);
	assert_near(fit(&polls, 0.25).capacity_pps, 0.75 * CAPACITY_PPS, 0.05);
}

TEST(cold_bursts_do_not_set_the_slope)
{
	struct polls polls = small_batches();

	add_bursts(&polls, 9, 5, 4);
	add_bursts(&polls, BURST, 5, 3);
	assert_near(fit(&polls, 0).capacity_pps, CAPACITY_PPS, 0.08);
}

TEST(a_few_full_bursts_settle_what_one_size_leaves_open)
{
	struct polls polls = { 0 };

	add_timed(&polls, 1, 25000, 1.05 * PACKET_NS);

	struct bounds open = fit(&polls, 0).packet_ns;

	add_timed(&polls, BURST, 50, BURST * PACKET_NS);

	struct bounds settled = fit(&polls, 0).packet_ns;

	assert_false(open.best > 0.9 * PACKET_NS);
	assert_near(settled, PACKET_NS, 0.07);
}

TEST(a_slow_spell_under_a_steady_source_does_not_set_it_either)
{
	struct polls polls = { 0 };

	add_timed(&polls, 1, 25000, 1.2 * PACKET_NS);
	for (size_t size = 2; size <= 8; size++)
		add_timed(&polls, size, 200 / size, 1.5 * (double)(size + 1) * PACKET_NS);
	assert_near(fit(&polls, 0).packet_ns, PACKET_NS, 0.2);
}

TEST(the_time_that_timing_takes_is_left_out)
{
	struct polls polls = small_batches();

	idle_until(&polls, NS_PER_S);
	for (size_t size = 0; size <= BURST; size++)
		polls.timed_ns[size] += 60 * polls.timed_polls[size];

	struct batch_times times = times_of(&polls);

	assert_within(cost_of_timing_ns(&times, 1, NS_PER_S), 60, 1);
	assert_near(fit(&polls, 0).burst_ns, BURST_NS, 0.05);
}

TEST(a_speed_that_drifts_widens_the_range)
{
	struct polls polls = small_batches();
	struct batch_times times = times_of(&polls);
	struct cost cost = cost_fit(&times, 0);
	struct timed_bursts usual = { 1000, 1000, UINT64_C(1000) * (BURST_NS + PACKET_NS) };
	struct timed_bursts slow = { 1000, 1000, usual.ns * 3 / 2 };

	cost_note_pace(&cost, usual);
	assert_true(cost_margin(&cost, COST_HIGH) < 1.15);
	cost_note_pace(&cost, slow);
	assert_true(cost_margin(&cost, COST_HIGH) > 1.5);
	assert_within(cost_pace(&cost, slow), 1.5, 0.03);

	struct queue_work work = { &cost, 1.5 * (double)polls.packets, BURST, 1 };

	assert_non_null(strstr(headroom_of(&work, 1, NS_PER_S, 0).declined, "speed varied"));
}

TEST(thin_data_is_declined_or_given_a_wide_range)
{
	struct polls none = { 0 }, few = { 0 }, light = { 0 }, heavy = { 0 };

	idle_until(&none, NS_PER_S);
	assert_true(fit(&none, 0).load_pct.high == 0 && isnan(fit(&none, 0).capacity_pps.best));
	add_bursts(&few, 1, 3, 1);
	assert_non_null(strstr(fit(&few, 0).declined, "too few"));
	add_bursts(&light, 1, 5000, 1);
	assert_true(fit(&light, 0).capacity_pps.low < CAPACITY_PPS / 2);
	assert_true(fit(&light, 0).capacity_pps.high > CAPACITY_PPS);
	add_bursts(&heavy, 1, 25000, 1);
	assert_non_null(strstr(fit(&heavy, 0).declined, "vary too little"));
	assert_true(isnan(fit(&heavy, 0).load_pct.best));
}

TEST(each_round_pays_for_every_queue)
{
	struct polls polls = small_batches();
	struct batch_times times = times_of(&polls);
	struct cost cost = cost_fit(&times, 0), idle = { .empty_ns = 1000 };
	const struct queue_work queues[] = { { &cost, 1e6, BURST, 1 },
					     { &cost, 0.25e6, BURST, 1 },
					     { &idle, 0, BURST, 1 } };
	double round_ns = 2 * BURST_NS + 1.25 * BURST * PACKET_NS + idle.empty_ns;

	assert_near(headroom_of(queues, LENGTH(queues), NS_PER_S, 0).capacity_pps,
		    1e9 * 1.25 * BURST / round_ns, 0.05);
}

/* Thread n runs on CPU n. */
struct planted_queue {
	uint64_t tid;
	double load_pct;
};

static void put_queue(struct writer *writer, struct record record, size_t number,
		      struct planted_queue queue)
{
	struct polls polls = { 0 };

	add_bursts(&polls, BURST,
		   (uint64_t)(queue.load_pct / 100 * CAPACITY_PPS / TICKS / BURST / TIMED_ONE_IN),
		   1);
	add_timed(&polls, 0, 10000, EMPTY_NS);
	record.type = RECORD_DPDK_RX;
	record.dpdk_rx = (struct dpdk_rx_record){ .queue = number,
						  .tid = queue.tid,
						  .packets = polls.packets,
						  .burst_limit = BURST,
						  .batches = { polls.polls, BURST + 1 },
						  .timed_polls = { polls.timed_polls, BURST + 1 },
						  .timed_ns = { polls.timed_ns, BURST + 1 },
						  .stall_watched_ns = TICK };
	writer_put(writer, &record);
}

/* The same traffic in the kernel, where only full polls would be a backlog. */
static void put_napi_queue(struct writer *writer, struct record record, size_t number,
			   struct planted_queue queue)
{
	struct polls polls = { 0 };
	size_t size = BURST - 2;
	double packets = queue.load_pct / 100 * CAPACITY_PPS / TICKS;

	add_bursts(&polls, size, (uint64_t)(packets / (double)size / TIMED_ONE_IN), 1);
	record.type = RECORD_NAPI_POLLS;
	record.napi_polls =
		(struct napi_polls_record){ .nic = "eth0",
					    .queue = number,
					    .cpu = queue.tid,
					    .packets = polls.packets,
					    .budget = BURST,
					    .batches = { polls.polls, BURST + 1 },
					    .timed_polls = { polls.timed_polls, BURST + 1 },
					    .timed_ns = { polls.timed_ns, BURST + 1 } };
	writer_put(writer, &record);
}

/* Two cores, with the first three queues on the first. */
struct scene {
	double loads_pct[4];
	uint64_t second_socket;
	bool in_kernel;
	uint64_t softirq_pct; /* of the first CPU */
};

static void put_tick(struct writer *writer, struct record record, const struct scene *scene)
{
	for (size_t i = 0; i < LENGTH(scene->loads_pct); i++)
		(scene->in_kernel ? put_napi_queue : put_queue)(
			writer, record, i,
			(struct planted_queue){ i < 3 ? 1 : 2, scene->loads_pct[i] });
	if (scene->in_kernel) {
		record.type = RECORD_CPU_TIME;
		record.cpu_time =
			(struct cpu_time_record){ .cpu = 1,
						  .flags = CPU_TIME_HAS_SOFTIRQ,
						  .softirq_ns = scene->softirq_pct * TICK / 100 };
		writer_put(writer, &record);
		return;
	}
	record.type = RECORD_SCHEDULING;
	for (uint64_t tid = 1; tid <= 2; tid++) {
		record.scheduling =
			(struct scheduling_record){ .tid = tid, .cpu = tid, .running_ns = TICK };
		writer_put(writer, &record);
	}
}

/* Checks that the finding's advice has these words or, given none, that there is no such finding.
 */
static void expect_advice(struct scene scene, const char *id, const char *words)
{
	struct scratch scratch = scratch_begin(scene.in_kernel ? TARGET_CPUS : TARGET_PROCESS);
	struct judged judged;
	const char *advice = NULL;

	for (uint64_t cpu = 1; cpu <= 2; cpu++)
		writer_put(scratch.writer,
			   &(struct record){
				   .type = RECORD_CPU,
				   .time_ns = START_NS,
				   .cpu = { cpu, cpu, cpu == 2 ? scene.second_socket : 0, 0 } });
	for (uint64_t tick = 1; tick <= TICKS; tick++)
		put_tick(scratch.writer,
			 (struct record){ .time_ns = START_NS + tick * TICK, .span_ns = TICK },
			 &scene);
	judge_all(&judged, &scratch);
	array_each(finding, &judged.verdict.findings)
		if (strcmp((*finding)->id, id) == 0)
			advice = (*finding)->advice;
	assert_true(words ? advice && strstr(advice, words) : !advice);
	judged_free(&judged);
}

#define SCENE(...) ((struct scene){ .loads_pct = __VA_ARGS__ })

TEST(a_queue_is_moved_only_if_that_helps_and_stays_on_its_socket)
{
	for (int kernel = 0; kernel <= 1; kernel++) {
		expect_advice(SCENE({ 55, 25, 5, 15 }, .in_kernel = kernel), "move-queue",
			      "0 queue 1 from CPU 1 to CPU 2");
		expect_advice(SCENE({ 55, 25, 5, 15 }, .second_socket = 1, .in_kernel = kernel),
			      "move-queue", NULL);
		expect_advice(SCENE({ 80, 0, 0, 10 }, .in_kernel = kernel), "move-queue", NULL);
		expect_advice(SCENE({ 30, 30, 10, 65 }, .in_kernel = kernel), "move-queue", NULL);
		expect_advice(SCENE({ 15, 15, 5, 5 }, .in_kernel = kernel), "move-queue", NULL);
	}
}

TEST(advice_counts_cores)
{
	for (int kernel = 0; kernel <= 1; kernel++) {
		expect_advice(SCENE({ 88, 0, 0, 85 }, .in_kernel = kernel), "little-headroom",
			      "needs 3 cores");
		expect_advice(SCENE({ 50, 0, 0, 50 }, .in_kernel = kernel), "little-headroom",
			      NULL);
	}
	expect_advice(SCENE({ 50, 0, 0, 50 }), "keeping-up", "needs 3 cores");
}

TEST(other_softirqs_take_from_a_receiving_cpu)
{
	expect_advice(SCENE({ 45, 0, 0, 10 }, .in_kernel = true, .softirq_pct = 95),
		      "little-headroom", "needs 2 cores");
	expect_advice(SCENE({ 45, 0, 0, 10 }, .in_kernel = true, .softirq_pct = 50),
		      "little-headroom", NULL);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(small_batches_give_the_cost_of_full_ones),
		cmocka_unit_test(cold_bursts_do_not_set_the_slope),
		cmocka_unit_test(a_few_full_bursts_settle_what_one_size_leaves_open),
		cmocka_unit_test(a_slow_spell_under_a_steady_source_does_not_set_it_either),
		cmocka_unit_test(the_time_that_timing_takes_is_left_out),
		cmocka_unit_test(a_speed_that_drifts_widens_the_range),
		cmocka_unit_test(thin_data_is_declined_or_given_a_wide_range),
		cmocka_unit_test(each_round_pays_for_every_queue),
		cmocka_unit_test(a_queue_is_moved_only_if_that_helps_and_stays_on_its_socket),
		cmocka_unit_test(advice_counts_cores),
		cmocka_unit_test(other_softirqs_take_from_a_receiving_cpu),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
