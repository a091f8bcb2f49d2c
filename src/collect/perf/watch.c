/*
 * The kernel lets a ring serve either one CPU or one thread, and an event that new threads
 * inherit must be tied to a CPU. That leaves three ways to watch a target:
 *
 *  - Some CPUs, or all: a site and a ring on each.
 *  - A program: a ring on each CPU, and a site on each CPU for every thread that exists now.
 *    Everything they create inherits it. A launched program is the case of a single thread.
 *  - A program with so many threads that threads x CPUs is too many descriptors, or too many
 *    inherited copies in the kernel: a site and a ring for each thread; see thread_rings.h.
 *    A program that grows to that size is changed over.
 *
 * A process that joins the target later inherits nothing, and is attached to at the next tick.
 * A program's events fire only while it runs, so other processes are never interrupted.
 */
#include "collect/perf/watch.h"

#include <errno.h>
#include <sys/ioctl.h>
#include <sys/param.h>

#include "collect/perf/cpu_rings.h"
#include "collect/perf/thread_rings.h"

#define MAX_DESCRIPTORS 16384
/* Threads x CPUs. Each takes over a kilobyte of the kernel's memory for every event. */
#define MAX_INHERITED_SITES 32768
/* Limits for spare gears, which slow our start and each thread's creation. */
#define SPARE_GEAR_DESCRIPTORS 4096
#define SPARE_GEAR_EVENTS_PER_THREAD 128

#define MAX_ATTACH_PASSES 8
#define MAX_PASSES 256 /* with those for processes that join later */

/* So many further events can be open in every place, within the budget of descriptors. */
#define FURTHER_EVENTS 32

struct perf_watch {
	struct target *target;
	struct perf_rings rings;
	struct perf_sites sites;
	struct thread_rings *threads; /* NULL unless they stand in for those two */
	size_t descriptor_budget;
	bool just_revived; /* a CPU that had been back for a while */

	struct table watched; /* thread ids */
	pid_list unwatched;
	size_t roots; /* how many of the target's are covered */

	/* The kernel numbers events in the order they are opened. */
	uint64_t last_id_of_pass[MAX_PASSES];
	_Atomic unsigned passes;
};

static void find_unwatched(struct perf_watch *watch, const pid_list *pids)
{
	watch->unwatched.count = 0;
	array_each(pid, pids) {
		const pid_list *tids = target_threads(watch->target, *pid);

		array_each(tid, tids) {
			if (!table_find(&watch->watched, tid, sizeof(*tid)))
				*array_push(&watch->unwatched) = *tid;
		}
	}
}

/* Threads created by one that has no events yet inherit none, so look until none is new. */
static int attach_in_passes(struct perf_watch *watch, const pid_list *pids, struct error *err)
{
	struct perf_sites *sites = &watch->sites;

	for (int pass = 0; watch->unwatched.count && pass < MAX_ATTACH_PASSES; pass++) {
		array_each(tid, &watch->unwatched) {
			int result = perf_rings_add_sites(&watch->rings, sites, *tid, err);

			if (result < 0 && !perf_can_do_without(watch->target, *tid, result))
				return result;
			table_get(&watch->watched, tid, sizeof(*tid), 0);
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

static bool can_afford(const struct perf_watch *watch, size_t threads)
{
	size_t sites = watch->sites.list.count + threads * CPU_COUNT(&watch->target->cpus);

	return sites * watch->sites.gears.count <= watch->descriptor_budget;
}

int perf_watch_each_thread(struct perf_watch *watch, struct error *err)
{
	struct perf_sites *sites = &watch->sites;
	struct perf_sites model = { { { sites->gears.attrs[sites->gear] }, 1 },
				    .start_at_exec = sites->start_at_exec };

	perf_sites_close(sites);
	perf_rings_close(&watch->rings);
	sites->gears.count = 0;
	watch->rings.bytes = MIN(watch->rings.bytes, PERF_RING_BYTES_ENOUGH);
	watch->threads =
		thread_rings_new(watch->target, &watch->rings, &model, watch->descriptor_budget);
	return thread_rings_start(watch->threads, err);
}

bool perf_watch_is_outgrown(struct perf_watch *watch, size_t threads)
{
	struct target *target = watch->target;
	/* Processes do not count, since many are too brief to be followed in any other way. */
	size_t heirs = threads - MIN(target->processes.count, threads), newcomers = 0;

	if (watch->threads || !target_is_program(target))
		return false;
	for (size_t i = watch->roots; i < target->roots.count; i++)
		newcomers += target_threads(target, target->roots.items[i].pid)->count;
	return heirs * watch->rings.by_cpu.count > MAX_INHERITED_SITES ||
	       (newcomers && !can_afford(watch, newcomers));
}

static int attach_newcomers(struct perf_watch *watch, struct error *err)
{
	const struct target *target = watch->target;
	pid_list pids = { 0 };

	for (; watch->roots < target->roots.count; watch->roots++)
		*array_push(&pids) = target->roots.items[watch->roots].pid;
	find_unwatched(watch, &pids);

	int result = attach_in_passes(watch, &pids, err);

	array_free(&pids);
	return result;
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

	keep_gears(watch, MIN(spare / threads, SPARE_GEAR_EVENTS_PER_THREAD) / cpus, 1);
	if (!can_afford(watch, threads))
		return perf_watch_each_thread(watch, err);
	return perf_rings_open(&watch->rings, &watch->target->cpus, err)
		       ?: attach_in_passes(watch, &watch->target->processes, err);
}

static int watch_on_each_cpu(struct perf_watch *watch, pid_t tid, struct error *err)
{
	return perf_rings_open(&watch->rings, &watch->target->cpus, err)
		       ?: perf_rings_add_sites(&watch->rings, &watch->sites, tid, err);
}

static int launch(struct perf_watch *watch, struct error *err)
{
	/* Nothing is known of the program yet, so a second gear is worth its cost anywhere. */
	keep_gears(watch, SPARE_GEAR_EVENTS_PER_THREAD / CPU_COUNT(&watch->target->cpus), 2);
	watch->sites.start_at_exec = true;
	return can_afford(watch, 1) ? watch_on_each_cpu(watch, watch->target->pid, err)
				    : perf_watch_each_thread(watch, err);
}

static int cover(struct perf_watch *watch, struct error *err)
{
	keep_gears(watch, watch->descriptor_budget / CPU_COUNT(&watch->target->cpus), 1);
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

int perf_watch_open(struct perf_watch **out, struct target *target, struct perf_drain *drain,
		    const struct perf_watch_options *options, struct error *err)
{
	struct perf_watch *watch = alloc_zeroed(1, sizeof(*watch));

	watch->target = target;
	watch->roots = target->roots.count;
	watch->rings.drain = drain;
	watch->sites.gears = options->gears;
	watch->rings.bytes = MAX(options->ring_bytes, PERF_RING_BYTES_LEAST);
	watch->descriptor_budget = MIN(perf_claim_descriptors(), MAX_DESCRIPTORS);

	int result = cover(watch, err);

	watch->sites.start_at_exec = false;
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
	thread_rings_free(watch->threads);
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

bool perf_watch_heard_all(const struct perf_watch *watch)
{
	return !watch->threads && !watch->just_revived;
}

bool perf_watch_is_short(const struct perf_watch *watch)
{
	return watch->threads && thread_rings_are_short(watch->threads);
}

int perf_watch_update(struct perf_watch *watch, const pid_list *runners, struct error *err)
{
	if (watch->threads)
		return thread_rings_update(watch->threads, runners, err);
	if (!target_is_program(watch->target))
		watch->just_revived = perf_rings_revive_sites(&watch->rings, &watch->sites);
	return attach_newcomers(watch, err);
}

static const struct perf_sites *open_sites(const struct perf_watch *watch)
{
	return watch->threads ? thread_rings_sites(watch->threads) : &watch->sites;
}

void perf_watch_disable(const struct perf_watch *watch)
{
	perf_sites_disable(open_sites(watch));
}

uint64_t perf_watch_lost(const struct perf_watch *watch)
{
	return perf_sites_lost(open_sites(watch));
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
	pid_list all = { 0 };

	array_each(pid, &watch->target->processes) {
		const pid_list *tids = target_threads(watch->target, *pid);

		array_each(tid, tids)
			*array_push(&all) = *tid;
	}

	bool thrifty = all.count > 1 && all.count * watch->rings.by_cpu.count > most;

	array_each(tid, &all)
		if (!thrifty || (places->count < most && proc_is_running(*tid)))
			add_places(watch, *tid, thrifty, places);
	array_free(&all);
}

void perf_watch_places(const struct perf_watch *watch, perf_places *places)
{
	size_t most = watch->descriptor_budget / FURTHER_EVENTS;

	if (!target_is_program(watch->target)) {
		add_places(watch, PERF_ANY_THREAD, false, places);
	} else if (!watch->threads) {
		add_thread_places(watch, most, places);
	} else {
		array_each(site, &open_sites(watch)->list)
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
