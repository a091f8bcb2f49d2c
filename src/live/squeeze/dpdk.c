/*
 * A DPDK program as a subject. It takes part in the probe and asks telemetry as a whystall of its
 * own would, since it needs both before the recording starts, and far more often than a tick.
 */
#include <errno.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/param.h>

#include "base/clock.h"
#include "collect/dpdk/telemetry.h"
#include "collect/placement.h"
#include "collect/tids.h"
#include "hardware/nic.h"
#include "live/squeeze/subject.h"
#include "probe/dpdk/find.h"
#include "probe/dpdk/probe.h"
#include "probe/dpdk/sides.h"

#define ANSWER_NS (500 * NS_PER_MS)
#define TEND_NS (100 * NS_PER_MS)

struct dpdk_subject {
	struct subject subject;
	struct memory memory;
	struct dpdk_probe *probe;
	uint64_t tend_due_ns;
	struct tids tids;
	struct telemetry telemetry;
	bool polled_ports[DPDK_PORTS];
	uint64_t refused_packets;
	struct queue_counts counts[DPDK_COUNTERS];
};

static struct queue_counts count_queue(const struct area *area, const struct dpdk_counter *counter)
{
	const struct dpdk_bucket *pool = ((struct dpdk_shared *)area->data)->buckets;
	uint64_t first = ((uintptr_t)counter->buckets - dpdk_address(area, pool)) / sizeof(*pool);
	struct queue_counts counts = { .packets = counter->totals.excess_packets };

	for (size_t size = 0; size <= counter->largest_batch && first + size < DPDK_BUCKETS;
	     size++) {
		uint64_t polls = pool[first + size].polls;

		counts.packets += size * polls;
		counts.polls += polls;
		counts.full_polls += dpdk_batch_is_full(size, counter->burst_limit) ? polls : 0;
	}
	return counts;
}

/* Lanes are numbered as the counters that hold the threads' clocks are. */
static void read_queue(struct dpdk_subject *dpdk, size_t number, const struct dpdk_counter *counter)
{
	const struct area *area = dpdk->probe->area;
	struct dpdk_counter *counters = ((struct dpdk_shared *)area->data)->counters;
	uint64_t owner =
		((uintptr_t)counter->clock - dpdk_address(area, counters)) / sizeof(*counters);
	struct queue_counts now = count_queue(area, counter), *before = &dpdk->counts[number];
	uint64_t packets = subject_growth(&before->packets, now.packets);
	uint64_t polls = subject_growth(&before->polls, now.polls);
	uint64_t full_polls = subject_growth(&before->full_polls, now.full_polls);

	if (owner >= DPDK_COUNTERS || !polls)
		return;

	struct lane *lane = array_slot(&dpdk->subject.lanes, owner);

	if (!lane->trial)
		lane->place = tids_translate(&dpdk->tids, (pid_t)counter->tid);
	lane->trial = &counters[owner].own_clock.trial;
	lane->packets += packets;
	dpdk->polled_ports[dpdk_side_port(counter->side_number)] = true;
	if (packets < lane->lead_packets)
		return;
	lane->lead_queue = number;
	lane->lead_packets = packets;
	lane->lead_polls = polls;
	lane->lead_full_polls = full_polls;
}

static void read_lanes(struct subject *subject)
{
	struct dpdk_subject *dpdk = (struct dpdk_subject *)subject;
	const struct dpdk_shared *shared = dpdk->probe->area->data;
	uint32_t taken = __atomic_load_n(&shared->counters_taken, __ATOMIC_ACQUIRE);

	dpdk->refused_packets = 0;
	for (size_t i = 0; i < MIN(taken, DPDK_COUNTERS); i++) {
		if (!__atomic_load_n(&shared->counters[i].tid, __ATOMIC_ACQUIRE))
			continue;

		struct dpdk_counter counter = AREA_COPY(shared->counters[i]);

		dpdk->refused_packets += counter.totals.refused_packets;
		if (counter.side_number < DPDK_SIDES &&
		    dpdk_side_direction(counter.side_number) == DPDK_RX)
			read_queue(dpdk, i, &counter);
	}
	if (clock_now_ns() >= dpdk->tend_due_ns) {
		dpdk_probe_tend(dpdk->probe);
		dpdk->tend_due_ns = clock_now_ns() + TEND_NS;
	}
}

static json_t *receive(struct dpdk_subject *dpdk)
{
	json_t *message = NULL;

	if (telemetry_receive(&dpdk->telemetry, &message, clock_now_ns() + ANSWER_NS) == 0)
		return message;
	telemetry_disconnect(&dpdk->telemetry);
	return NULL;
}

/* The caller owns the answer, which may be NULL. ports.c says why a stopped port is not asked. */
static json_t *ask(struct dpdk_subject *dpdk, const char *command, unsigned port, const char *rest)
{
	char request[64];

	snprintf(request, sizeof(request), "%s,%u%s", command, port, rest);
	if (dpdk->telemetry.fd < 0 ||
	    dpdk_port_is_stopped(&dpdk->probe->tables, &dpdk->memory, port) ||
	    !telemetry_ask(&dpdk->telemetry, request))
		return NULL;

	json_t *message = receive(dpdk);
	json_t *answer = json_incref(json_object_get(message, command));

	json_decref(message);
	return answer;
}

static uint64_t number_of(const json_t *answer, const char *key)
{
	return json_integer_value(json_object_get(answer, key));
}

static bool read_drops(struct subject *subject, struct drops *drops)
{
	struct dpdk_subject *dpdk = (struct dpdk_subject *)subject;
	bool complete = true;

	*drops = (struct drops){ .other = dpdk->refused_packets };
	for (unsigned port = 0; port < DPDK_PORTS; port++) {
		if (!dpdk->polled_ports[port])
			continue;

		json_t *stats = ask(dpdk, "/ethdev/stats", port, "");

		complete &= json_is_object(stats);
		drops->upstream += number_of(stats, "imissed");
		drops->other += number_of(stats, "rx_nombuf") + number_of(stats, "oerrors");
		json_decref(stats);
	}
	return complete;
}

/* 0 if unknown. DPDK trusts a driver to name its queue's pool, so only known ones are asked. */
static uint64_t read_ring(struct dpdk_subject *dpdk, unsigned port)
{
	json_t *counters = ask(dpdk, "/ethdev/xstats", port, "");
	bool is_known = false;

	for (void *at = json_object_iter(counters); at; at = json_object_iter_next(counters, at))
		is_known |= nic_driver_marked_by(json_object_iter_key(at), true) != NULL;

	json_t *queue = is_known ? ask(dpdk, "/ethdev/rx_queue", port, ",0") : NULL;
	uint64_t packets = number_of(queue, "nb_desc");

	json_decref(queue);
	json_decref(counters);
	return packets;
}

/* Asking between all trials is out of the question if a poller's CPU has to answer. */
static void connect_telemetry(struct dpdk_subject *dpdk)
{
	struct proc_stat stat;
	struct error ignored;
	cpu_set_t polled_cpus;

	CPU_ZERO(&polled_cpus);
	array_each(lane, &dpdk->subject.lanes)
		if (lane->lead_polls && proc_stat(dpdk->memory.pid, (pid_t)lane->place, &stat) == 0)
			CPU_SET(stat.cpu, &polled_cpus);
	placement_leave(&polled_cpus);
	if (telemetry_connect(&dpdk->telemetry, dpdk->memory.pid, &ignored) < 0)
		return;
	json_decref(receive(dpdk));
	if (dpdk->telemetry.fd >= 0 && !telemetry_keep_off(&dpdk->telemetry, &polled_cpus))
		telemetry_disconnect(&dpdk->telemetry);
}

static void get_ready(struct subject *subject)
{
	struct dpdk_subject *dpdk = (struct dpdk_subject *)subject;
	uint64_t least_packets = UINT64_MAX;
	struct drops drops;

	connect_telemetry(dpdk);
	for (unsigned port = 0; port < DPDK_PORTS; port++) {
		uint64_t packets = dpdk->polled_ports[port] ? read_ring(dpdk, port) : UINT64_MAX;

		least_packets = MIN(least_packets, packets);
	}
	subject->ring_packets = least_packets == UINT64_MAX ? 0 : least_packets;
	subject->sees_drops = read_drops(subject, &drops);
}

static int refuse_idle(struct subject *subject, struct error *err)
{
	const struct memory *memory = &((struct dpdk_subject *)subject)->memory;

	if (memory_is_gone(memory))
		return memory_gone(memory, err);
	error_set(err, ENODATA, "process %d is not polling any port", memory->pid);
	error_remedy(err, "give the process that polls, which may be a secondary");
	return -ENODATA;
}

static void close_subject(struct subject *subject)
{
	struct dpdk_subject *dpdk = (struct dpdk_subject *)subject;

	telemetry_disconnect(&dpdk->telemetry);
	tids_forget(&dpdk->tids);
	dpdk_probe_close(dpdk->probe);
	memory_close(&dpdk->memory);
	array_free(&subject->lanes);
	free(dpdk);
}

static int find_tables(struct dpdk_tables *tables, const struct memory *memory, struct error *err)
{
	struct maps maps = { 0 };
	int rc = maps_read(&maps, memory->pid, err) ?: dpdk_find(tables, memory, &maps, err);

	if (rc < 0 && dpdk_sign(&maps) == DPDK_NO_SIGN) {
		error_set(err, -rc, "process %d does not seem to use DPDK", memory->pid);
		error_remedy(err, "give the process that polls, or --nic IFACE for XDP");
	}
	maps_free(&maps);
	return rc;
}

int subject_open_dpdk(struct subject **out, pid_t pid, struct error *err)
{
	struct dpdk_subject *dpdk = alloc_zeroed(1, sizeof(*dpdk));
	struct dpdk_tables tables = { 0 };

	dpdk->subject = (struct subject){ .can_hold = true,
					  .read_lanes = read_lanes,
					  .read_drops = read_drops,
					  .read_ticks = clock_read_tsc,
					  .get_ready = get_ready,
					  .refuse_idle = refuse_idle,
					  .close = close_subject };
	dpdk->memory.fd = dpdk->telemetry.fd = -1;
	tids_init(&dpdk->tids, pid);
	*out = &dpdk->subject;

	int rc = memory_open(&dpdk->memory, pid, err) ?: find_tables(&tables, &dpdk->memory, err);

	if (rc < 0)
		return rc;
	if (flock(dpdk->memory.fd, LOCK_EX | LOCK_NB) < 0)
		return error_set(err, EBUSY, "another whystall is squeezing process %d", pid);
	rc = dpdk_probe_open(&dpdk->probe, &dpdk->memory, &tables, err);
	if (rc < 0)
		return rc;
	dpdk->subject.stopped_tid = dpdk->probe->area->stopped_tid;
	dpdk->subject.stopped_ns = dpdk->probe->area->stopped_ns;
	return 0;
}
