/*
 * Enqueues and dequeues are inline, so no function tells of them. But each writes its end's tail,
 * and the CPU's debug registers can watch for that. In a survey each thread gets a watchpoint on
 * one tail, as a perf event that turns itself off at its first hit, sends no signal, and ends with
 * whystall however that ends. Setting, hitting and removing one each interrupt the thread, so
 * surveys are spread out, and are repeated only for a ring that is in trouble already.
 */
#include "collect/pipelines/writers.h"

#include <errno.h>
#include <linux/hw_breakpoint.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/units.h"
#include "collect/perf/event.h"
#include "collect/pipelines/pipelines.h"

/* A CPU has four watchpoints. A thread gets one in each step, and keeps it for this many. */
#define STEPS_ARMED 4
#define THREADS_PER_STEP 48

/* A ring that is seldom used may not be while it is watched. */
#define MOST_HURRIED_SURVEYS 5
#define HURRIED_INTERVAL_NS (150 * NS_PER_MS)
/* Threads join in late, or hand rings over. The time between surveys doubles up to the longest. */
#define FIRST_INTERVAL_NS NS_PER_S
#define MOST_DOUBLINGS 5
#define TROUBLED_SHARE 0.5

#define FALLBACK "rates and elimination are used instead, where they can tell"

static int arm(pid_t tid, uint64_t address)
{
	struct perf_event_attr attr = perf_event_describe(PERF_TYPE_BREAKPOINT, 0);
	struct error ignored;

	attr.bp_type = HW_BREAKPOINT_W;
	attr.bp_addr = address;
	attr.bp_len = HW_BREAKPOINT_LEN_4;
	attr.sample_period = 1;

	int fd = perf_event_open_in_group(&attr, tid, PERF_ANY_CPU, -1, &ignored);
	if (fd < 0 || ioctl(fd, PERF_EVENT_IOC_REFRESH, 1) == 0)
		return fd;

	int code = errno;
	close(fd);
	return -code;
}

static struct watched_ring *ring_named(const struct inventory *inventory, const char *name)
{
	return table_find(&inventory->rings, name, strlen(name));
}

static void harvest(struct writers *writers, struct inventory *inventory, size_t steps_armed)
{
	size_t kept = 0;

	array_each(point, &writers->armed) {
		struct watched_ring *ring = ring_named(inventory, point->of.ring);
		uint64_t hits = 0;

		if (writers->step - point->step < steps_armed) {
			writers->armed.items[kept++] = *point;
			continue;
		}
		if (ring && read(point->fd, &hits, sizeof(hits)) == sizeof(hits) && hits)
			inventory_add_user(inventory, ring, point->of.end, point->tid);
		close(point->fd);
	}
	writers->armed.count = kept;
}

static double used_share(const struct watched_ring *ring)
{
	return ratio(ring->last.used, ring->found.capacity);
}

static bool wants_survey(const struct watched_ring *ring, enum ring_end end, uint64_t now_ns)
{
	const struct watched_end *known = &ring->ends[end];
	uint64_t age_ns = now_ns - known->surveyed_ns;

	if (ring->kind != RING_OF_PROGRAM || !ring->moving[end])
		return false;
	if (!known->surveys)
		return true;
	if (!known->users.count && known->surveys < MOST_HURRIED_SURVEYS)
		return age_ns >= HURRIED_INTERVAL_NS;
	return used_share(ring) >= TROUBLED_SHARE &&
	       age_ns >= FIRST_INTERVAL_NS << MIN(known->surveys - 1, MOST_DOUBLINGS);
}

/* The end that has waited longest, and of those the fullest ring's: a short run needs it most. */
static bool choose(struct survey *survey, struct inventory *inventory, uint64_t now_ns)
{
	struct watched_end *next = NULL;
	double next_share = 0;

	table_each(struct watched_ring, ring, &inventory->rings) {
		for (int end = RING_DRAINS; end >= RING_FEEDS; end--) {
			struct watched_end *known = &ring->ends[end];

			if (!wants_survey(ring, end, now_ns) ||
			    (next && (COMPARE(known->surveyed_ns, next->surveyed_ns)
					      ?: COMPARE(next_share, used_share(ring))) >= 0))
				continue;
			next = known;
			next_share = used_share(ring);
			survey->end = end;
			memcpy(survey->ring, ring->name, ZONE_NAME_BYTES);
		}
	}
	if (next) {
		next->surveyed_ns = now_ns;
		next->surveys++;
	}
	return next;
}

static void list_threads(pid_list *all, const pid_list *processes)
{
	pid_list tids = { 0 };

	array_each(pid, processes) {
		proc_threads(*pid, &tids);
		array_each(tid, &tids)
			*array_push(all) = *tid;
	}
	array_free(&tids);
}

static void give_up(struct writers *writers, struct inventory *inventory, int code)
{
	struct error why;

	error_set(&why, code, "cannot set a hardware watchpoint: %s", strerror(code));
	if (code == EACCES || code == EPERM)
		error_remedy(&why, "run as root, or with CAP_PERFMON");
	else if (code == ENOSPC)
		error_remedy(&why, "end the debugger or the other recording that uses them");
	else
		error_remedy(&why, FALLBACK);
	source_unavailable(inventory->collection, WHAT_RING_THREADS, inventory->pid, &why);
	/* Another recording's watchpoints are soon gone. */
	writers->refused = code != ENOSPC;
	writers->waiting.count = 0;
}

/* Whoever forbids probes wants the program's threads left alone. */
static void hold_off(struct writers *writers, struct inventory *inventory)
{
	bool was_told = target_is_program(inventory->collection->target);
	struct error why;

	error_set(&why, EPERM, "they are seen by watchpoints, which %s",
		  was_told ? "--no-probes forbids" : "-a and -C set only with --probes");
	error_remedy(&why, FALLBACK);
	source_unavailable(inventory->collection, WHAT_RING_THREADS, inventory->pid, &why);
	writers->refused = true;
}

static void announce(struct writers *writers, const struct inventory *inventory, uint64_t now_ns)
{
	struct record record = { .type = RECORD_PROBE,
				 .time_ns = now_ns,
				 .probe = { PROBE_WATCHPOINTS, inventory->pid } };

	writer_put(inventory->collection->writer, &record);
	writers->announced = true;
}

void writers_step(struct writers *writers, struct inventory *inventory, const pid_list *processes,
		  uint64_t now_ns)
{
	struct survey *survey = &writers->survey;
	pid_list *waiting = &writers->waiting;

	writers->step++;
	harvest(writers, inventory, STEPS_ARMED);
	if (!writers->refused && !waiting->count && choose(survey, inventory, now_ns)) {
		if (inventory->collection->options.probes)
			list_threads(waiting, processes);
		else
			hold_off(writers, inventory);
	}

	const struct watched_ring *ring = ring_named(inventory, survey->ring);
	if (!ring)
		waiting->count = 0;
	for (size_t i = 0; i < THREADS_PER_STEP && waiting->count; i++) {
		pid_t tid = waiting->items[--waiting->count];
		int fd = arm(tid, ring_tail_address(&ring->found, survey->end == RING_DRAINS));

		if (fd >= 0)
			*array_push(&writers->armed) =
				(struct watchpoint){ fd, tid, *survey, writers->step };
		else if (fd != -ESRCH)
			give_up(writers, inventory, -fd);
	}
	if (writers->armed.count && !writers->announced)
		announce(writers, inventory, now_ns);
}

void writers_finish(struct writers *writers, struct inventory *inventory)
{
	harvest(writers, inventory, 0);
	array_free(&writers->armed);
	array_free(&writers->waiting);
}
