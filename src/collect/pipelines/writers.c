/*
 * Enqueues and dequeues are inline, so no function tells of them. But each writes its end's tail,
 * and the CPU's debug registers can watch for that. Each thread gets a watchpoint on each tail, as
 * a perf event that turns itself off at its first hit. That costs the thread a few microseconds
 * once, sends it no signal, and ends with whystall however that ends.
 */
#include "collect/pipelines/writers.h"

#include <errno.h>
#include <linux/hw_breakpoint.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <unistd.h>

#include "collect/perf/event.h"
#include "collect/pipelines/pipelines.h"

/* A CPU has four watchpoints. */
#define RINGS_AT_ONCE 2
#define THREADS_AT_ONCE 48

/* A ring that is seldom used may not be while it is watched. */
#define MOST_HURRIED_SURVEYS 5
/* Threads join in late, or hand rings over. The time between surveys doubles up to the longest. */
#define FIRST_INTERVAL_NS NS_PER_S
#define MOST_DOUBLINGS 5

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

static void harvest(struct writers *writers, struct inventory *inventory)
{
	array_each(point, &writers->armed) {
		struct watched_ring *ring = ring_named(inventory, point->ring);
		uint64_t hits = 0;

		if (ring && read(point->fd, &hits, sizeof(hits)) == sizeof(hits) && hits)
			inventory_add_user(inventory, ring, point->end, point->tid);
		close(point->fd);
	}
	writers->armed.count = 0;
}

static bool wants_survey(const struct watched_ring *ring, uint64_t now_ns)
{
	bool due = !ring->surveys ||
		   now_ns >= ring->surveyed_ns +
				     (FIRST_INTERVAL_NS << MIN(ring->surveys - 1, MOST_DOUBLINGS));

	if (ring->kind != RING_OF_PROGRAM || ring->surveyed_ns == now_ns)
		return false;
	for (size_t end = 0; end < RING_ENDS; end++)
		if (ring->moving[end] &&
		    (due || (!ring->users[end].count && ring->surveys < MOST_HURRIED_SURVEYS)))
			return true;
	return false;
}

/* Those that have waited longest, and of those the fullest: a short run needs them most. */
static bool comes_before(const struct watched_ring *a, const struct watched_ring *b)
{
	if (a->surveyed_ns != b->surveyed_ns)
		return a->surveyed_ns < b->surveyed_ns;
	return (uint64_t)a->last.used * b->found.capacity >
	       (uint64_t)b->last.used * a->found.capacity;
}

static void choose_rings(struct writers *writers, struct inventory *inventory, uint64_t now_ns)
{
	for (writers->rings.count = 0; writers->rings.count < RINGS_AT_ONCE;) {
		struct watched_ring *next = NULL;

		table_each(struct watched_ring, ring, &inventory->rings)
			if (wants_survey(ring, now_ns) && (!next || comes_before(ring, next)))
				next = ring;
		if (!next)
			return;
		next->surveyed_ns = now_ns;
		next->surveys++;
		memcpy(array_push(&writers->rings)->name, next->name, ZONE_NAME_BYTES);
	}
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
		error_remedy(&why, "rates and elimination are used instead, where they can tell");
	source_unavailable(inventory->collection, WHAT_RING_THREADS, inventory->pid, &why);
	/* Another recording's watchpoints are soon gone. */
	writers->refused = code != ENOSPC;
	writers->waiting.count = 0;
}

/* Returns 0 or a negative errno. */
static int watch_thread(struct writers *writers, const struct inventory *inventory, pid_t tid)
{
	array_each(surveyed, &writers->rings) {
		const struct watched_ring *ring = ring_named(inventory, surveyed->name);

		for (enum ring_end end = 0; ring && end < RING_ENDS; end++) {
			int fd = arm(tid, ring_tail_address(&ring->found, end == RING_DRAINS));

			if (fd < 0)
				return fd;

			struct watchpoint *point = array_push(&writers->armed);
			*point = (struct watchpoint){ .fd = fd, .tid = tid, .end = end };
			memcpy(point->ring, ring->name, ZONE_NAME_BYTES);
		}
	}
	return 0;
}

void writers_tick(struct writers *writers, struct inventory *inventory, const pid_list *processes,
		  uint64_t now_ns)
{
	harvest(writers, inventory);
	if (writers->refused)
		return;
	if (!writers->waiting.count) {
		choose_rings(writers, inventory, now_ns);
		if (writers->rings.count)
			list_threads(&writers->waiting, processes);
	}
	for (size_t i = 0; i < THREADS_AT_ONCE && writers->waiting.count; i++) {
		int rc = watch_thread(writers, inventory,
				      writers->waiting.items[--writers->waiting.count]);

		if (rc < 0 && rc != -ESRCH)
			give_up(writers, inventory, -rc);
	}
}

void writers_finish(struct writers *writers, struct inventory *inventory)
{
	harvest(writers, inventory);
	array_free(&writers->armed);
	array_free(&writers->rings);
	array_free(&writers->waiting);
}
