#include "forwarder.h"

#include <math.h>
#include <stdbool.h>
#include <sys/param.h>

#include "base/clock.h"
#include "base/histogram.h"
#include "crowd.h"

#define START_NS (1000 * NS_PER_S)
#define TICK_NS (100 * NS_PER_MS)
#define TICKS_A_FLUSH 5
#define PID FORWARDER_FIRST_TID
#define PORTS 2
#define SOCKETS 2
#define CONTROLLERS 4
#define RINGS 4
#define RING_CAPACITY 1023
#define POOL_OBJECTS 65535
#define BURST 32
#define CYCLES_A_SECOND 3000000000U
#define USUAL_CALL_NS 2000

enum group {
	GROUP_CYCLES = 1,
	GROUP_MISSES,
	GROUP_DRAM
};

struct forwarder {
	struct forwarder_plan plan;
	struct writer *writer;
	struct crowd *crowd;
	uint64_t now_ns, span_ns; /* of the tick that ends now */
	double load;
	uint64_t packets[PORTS];
	uint64_t views, calls;
};

#define COUNTS(...) \
	((struct counts){ (uint64_t[]){ __VA_ARGS__ }, LENGTH(((uint64_t[]){ __VA_ARGS__ })) })
#define PUT(run, time, span, kind, ...) \
	writer_put((run)->writer,       \
		   &(struct record){ kind, .time_ns = (time), .span_ns = (span), __VA_ARGS__ })
#define DESCRIBE(run, ...) PUT(run, START_NS, 0, __VA_ARGS__)
#define TICK(run, ...) PUT(run, (run)->now_ns, (run)->span_ns, __VA_ARGS__)

static uint64_t below(struct forwarder *run, uint64_t limit)
{
	return (uint64_t)(erand48(run->crowd->seed) * (double)limit);
}

static uint64_t about(struct forwarder *run, double mean)
{
	return (uint64_t)(mean * (0.8 + 0.4 * erand48(run->crowd->seed)));
}

static bool happens(struct forwarder *run, double chance)
{
	return erand48(run->crowd->seed) < chance;
}

static bool polls(uint64_t thread)
{
	return thread % 4 != 3;
}

static const char *const ring_names[RINGS] = { "to_crypto", "from_crypto", "to_log", "to_kni" };
static const char *const port_names[PORTS] = { "0000:17:00.0", "0000:17:00.1" };

static void describe(struct forwarder *run)
{
	DESCRIBE(run, RECORD_RUN,
		 .run = { "forwarder", "", TARGET_PROCESS, PID, .tick_ns = TICK_NS });
	DESCRIBE(run, RECORD_SETTING, .setting = { SETTING_CPU_ID, "GenuineIntel-6-6A" });
	DESCRIBE(run, RECORD_SAMPLING, .sampling = { "cycles", run->plan.hz });
	DESCRIBE(run, RECORD_SAMPLED_EVENT,
		 .sampled_event = { 1, "cache-misses", SAMPLED_ON_REQUEST });
	DESCRIBE(run, RECORD_DPDK_PROGRAM, .dpdk_program = { PID, "23.11" });
	DESCRIBE(run, RECORD_COUNTER_GROUP,
		 .counter_group = { GROUP_CYCLES, "cpu", "cycles\ninstructions\nref-cycles" });
	DESCRIBE(run, RECORD_COUNTER_GROUP,
		 .counter_group = { GROUP_MISSES, "cpu", "branch-misses\ncache-misses" });
	DESCRIBE(run, RECORD_COUNTER_GROUP,
		 .counter_group = { GROUP_DRAM, "uncore_imc",
				    "unc_m_cas_count.rd\nunc_m_cas_count.wr" });
	DESCRIBE(run, RECORD_TIMED_FUNCTION,
		 .timed_function = { 1, PID, "encrypt", "forwarder", CALL_PATCHED, NS_PER_S });
	DESCRIBE(run, RECORD_MEMPOOL,
		 .mempool = { PID, "mbufs", POOL_OBJECTS, 256, 2304, .flags = MEMPOOL_OF_MBUFS });
	for (uint64_t port = 0; port < PORTS; port++) {
		const char *name = port_names[port];

		DESCRIBE(run, RECORD_DPDK_PORT, .dpdk_port = { PID, port, name, "net_ice" });
		DESCRIBE(run, RECORD_NIC, .nic = { name, PID, port, "net_ice", .rx_ring = 1024 });
		DESCRIBE(
			run, RECORD_NIC_NAMES,
			.nic_names = { name, PID, .names = "rx_good_packets\nrx_missed_errors\n" });
		DESCRIBE(run, RECORD_IO_METER,
			 .io_meter = { name, IO_METER_PORT, .socket_plus_one = 1 });
	}
	for (size_t ring = 0; ring < RINGS; ring++)
		DESCRIBE(run, RECORD_RING, .ring = { PID, ring_names[ring], RING_CAPACITY });
	for (uint64_t thread = 0; thread < run->plan.threads; thread++) {
		const char *name =
			arena_printf(&run->crowd->strings, "%s-%u",
				     polls(thread) ? "lcore" : "crypto", (unsigned)thread);

		DESCRIBE(run, RECORD_THREAD, .thread = { PID + thread, PID, name });
		DESCRIBE(run, RECORD_CPU, .cpu = { thread, thread, thread % SOCKETS });
	}
}

/* They are written two ticks late. */
static void put_samples(struct forwarder *run, uint64_t thread, uint64_t running_ns)
{
	uint64_t count = (running_ns * run->plan.hz + below(run, NS_PER_S)) / NS_PER_S;
	uint64_t period = CYCLES_A_SECOND / run->plan.hz;
	uint64_t from_ns = MAX(run->now_ns - 3 * TICK_NS, START_NS);

	for (uint64_t i = 0; i < count; i++)
		PUT(run, from_ns + i * TICK_NS / count + below(run, 2000), 0, RECORD_SAMPLE,
		    .sample = { PID + thread, thread, period + below(run, period / 50),
				happens(run, 0.002), crowd_stack(run->crowd) });
	if (count && happens(run, 0.5))
		PUT(run, from_ns, 0, RECORD_EVENT_SAMPLE,
		    .event_sample = { 1, PID + thread, thread, about(run, 1e4),
				      .stack = crowd_stack(run->crowd) });
}

static void put_time(struct forwarder *run, uint64_t thread)
{
	uint64_t tid = PID + thread, sleeps = polls(thread) ? 0 : below(run, 8);
	uint64_t waited_ns = below(run, run->span_ns / 200);
	uint64_t ns = sleeps ? about(run, run->load * 0.6 * (double)run->span_ns)
			     : run->span_ns - waited_ns;
	uint64_t cycles = ns * 3, share_ns = happens(run, 0.02) ? 0 : about(run, (double)ns / 2);

	put_samples(run, thread, ns);
	TICK(run, RECORD_SCHEDULING,
	     .scheduling = { tid, thread, ns, waited_ns, sleeps, below(run, 3), 0, 1,
			     SCHEDULING_HAS_RUNNABLE | SCHEDULING_HAS_MIGRATIONS });
	TICK(run, RECORD_COUNTER_VALUES,
	     .counter_values = { GROUP_CYCLES, PLACE_THREAD, tid, thread + 1, ns, ns,
				 COUNTS(cycles, about(run, 1.8 * (double)cycles), ns * 2) });
	TICK(run, RECORD_COUNTER_VALUES,
	     .counter_values = { GROUP_MISSES, PLACE_THREAD, tid, thread + 1, ns, share_ns,
				 COUNTS(about(run, (double)share_ns / 90),
					about(run, (double)share_ns / 400)) });
	if (sleeps)
		PUT(run, run->now_ns, run->span_ns - ns, RECORD_WAIT,
		    .wait = { tid, 0, run->crowd->leaves[below(run, 3)][0] });
}

static void put_view(struct forwarder *run, uint64_t tid, uint64_t end_ns, uint64_t span_ns)
{
	bool is_preempted = span_ns > 60 * NS_PER_US;

	PUT(run, end_ns, span_ns, RECORD_KERNEL_VIEW,
	    .kernel_view = { ++run->views, tid, KERNEL_BIT(KERNEL_KIND_COUNT) - 1 });
	PUT(run, end_ns - span_ns / 8, span_ns * 3 / 4, RECORD_KERNEL_EVENT,
	    .kernel_event = { run->views, is_preempted ? KERNEL_PREEMPTED : KERNEL_TIMER, 0, 1,
			      span_ns * 3 / 4, is_preempted ? "kworker/3:1" : "" });
}

static uint64_t slow_ns(struct forwarder *run)
{
	return (uint64_t)(20e3 / pow(erand48(run->crowd->seed) + 1e-4, 0.5));
}

static void put_polls(struct forwarder *run, uint64_t thread)
{
	uint64_t batches[BURST + 1], timed[BURST + 1], timed_ns[BURST + 1], packets = 0;
	uint64_t tid = PID + thread, port = thread % PORTS,
		 end_ns = run->now_ns - below(run, TICK_NS / 2);
	uint64_t gap_ns = happens(run, run->plan.slow_per_s / 10) ? slow_ns(run) : 0;

	for (size_t size = 0; size <= BURST; size++) {
		double share = run->load < 1   ? pow(run->load, (double)size) * (1 - run->load)
			       : size == BURST ? 1
					       : 0.003;
		double ns = 40 + 55.0 * (double)size;
		double mean_ns = 40 + 55 * (run->load < 1 ? run->load / (1 - run->load) : BURST);

		batches[size] = about(run, share * (double)run->span_ns / mean_ns);
		timed[size] = (batches[size] + below(run, 64)) / 64;
		timed_ns[size] = about(run, ns * (double)timed[size]);
		packets += size * batches[size];
	}
	run->packets[port] += packets;
	TICK(run, RECORD_DPDK_RX,
	     .dpdk_rx = { PID,
			  port,
			  thread / PORTS,
			  tid,
			  packets,
			  BURST,
			  { batches, BURST + 1 },
			  { timed, BURST + 1 },
			  { timed_ns, BURST + 1 },
			  gap_ns > 0,
			  gap_ns,
			  gap_ns,
			  20 * NS_PER_US,
			  run->span_ns });
	TICK(run, RECORD_DPDK_TX,
	     .dpdk_tx = { PID, port, thread / PORTS, tid, packets / 4, packets, packets });
	if (!gap_ns)
		return;
	PUT(run, end_ns, gap_ns + 900, RECORD_GAP, .gap = { tid, gap_ns, thread + 1 });
	put_view(run, tid, end_ns, gap_ns + 900);
	if (happens(run, 0.2))
		PUT(run, end_ns, gap_ns + 900, RECORD_BYSTANDER,
		    .bystander = { tid, PID + 3, gap_ns / 2 });
}

static void put_calls(struct forwarder *run, uint64_t thread)
{
	uint64_t durations[HISTOGRAM_BUCKETS] = { 0 }, tid = PID + thread;
	uint64_t end_ns = run->now_ns - below(run, TICK_NS / 2);
	uint64_t longest_ns = happens(run, run->plan.slow_per_s / 10) ? slow_ns(run) : 0;
	struct calls_record calls = {
		1, tid, { durations, HISTOGRAM_BUCKETS }, longest_ns, .threshold_ns = 20 * NS_PER_US
	};

	for (unsigned step = 0; step < 40; step++) {
		unsigned bucket = histogram_bucket(USUAL_CALL_NS) + step;

		durations[bucket] = about(run, 4000 * run->load / (1 + step * step));
		calls.total_ticks += durations[bucket] * histogram_floor(bucket);
		calls.max_ticks = durations[bucket] ? histogram_floor(bucket) : calls.max_ticks;
	}
	durations[histogram_bucket(longest_ns)] += longest_ns > 0;
	calls.max_ticks = MAX(calls.max_ticks, longest_ns);
	TICK(run, RECORD_CALLS, .calls = calls);
	if (!longest_ns)
		return;
	PUT(run, end_ns, longest_ns, RECORD_SLOW_CALL,
	    .slow_call = { 1, tid, run->calls += 5000, thread, about(run, 9000), SLOW_CALL_HAS_CPU,
			   crowd_stack(run->crowd) });
	put_view(run, tid, end_ns, longest_ns);
}

static void put_ports(struct forwarder *run)
{
	for (uint64_t port = 0; port < PORTS; port++) {
		uint64_t packets = run->packets[port], bytes = packets * 300;
		uint64_t missed = run->load >= 1 ? about(run, (double)packets / 10) : 0;

		TICK(run, RECORD_DPDK_PORT_STATS,
		     .dpdk_port_stats = { PID, port, packets, bytes, packets, bytes, missed });
		TICK(run, RECORD_NIC_COUNTS,
		     .nic_counts = { port_names[port], PID, .values = COUNTS(packets, missed) });
		TICK(run, RECORD_IO_COUNTS,
		     .io_counts = { port_names[port], 3, run->span_ns, run->span_ns,
				    COUNTS(bytes / 16, bytes / 15) });
		run->packets[port] = 0;
	}
}

static void put_buffers(struct forwarder *run)
{
	uint64_t spare = run->load >= 1 && happens(run, 0.1) ? 40 : POOL_OBJECTS / 2;

	for (size_t ring = 0; ring < RINGS; ring++) {
		uint64_t used[8], moved = about(run, 1e5 * run->load);

		for (size_t i = 0; i < LENGTH(used); i++)
			used[i] =
				1 + below(run, (uint64_t)(RING_CAPACITY * run->load) / (1 + ring));
		TICK(run, RECORD_RING_COUNTS,
		     .ring_counts = {
			     PID, ring_names[ring], moved, moved, { used, LENGTH(used) } });
	}
	PUT(run, run->now_ns, 0, RECORD_MEMPOOL_COUNTS,
	    .mempool_counts = { PID, "mbufs", below(run, spare),
				COUNTS(1 + below(run, 256), 0, 1 + below(run, 256)) });
}

static void put_machine(struct forwarder *run)
{
	uint64_t ns = run->span_ns, polled = about(run, 50);

	for (uint64_t i = 0; i < (uint64_t)SOCKETS * CONTROLLERS; i++)
		TICK(run, RECORD_COUNTER_VALUES,
		     .counter_values = {
			     GROUP_DRAM, PLACE_SOCKET, i % SOCKETS, 0, ns, ns,
			     COUNTS(about(run, 9e6 * run->load), about(run, 4e6 * run->load)) });
	TICK(run, RECORD_PROGRAM_TIME, .program_time = { ns * run->plan.threads });
	TICK(run, RECORD_THROTTLING,
	     .throttling = { "/sys/fs/cgroup/nf", 2, 9000000, 100000, 1, .pids = COUNTS(PID) });
	TICK(run, RECORD_CPU_TIME,
	     .cpu_time = { run->plan.threads, CPU_TIME_HAS_IDLE | CPU_TIME_HAS_SOFTIRQ,
			   about(run, (double)ns * 0.7), about(run, (double)ns / 50) });
	TICK(run, RECORD_NAPI_POLLS,
	     .napi_polls = { "eth0", 0, run->plan.threads, NAPI_IN_SOFTIRQ, polled, 64, 0,
			     COUNTS(0, polled), COUNTS(0, polled), COUNTS(0, polled * 900) });
	TICK(run, RECORD_XDP_COUNT,
	     .xdp_count = { "eth0", 0, run->plan.threads, XDP_COUNT_ACTION, 2, polled });
	/* Long after the summaries of its time. */
	if (run->now_ns > START_NS + 30 * NS_PER_S && happens(run, 0.002)) {
		PUT(run, run->now_ns - 29 * NS_PER_S, 0, RECORD_LOST,
		    .lost = { 1 + below(run, 9) });
		PUT(run, run->now_ns - 28 * NS_PER_S, 0, RECORD_SAMPLE,
		    .sample = { PID, 0, 1, 0, crowd_stack(run->crowd) });
	}
}

static double load_at(double share_of_run)
{
	if (share_of_run < 0.21)
		return 0.1;
	return share_of_run > 0.58 && share_of_run < 0.66 ? 1 : 0.8;
}

int forwarder_write(struct writer *writer, struct forwarder_plan plan, struct error *err)
{
	struct forwarder run = { plan, writer,
				 crowd_new("nf", MIN(plan.paths, MOST_PATHS), plan.seed),
				 .now_ns = START_NS };
	uint64_t ticks = plan.seconds * NS_PER_S / TICK_NS;
	int rc = 0;

	describe(&run);
	for (uint64_t tick = 1; tick <= ticks && rc == 0; tick++) {
		run.span_ns = START_NS + tick * TICK_NS + below(&run, NS_PER_MS) - run.now_ns;
		run.now_ns += run.span_ns;
		run.load = load_at((double)tick / (double)ticks);
		for (uint64_t thread = 0; thread < plan.threads; thread++) {
			put_time(&run, thread);
			(polls(thread) ? put_polls : put_calls)(&run, thread);
		}
		put_ports(&run);
		put_buffers(&run);
		put_machine(&run);
		if (tick % TICKS_A_FLUSH == 0)
			rc = writer_flush(writer, err);
	}
	PUT(&run, run.now_ns, 0, RECORD_END, .end.reason = END_TIME_UP);
	crowd_free(run.crowd);
	return rc;
}
