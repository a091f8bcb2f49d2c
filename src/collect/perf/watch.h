/* Keeps events open on the whole of a target, and their rings in a drain. */
#pragma once

#include "collect/perf/drain.h"
#include "collect/perf/sites.h"
#include "collect/target.h"

struct perf_watch;

struct perf_watch_options {
	/* The most useful first. It starts in gear 0, and leaves out those that cost too much. */
	struct perf_gears gears;
	size_t ring_bytes; /* a power of two; rings get less if memory is short */
};

/* The drain must hold no other rings. */
int perf_watch_open(struct perf_watch **out, struct target *target, struct perf_drain *drain,
		    const struct perf_watch_options *options, struct error *err);

/* Accepts NULL. */
void perf_watch_close(struct perf_watch *watch);

/* For shifting gear. Where that cannot be done, they have no gears. */
struct perf_sites *perf_watch_sites(struct perf_watch *watch);

/* The size that rings got, or the most that one may get. */
size_t perf_watch_ring_bytes(const struct perf_watch *watch);

/* False if new threads, processes or code may have gone unheard before the last update. */
bool perf_watch_heard_all(const struct perf_watch *watch);

/* Whether some sleeping threads are left out, until they are known to run. */
bool perf_watch_is_short(const struct perf_watch *watch);

/* Whether the target has come to have too many threads for them to inherit their events. */
bool perf_watch_is_outgrown(struct perf_watch *watch, size_t threads);

/* Changes over to a ring for each thread, in the present gear. Close any further events first. */
int perf_watch_each_thread(struct perf_watch *watch, struct error *err);

/* Call it at each tick, with the threads that have run. Fails, saying why, if any went unwatched.
 */
int perf_watch_update(struct perf_watch *watch, const pid_list *runners, struct error *err);

void perf_watch_disable(const struct perf_watch *watch);

/* As perf_event_lost(), over the events that have descriptors. */
uint64_t perf_watch_lost(const struct perf_watch *watch);

/* Where a further event can be opened, and the ring that it would write into. */
struct perf_place {
	pid_t tid;
	int cpu;
	int ring_fd;
	size_t ring_bytes;
};

typedef ARRAY(struct perf_place) perf_places;

/* Covers the target as it is now. If that takes too many, covers only its running threads. */
void perf_watch_places(const struct perf_watch *watch, perf_places *places);

/*
 * A thread created while we attach can have two sets of events: an inherited one, and a later one
 * of its own. Keep only its records of the highest generation. Any thread may call this.
 */
unsigned perf_watch_generation(const struct perf_watch *watch, uint64_t event_id);
