/*
 * The kernel lets a ring serve either one CPU or one thread, and an event that new threads
 * inherit must be tied to a CPU. That leaves three ways to watch a target:
 *
 *  - Some CPUs, or all: a site and a ring on each.
 *  - A program: a ring on each CPU, and a site on each CPU for every thread that exists now.
 *    Everything they create inherits it. A launched program is the case of a single thread.
 *  - A running program with so many threads that threads x CPUs is too many descriptors: one site
 *    and one small ring for each thread. Nothing is inherited, so new threads are picked up at
 *    the next tick, and one that lives less long than that may be missed.
 *
 * A process that joins the target later inherits nothing, and is attached to at the next tick.
 * A program's events fire only while it runs, so other processes are never interrupted.
 */
#include "collect/perf/watch.h"

#include <errno.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/param.h>

#include "collect/perf/cpu_rings.h"

#define MAX_DESCRIPTORS 16384
/* Limits for spare gears, which slow our start and each thread's creation. */
#define SPARE_GEAR_DESCRIPTORS 4096
#define SPARE_GEAR_EVENTS_PER_THREAD 128

#define MAX_ATTACH_PASSES 8
#define MAX_PASSES 256 /* with those for processes that join later */

/* So many further events can be open in every place, within the budget of descriptors. */
#define FURTHER_EVENTS 32

struct perf_watch {
	const struct target *target;
	struct perf_rings rings;
	struct perf_sites sites;
	size_t descriptor_budget;

	struct table watched; /* thread ids */
	pid_list unwatched;
	size_t roots; /* how many of the target's are covered */
	bool ring_per_thread;
	int shortage; /* why no more threads can have a ring, until one exits */
	struct error shortage_error;

	/* The kernel numbers events in the order they are opened. */
	uint64_t last_id_of_pass[MAX_PASSES];
	_Atomic unsigned passes;
};

/* Takes half of what the process may have, after raising that as far as is allowed. */
static size_t claim_descriptors(void)
{
	size_t limit = perf_raise_descriptor_limit();

	return MIN(limit / 2, MAX_DESCRIPTORS);
}

static void find_unwatched(struct perf_watch *watch, const pid_list *pids)
{
	pid_list tids = { 0 };

	watch->unwatched.count = 0;
	array_each(pid, pids) {
		proc_threads(*pid, &tids);
		array_each(tid, &tids) {
			if (!table_find(&watch->watched, tid, sizeof(*tid)))
				*array_push(&watch->unwatched) = *tid;
		}
	}
	array_free(&tids);
}

static void mark_watched(struct perf_watch *watch, pid_t tid)
{
	table_get(&watch->watched, &tid, sizeof(tid), 0);
}

/* A thread may be gone by now, or belong to a descendant that is not ours to watch. */
static bool can_do_without(const struct perf_watch *watch, pid_t tid, int result)
{
	return result == -ESRCH || (result == -EACCES && tid != watch->target->pid);
}

static int refuse_descriptors(const struct perf_watch *watch, struct error *err)
{
	error_set(err, EMFILE, "only %zu descriptors can be spared", watch->descriptor_budget);
	error_remedy(err, "raise the limit on open files: ulimit -n %d", 2 * MAX_DESCRIPTORS);
	return -EMFILE;
}

/* Threads created by one that has no events yet inherit none, so look until none is new. */
static int attach_in_passes(struct perf_watch *watch, const pid_list *pids, struct error *err)
{
	struct perf_sites *sites = &watch->sites;

	for (int pass = 0; watch->unwatched.count && pass < MAX_ATTACH_PASSES; pass++) {
		array_each(tid, &watch->unwatched) {
			int result = perf_rings_add_sites(&watch->rings, sites, *tid, err);

			if (result < 0 && !can_do_without(watch, *tid, result))
				return result;
			mark_watched(watch, *tid);
		}
		/* Another pass could not be told from this one, so would count threads twice. */
		if (watch->passes == MAX_PASSES)
			break;
		if (sites->list.count)
			ioctl(perf_sites_last(sites)->fds[sites->gears.count - 1],
			      PERF_EVENT_IOC_ID, &watch->last_id_of_pass[watch->passes]);
		watch->passes++;
		find_unwatched(watch, pids);
	}
	return 0;
}

static int attach_on_each_cpu(struct perf_watch *watch, struct error *err)
{
	int result = perf_rings_open(&watch->rings, &watch->target->cpus, err);

	return result < 0 ? result : attach_in_passes(watch, &watch->target->processes, err);
}

static int attach_newcomers(struct perf_watch *watch, struct error *err)
{
	const struct target *target = watch->target;
	pid_list pids = { 0 };
	int result = 0;

	for (; watch->roots < target->roots.count; watch->roots++)
		*array_push(&pids) = target->roots.items[watch->roots].pid;
	find_unwatched(watch, &pids);
	watch->sites.start_at_exec = false;

	size_t sites = watch->sites.list.count + watch->unwatched.count * watch->rings.by_cpu.count;

	if (pids.count && sites * watch->sites.gears.count > watch->descriptor_budget)
		result = refuse_descriptors(watch, err);
	else
		result = attach_in_passes(watch, &pids, err);
	array_free(&pids);
	return result;
}

static int give_ring(struct perf_watch *watch, pid_t tid, size_t ring_bytes, struct error *err)
{
	struct perf_sites *sites = &watch->sites;

	if ((sites->list.count + 1) * sites->gears.count > watch->descriptor_budget)
		return refuse_descriptors(watch, err);

	int result = perf_sites_add(sites, tid, PERF_ANY_CPU, ring_bytes, err);
	if (result < 0)
		return result;

	struct perf_site *site = perf_sites_last(sites);
	result = perf_drain_add(watch->rings.drain, site->fds[0], ring_bytes, err);
	if (result == 0)
		result = perf_sites_connect(sites, site, site->fds[0], err);
	if (result < 0)
		perf_sites_remove(sites, site);
	return result;
}

static int give_rings(struct perf_watch *watch, bool running_only, struct error *err)
{
	size_t ring_bytes = running_only ? watch->rings.bytes : PERF_RING_BYTES_LEAST;

	array_each(tid, &watch->unwatched) {
		if (table_find(&watch->watched, tid, sizeof(*tid)) ||
		    (running_only && !proc_is_running(*tid)))
			continue;

		int result = give_ring(watch, *tid, ring_bytes, err);
		if (result == -EPERM && running_only)
			result = give_ring(watch, *tid, PERF_RING_BYTES_LEAST, err);
		if (result < 0 && !can_do_without(watch, *tid, result))
			return result;
		mark_watched(watch, *tid);
	}
	return 0;
}

/* Running threads come first, and get the larger rings. */
static void attach_each_thread(struct perf_watch *watch)
{
	watch->shortage = give_rings(watch, true, &watch->shortage_error);
	if (watch->shortage == 0)
		watch->shortage = give_rings(watch, false, &watch->shortage_error);
}

static void release_exited_threads(struct perf_watch *watch)
{
	for (size_t i = watch->sites.list.count; i-- > 0;) {
		struct perf_site *site = &watch->sites.list.items[i];
		struct pollfd probe = { .fd = site->fds[0] };

		if (poll(&probe, 1, 0) <= 0)
			continue;
		table_remove(&watch->watched,
			     table_find(&watch->watched, &site->tid, sizeof(site->tid)));
		perf_sites_remove(&watch->sites, site);
		watch->shortage = 0;
	}
}

static void keep_gears(struct perf_watch *watch, size_t affordable, size_t least)
{
	watch->sites.gears.count = MIN(watch->sites.gears.count, MAX(affordable, least));
}

static int attach(struct perf_watch *watch, struct error *err)
{
	size_t cpus = CPU_COUNT(&watch->target->cpus);
	size_t spare = MIN(watch->descriptor_budget, SPARE_GEAR_DESCRIPTORS);

	find_unwatched(watch, &watch->target->processes);
	size_t threads = MAX(watch->unwatched.count, 1);

	watch->ring_per_thread = (threads + 1) * cpus > watch->descriptor_budget;
	if (!watch->ring_per_thread) {
		keep_gears(watch, MIN(spare / threads, SPARE_GEAR_EVENTS_PER_THREAD) / cpus, 1);
		return attach_on_each_cpu(watch, err);
	}

	keep_gears(watch, 1, 1);
	watch->rings.bytes = MIN(watch->rings.bytes, PERF_RING_BYTES_ENOUGH);
	attach_each_thread(watch);
	*err = watch->shortage_error;
	return watch->sites.list.count ? 0 : watch->shortage;
}

static int watch_on_each_cpu(struct perf_watch *watch, pid_t tid, struct error *err)
{
	int result = perf_rings_open(&watch->rings, &watch->target->cpus, err);

	return result < 0 ? result : perf_rings_add_sites(&watch->rings, &watch->sites, tid, err);
}

static int launch(struct perf_watch *watch, struct error *err)
{
	/* Nothing is known of the program yet, so a second gear is worth its cost on any machine.
	 */
	keep_gears(watch, SPARE_GEAR_EVENTS_PER_THREAD / CPU_COUNT(&watch->target->cpus), 2);
	watch->sites.start_at_exec = true;
	return watch_on_each_cpu(watch, watch->target->pid, err);
}

static int cover(struct perf_watch *watch, struct error *err)
{
	if (watch->target->kind == TARGET_COMMAND)
		return launch(watch, err);
	if (watch->target->kind == TARGET_PROCESS)
		return attach(watch, err);

	int result = watch_on_each_cpu(watch, PERF_ANY_THREAD, err);
	if (result < 0)
		return result;
	return perf_rings_listen_elsewhere(&watch->rings, &watch->target->cpus,
					   &watch->sites.gears.attrs[0], err);
}

int perf_watch_open(struct perf_watch **out, const struct target *target, struct perf_drain *drain,
		    const struct perf_watch_options *options, struct error *err)
{
	struct perf_watch *watch = alloc_zeroed(1, sizeof(*watch));

	watch->target = target;
	watch->roots = target->roots.count;
	watch->rings.drain = drain;
	watch->sites.gears = options->gears;
	watch->rings.bytes = MAX(options->ring_bytes, PERF_RING_BYTES_LEAST);
	watch->descriptor_budget = claim_descriptors();

	int result = cover(watch, err);
	if (result < 0) {
		perf_watch_close(watch);
		return result;
	}
	*out = watch;
	return 0;
}

void perf_watch_close(struct perf_watch *watch)
{
	if (!watch)
		return;
	perf_sites_close(&watch->sites);
	perf_rings_close(&watch->rings);
	table_free(&watch->watched);
	array_free(&watch->unwatched);
	free(watch);
}

struct perf_sites *perf_watch_sites(struct perf_watch *watch)
{
	return &watch->sites;
}

size_t perf_watch_ring_bytes(const struct perf_watch *watch)
{
	return watch->rings.bytes;
}

bool perf_watch_inherits(const struct perf_watch *watch)
{
	return !watch->ring_per_thread;
}

int perf_watch_update(struct perf_watch *watch, struct error *err)
{
	if (!target_is_program(watch->target))
		perf_rings_revive_sites(&watch->rings, &watch->sites);
	if (!watch->ring_per_thread)
		return attach_newcomers(watch, err);
	release_exited_threads(watch);
	if (watch->shortage == 0) {
		find_unwatched(watch, &watch->target->processes);
		attach_each_thread(watch);
	}
	*err = watch->shortage_error;
	return watch->shortage;
}

static void add_places(const struct perf_watch *watch, pid_t tid, bool thrifty, perf_places *places)
{
	cpu_set_t allowed;

	if (!thrifty || sched_getaffinity(tid, sizeof(allowed), &allowed) < 0)
		allowed = watch->target->cpus;
	array_each(ring, &watch->rings.by_cpu)
		if (CPU_ISSET(ring->cpu, &allowed))
			*array_push(places) =
				(struct perf_place){ tid, ring->cpu, ring->fd, watch->rings.bytes };
}

static void add_thread_places(const struct perf_watch *watch, size_t most, perf_places *places)
{
	pid_list all = { 0 }, tids = { 0 };

	array_each(pid, &watch->target->processes) {
		proc_threads(*pid, &tids);
		array_each(tid, &tids)
			*array_push(&all) = *tid;
	}

	bool thrifty = all.count > 1 && all.count * watch->rings.by_cpu.count > most;

	array_each(tid, &all)
		if (!thrifty || (places->count < most && proc_is_running(*tid)))
			add_places(watch, *tid, thrifty, places);
	array_free(&tids);
	array_free(&all);
}

void perf_watch_places(const struct perf_watch *watch, perf_places *places)
{
	size_t most = watch->descriptor_budget / FURTHER_EVENTS;

	if (!target_is_program(watch->target)) {
		add_places(watch, PERF_ANY_THREAD, false, places);
	} else if (!watch->ring_per_thread) {
		add_thread_places(watch, most, places);
	} else {
		array_each(site, &watch->sites.list)
			if (places->count < most && proc_is_running(site->tid))
				*array_push(places) =
					(struct perf_place){ site->tid, site->cpu, site->fds[0],
							     site->ring_bytes };
	}
}

unsigned perf_watch_generation(const struct perf_watch *watch, uint64_t event_id)
{
	unsigned generation = 0;

	while (generation < watch->passes && event_id > watch->last_id_of_pass[generation])
		generation++;
	return generation;
}
