/* CPUs and sockets in situations that veth cannot stage. */
#include "judged.h"

#include "analyze/napi/napi.h"
#include "verdict/verdict.h"

#define POLLS 100000

struct scene {
	uint64_t idle_pct, softirq_pct, system_pct;
	enum napi_context context;
	uint64_t batch, budget;
	uint64_t polling_pct; /* 0 if the polls were not timed */
	bool zero_copy;
	struct xsk_counts_record socket;
};

struct outcome {
	enum cpu_state state;
	enum limit limit;
	double load_pct;
};

static void put(struct scratch *scratch, struct record record)
{
	record.time_ns = START_NS + NS_PER_S;
	record.span_ns = NS_PER_S;
	writer_put(scratch->writer, &record);
}

static void put_scene(struct scratch *scratch, struct scene scene)
{
	const uint64_t percent_ns = NS_PER_S / 100;
	uint64_t batches[NAPI_LARGEST_BATCH + 1] = { 0 };
	uint64_t timed_ns[NAPI_LARGEST_BATCH + 1] = { 0 };

	batches[scene.batch] = POLLS;
	timed_ns[scene.batch] = scene.polling_pct * percent_ns;
	put(scratch,
	    (struct record){ .type = RECORD_CPU_TIME,
			     .cpu_time = { .flags = CPU_TIME_HAS_IDLE | CPU_TIME_HAS_TASKS |
						    CPU_TIME_HAS_SOFTIRQ,
					   .idle_ns = scene.idle_pct * percent_ns,
					   .softirq_ns = scene.softirq_pct * percent_ns,
					   .system_ns = scene.system_pct * percent_ns } });
	put(scratch,
	    (struct record){
		    .type = RECORD_NAPI_POLLS,
		    .napi_polls = {
			    .nic = "eth0",
			    .context = scene.context,
			    .packets = scene.batch * POLLS,
			    .budget = scene.budget ?: 64,
			    .batches = { batches, LENGTH(batches) },
			    .timed_polls = { batches, scene.polling_pct ? LENGTH(batches) : 0 },
			    .timed_ns = { timed_ns, LENGTH(timed_ns) } } });
	put(scratch, (struct record){ .type = RECORD_XSK,
				      .xsk = { .nic = "eth0", .zero_copy = scene.zero_copy } });
	put(scratch, (struct record){ .type = RECORD_XSK_COUNTS, .xsk_counts = scene.socket });
}

static struct outcome judge(struct scene scene)
{
	struct scratch scratch = scratch_begin(TARGET_CPUS);
	struct judged judged;

	put_scene(&scratch, scene);
	judge_all(&judged, &scratch);

	struct outcome outcome = { judged.report.napi->busiest->state,
				   judged.verdict.decisive->limit,
				   judged.report.napi->busiest->headroom.load_pct.best };

	judged_free(&judged);
	return outcome;
}

#define STATE(...) judge((struct scene){ __VA_ARGS__ }).state
#define LIMIT(...) judge((struct scene){ .idle_pct = 60, .batch = 8, __VA_ARGS__ }).limit

static void idle_time_counts_only_where_packets_took_it(void **state)
{
	(void)state;
	assert_int_equal(STATE(.idle_pct = 2, .softirq_pct = 97, .batch = 50), CPU_STATE_SATURATED);
	assert_int_equal(STATE(.idle_pct = 0, .softirq_pct = 5, .batch = 2), CPU_STATE_UNKNOWN);
	assert_int_equal(STATE(.idle_pct = 10, .softirq_pct = 90, .batch = 50), CPU_STATE_UNKNOWN);
	assert_int_equal(STATE(.idle_pct = 40, .softirq_pct = 60, .batch = 59),
			 CPU_STATE_CLEARLY_IDLE);
}

static void a_napi_thread_is_system_time(void **state)
{
	(void)state;
	assert_int_equal(STATE(.system_pct = 99, .context = NAPI_IN_THREAD, .batch = 50),
			 CPU_STATE_SATURATED);
}

static void busy_polling_is_judged_by_its_own_budget(void **state)
{
	(void)state;
	assert_int_equal(
		STATE(.softirq_pct = 90, .context = NAPI_IN_BUSY_POLL, .batch = 1, .budget = 8),
		CPU_STATE_UNKNOWN);
	assert_int_equal(STATE(.context = NAPI_IN_BUSY_POLL, .batch = 8, .budget = 8),
			 CPU_STATE_SATURATED);
}

static void an_empty_fill_ring_matters_only_with_loss(void **state)
{
	(void)state;
	assert_int_equal(LIMIT(.socket = { .dropped = POLLS, .fill_ring_empty = POLLS }),
			 LIMIT_BUFFERS);
	assert_int_not_equal(LIMIT(.socket = { .dropped = 5, .fill_ring_empty = 5 }),
			     LIMIT_BUFFERS);
	assert_int_not_equal(LIMIT(.socket = { .dropped = POLLS }), LIMIT_BUFFERS);
	assert_int_not_equal(LIMIT(.zero_copy = true, .socket.fill_ring_empty = POLLS),
			     LIMIT_BUFFERS);
}

static void traffic_in_step_with_the_tick_is_not_saturation(void **state)
{
	struct scene aliased = { .softirq_pct = 60, .batch = 1, .polling_pct = 8 };

	(void)state;
	assert_int_equal(judge(aliased).state, CPU_STATE_UNKNOWN);
	assert_int_equal(STATE(.softirq_pct = 60, .batch = 1, .polling_pct = 50),
			 CPU_STATE_SATURATED);
	aliased.idle_pct = 90;
	assert_true(judge(aliased).load_pct < 9);
}

static size_t lists_left_short(uint64_t items)
{
	struct scratch scratch = scratch_begin(TARGET_CPUS);
	struct judged judged;
	size_t notes = 0;

	for (uint64_t i = 1; i <= items; i++) {
		put(&scratch, (struct record){ .type = RECORD_XDP_PROGRAM,
					       .xdp_program = { "eth0", i, "filter" } });
		put(&scratch, (struct record){ .type = RECORD_XDP_COUNT,
					       .xdp_count = { .nic = "eth0",
							      .kind = XDP_COUNT_EXCEPTION,
							      .code = i,
							      .count = 1 } });
	}
	judge_all(&judged, &scratch);
	array_each(entry, &judged.report.unavailable)
		notes += strncmp(entry->what, "some XDP", strlen("some XDP")) == 0;
	judged_free(&judged);
	return notes;
}

TEST(too_many_programs_and_outcomes_are_left_out_in_words)
{
	assert_int_equal(lists_left_short(256), 0);
	assert_int_equal(lists_left_short(257), 2);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(idle_time_counts_only_where_packets_took_it),
		cmocka_unit_test(a_napi_thread_is_system_time),
		cmocka_unit_test(busy_polling_is_judged_by_its_own_budget),
		cmocka_unit_test(an_empty_fill_ring_matters_only_with_loss),
		cmocka_unit_test(traffic_in_step_with_the_tick_is_not_saturation),
		cmocka_unit_test(too_many_programs_and_outcomes_are_left_out_in_words),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
