/* The metrics of what no live test has, from a recording with round figures. */
#include "recording.h"

#include <errno.h>
#include <stdio.h>

#include "present/prometheus/exposition.h"
#include "present/prometheus/subjects.h"

#define TICK_NS (100 * NS_PER_MS)
#define TICKS 20
#define PID 7
#define COUNTS(...) \
	((struct counts){ (uint64_t[]){ __VA_ARGS__ }, LENGTH(((uint64_t[]){ __VA_ARGS__ })) })
#define PUT(time, span, kind, ...) \
	writer_put(writer,         \
		   &(struct record){ kind, .time_ns = (time), .span_ns = (span), __VA_ARGS__ })
#define DESCRIBE(...) PUT(START_NS, 0, __VA_ARGS__)
#define TICK(...) PUT(now_ns, TICK_NS, __VA_ARGS__)

static char *exposed;

static void put_tick(struct writer *writer, uint64_t now_ns)
{
	TICK(RECORD_DPDK_RX,
	     .dpdk_rx = { PID, DPDK_FIRST_EVENT_DEVICE + 1, 2, 8, 500, 2, COUNTS(700, 100, 200),
			  COUNTS(70, 10, 20), COUNTS(7000, 2000, 6000), 1, 50000, 50000, 20000,
			  TICK_NS });
	TICK(RECORD_DPDK_TX, .dpdk_tx = { PID, 3, 4, 8, 100, 500, 450 });
	TICK(RECORD_RING_COUNTS,
	     .ring_counts = { PID, "work", 500, 400, COUNTS(1 + 100, 1 + 300) });
	PUT(now_ns, 0, RECORD_MEMPOOL_COUNTS,
	    .mempool_counts = { PID, "mbufs", 600, COUNTS(1 + 50) });
	TICK(RECORD_THROTTLING,
	     .throttling = { "/a\"b", 2, 50000, 100000, 2, 1, 25 * NS_PER_MS, COUNTS(PID) });
	TICK(RECORD_CPU_TIME,
	     .cpu_time = { 5,
			   CPU_TIME_HAS_IDLE | CPU_TIME_HAS_SOFTIRQ | CPU_TIME_HAS_IRQ |
				   CPU_TIME_HAS_SQUEEZES,
			   TICK_NS / 2, TICK_NS / 4, .irq_ns = TICK_NS / 10, .squeezes = 3 });
	TICK(RECORD_NAPI_POLLS,
	     .napi_polls = { "eth0", 6, 5, NAPI_IN_SOFTIRQ, 20000, 4, 1000,
			     COUNTS(1000, 4000, 3000, 2000, 1000),
			     COUNTS(1000, 4000, 3000, 2000, 1000),
			     COUNTS(500000, 6000000, 7500000, 7000000, 4500000) });
	TICK(RECORD_XDP_COUNT, .xdp_count = { "eth0", 6, 5, XDP_COUNT_ACTION, 1, 15000 });
	TICK(RECORD_XDP_COUNT, .xdp_count = { "eth0", 6, 5, XDP_COUNT_REDIRECT_ERROR, ENOSPC, 9 });
	for (uint64_t inode = 1; inode <= 2; inode++)
		TICK(RECORD_XSK_COUNTS, .xsk_counts = { inode, 1, 2, 3, 4 });
}

/* The counters have counted the recording twice. */
static int expose(void **state __attribute__((unused)))
{
	struct scratch scratch = scratch_begin(TARGET_PROCESS);
	struct writer *writer = scratch.writer;
	struct exposition exposition = { 0 };
	struct report report;
	struct verdict verdict;
	struct error err;
	size_t size;

	DESCRIBE(RECORD_DPDK_PROGRAM, .dpdk_program = { PID, "23.11" });
	DESCRIBE(RECORD_RING, .ring = { PID, "work", 1000 });
	DESCRIBE(RECORD_MEMPOOL, .mempool = { PID, "mbufs", 1023, 64 });
	for (uint64_t inode = 1; inode <= 2; inode++)
		DESCRIBE(RECORD_XSK, .xsk = { inode, "eth0", 6 });
	for (uint64_t tick = 1; tick <= TICKS; tick++)
		put_tick(writer, START_NS + tick * TICK_NS);
	scratch_finish(&scratch);

	struct reader *reader = scratch_read(&scratch);
	FILE *out = open_memstream(&exposed, &size);

	assert_int_equal(report_build(&report, reader, &(struct selection){ 0 }, &err), 0);
	verdict_reach(&verdict, &report);
	exposition_count(&exposition, &report);
	exposition_count(&exposition, &report);
	exposition_write(out, &exposition, &report, &verdict);
	fclose(out);
	exposition_free(&exposition);
	verdict_free(&verdict);
	report_free(&report);
	reader_close(reader);
	return close(scratch.fd);
}

static void assert_exposed(const char *start, const char *rest)
{
	char *text = alloc_printf("\nwhystall_%s%s", start, rest);

	if (!strstr(exposed, text))
		fail_msg("%s\nlacks%s", exposed, text);
	free(text);
}

TEST(each_of_their_metrics_is_there)
{
	static const char *const prefixes[] = {
		"dpdk_event_port_", "dpdk_tx_queue_", "dpdk_ring_", "dpdk_mempool_", "napi_cpu_",
		"napi_queue_",	    "xdp_",	      "af_xdp_",    "quota_"
	};

	for (size_t i = 0; i < LENGTH(prefixes); i++) {
		const struct metric_subject *subject = metric_subjects;

		while (strcmp(subject->prefix, prefixes[i]) != 0)
			subject++;
		for (const struct metric_row *row = subject->rows; row->name; row++)
			assert_exposed(subject->prefix, row->name);
	}
}

TEST(they_have_their_labels_and_values_in_base_units)
{
	assert_exposed("dpdk_event_port_received_packets_total",
		       "{pid=\"7\",device=\"1\",port=\"2\",tid=\"8\"} 20000\n");
	assert_exposed("dpdk_event_port_spin_ratio",
		       "{pid=\"7\",device=\"1\",port=\"2\",tid=\"8\"} 0.7\n");
	assert_exposed("dpdk_tx_queue_accepted_packets_total",
		       "{pid=\"7\",port=\"3\",queue=\"4\",tid=\"8\"} 18000\n");
	assert_exposed("dpdk_ring_used_ratio", "{pid=\"7\",ring=\"work\"} 0.2\n");
	assert_exposed("dpdk_ring_dequeued_objects_per_second", "{pid=\"7\",ring=\"work\"} 4000\n");
	assert_exposed("dpdk_mempool_free_objects", "{pid=\"7\",mempool=\"mbufs\"} 650\n");
	assert_exposed("napi_cpu_softirq_ratio", "{cpu=\"5\"} 0.25\n");
	assert_exposed("napi_cpu_packet_cost_seconds", "{cpu=\"5\"} 1.275e-06\n");
	assert_exposed("napi_queue_received_packets_total",
		       "{nic=\"eth0\",queue=\"6\",cpu=\"5\"} 800000\n");
	assert_exposed("xdp_packets_total",
		       "{nic=\"eth0\",kind=\"action\",code=\"XDP_DROP\"} 600000\n");
	assert_exposed("xdp_packets_total",
		       "{nic=\"eth0\",kind=\"redirect-error\",code=\"ENOSPC\"} 360\n");
	assert_exposed("af_xdp_rx_ring_full_total", "{nic=\"eth0\",queue=\"6\"} 160\n");
	assert_exposed("quota_cpus", "{cgroup=\"/a\\\"b\"} 0.5\n");
	assert_exposed("quota_throttled_seconds_total", "{cgroup=\"/a\\\"b\"} 1\n");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_of_their_metrics_is_there),
		cmocka_unit_test(they_have_their_labels_and_values_in_base_units),
	};

	return cmocka_run_group_tests(tests, expose, NULL);
}
