/* Latency against bandwidth, and the room for more, with peaks that no test machine has. */
#include "judged.h"

#include "analyze/memory/memory.h"
#include "verdict/verdict.h"

#define GB 1e9
#define CORES 4
#define THREAD 7

/* One second of one thread on an Ice Lake. Rates are in GB/s, and 0 leaves a thing out. */
struct scene {
	double dram_bound_pct, bandwidth_pct, latency_pct;
	double machine_reads, own_reads;
	double peak, thread_peak;
	uint64_t peak_threads;
};

struct outcome {
	const char *id;
	bool blames_others, names_peak;
	double more_copies;
};

static void put(struct scratch *scratch, struct record record)
{
	bool is_event = record.type == RECORD_FIGURE || record.type == RECORD_COUNTER_VALUES ||
			record.type == RECORD_SCHEDULING;

	record.time_ns = START_NS + (is_event ? NS_PER_S : 0);
	record.span_ns = is_event ? NS_PER_S : 0;
	writer_put(scratch->writer, &record);
}

static void put_share(struct scratch *scratch, const char *node, double pct)
{
	if (pct)
		put(scratch, (struct record){ .type = RECORD_FIGURE,
					      .figure = { .name = node, .value = pct } });
}

static void put_reads(struct scratch *scratch, enum place_kind kind, const char *pmu,
		      const char *events, double gb)
{
	uint64_t lines = (uint64_t)(gb * GB / 64);

	if (!lines)
		return;
	put(scratch, (struct record){ .type = RECORD_COUNTER_GROUP,
				      .counter_group = { kind, pmu, events, 0 } });
	put(scratch, (struct record){ .type = RECORD_COUNTER_VALUES,
				      .counter_values = { kind,
							  kind,
							  kind == PLACE_THREAD ? THREAD : 0,
							  0,
							  NS_PER_S,
							  NS_PER_S,
							  { &lines, 1 } } });
}

static void put_peak(struct scratch *scratch, uint64_t threads, double gb)
{
	put(scratch, (struct record){ .type = RECORD_MEMORY_PEAK,
				      .memory_peak = { 0, TRAFFIC_READ, threads,
						       (uint64_t)(gb * GB), "AVX" } });
}

static void put_scene(struct scratch *scratch, struct scene scene)
{
	put(scratch,
	    (struct record){ .type = RECORD_SETTING, .setting = { SETTING_CPU_ID, "icx" } });
	for (uint64_t cpu = 0; cpu < CORES; cpu++)
		put(scratch, (struct record){ .type = RECORD_CPU, .cpu = { cpu, cpu, 0, 0 } });
	put_peak(scratch, 1, scene.thread_peak);
	put_peak(scratch, scene.peak_threads ?: CORES, scene.peak);
	put(scratch, (struct record){ .type = RECORD_SCHEDULING,
				      .scheduling = { .tid = THREAD, .running_ns = NS_PER_S } });
	put_share(scratch, "frontend_bound", 10);
	put_share(scratch, "bad_speculation", 5);
	put_share(scratch, "retiring", 15);
	put_share(scratch, "backend_bound", 70);
	put_share(scratch, "memory_bound", 60);
	put_share(scratch, "dram_bound", scene.dram_bound_pct);
	put_share(scratch, "mem_bandwidth", scene.bandwidth_pct);
	put_share(scratch, "mem_latency", scene.latency_pct);
	put_reads(scratch, PLACE_SOCKET, "uncore_imc", "unc_m_cas_count.rd\nunc_m_cas_count.wr",
		  scene.machine_reads);
	put_reads(scratch, PLACE_THREAD, "cpu", "ocr.reads_to_core.dram", scene.own_reads);
}

static struct outcome judge(struct scene scene)
{
	struct scratch scratch = scratch_begin(TARGET_PROCESS);
	struct outcome outcome = { .id = "none" };
	struct judged judged;

	put_scene(&scratch, scene);
	judge_all(&judged, &scratch);
	array_each(finding, &judged.verdict.findings) {
		if (strstr((*finding)->id, "memory-") == (*finding)->id) {
			outcome.id = (*finding)->id;
			outcome.blames_others = strstr((*finding)->advice, "other work");
			outcome.names_peak = strstr((*finding)->advice, "--peak");
		}
	}
	outcome.more_copies = judged.report.memory ? judged.report.memory->more_copies : NAN;
	judged_free(&judged);
	return outcome;
}

TEST(traffic_against_the_peak_tells_bandwidth_from_latency)
{
	struct scene scene = { .dram_bound_pct = 40, .machine_reads = 90, .peak = 100 };

	assert_string_equal(judge(scene).id, "memory-bandwidth");
	scene.machine_reads = 60;
	assert_string_equal(judge(scene).id, "memory-stalls");
	scene.machine_reads = 5;
	assert_string_equal(judge(scene).id, "memory-latency");
	scene.dram_bound_pct = 2;
	assert_string_equal(judge(scene).id, "none");
	scene.machine_reads = 90;
	assert_string_equal(judge(scene).id, "memory-near-peak");
}

TEST(without_a_peak_the_tree_decides_or_nothing_does)
{
	struct scene scene = { .dram_bound_pct = 40, .machine_reads = 90 };

	assert_string_equal(judge(scene).id, "memory-stalls");
	assert_true(judge(scene).names_peak);
	scene.bandwidth_pct = 50;
	scene.latency_pct = 10;
	assert_string_equal(judge(scene).id, "memory-bandwidth");
	scene.bandwidth_pct = 5;
	assert_string_equal(judge(scene).id, "memory-latency");
}

TEST(one_core_has_a_bandwidth_of_its_own)
{
	struct scene scene = { 40, .machine_reads = 11, .own_reads = 11, .peak = 100,
			       .thread_peak = 12 };

	assert_string_equal(judge(scene).id, "memory-bandwidth");
	scene.own_reads = 1;
	assert_string_equal(judge(scene).id, "memory-latency");
	scene.machine_reads = 0;
	assert_string_equal(judge(scene).id, "memory-latency");
}

TEST(a_peak_from_too_few_cpus_is_not_judged_by)
{
	struct scene scene = { 40, .machine_reads = 22, .peak = 24, .thread_peak = 12,
			       .peak_threads = 2 };

	assert_string_equal(judge(scene).id, "memory-stalls");
}

TEST(on_a_shared_host_the_programs_own_share_counts)
{
	struct scene scene = { 40, .machine_reads = 82, .own_reads = 4, .peak = 100 };

	assert_true(judge(scene).more_copies == 4);
	assert_true(judge(scene).blames_others);
	scene.own_reads = 80;
	assert_true(judge(scene).more_copies == 0);
	assert_false(judge(scene).blames_others);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(traffic_against_the_peak_tells_bandwidth_from_latency),
		cmocka_unit_test(without_a_peak_the_tree_decides_or_nothing_does),
		cmocka_unit_test(one_core_has_a_bandwidth_of_its_own),
		cmocka_unit_test(a_peak_from_too_few_cpus_is_not_judged_by),
		cmocka_unit_test(on_a_shared_host_the_programs_own_share_counts),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
