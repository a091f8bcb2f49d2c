/*
 * An event and a ring for each thread, whatever CPU it runs on. Nothing is inherited, so new
 * threads are picked up at the next update, and one that lives less long than that may be missed.
 *
 * A ring's mapping keeps its event alive, so only some keep a descriptor. Locked memory may not go
 * round, and then sleeping threads give up their rings to those that are found to run.
 */
#pragma once

#include "collect/perf/cpu_rings.h"

struct thread_rings;

/* Of the rings it takes the drain, and the size for running threads. The model has one gear. */
struct thread_rings *thread_rings_new(struct target *target, const struct perf_rings *rings,
				      const struct perf_sites *model, size_t most_descriptors);

/* Leaves the rings to the drain. Accepts NULL. */
void thread_rings_free(struct thread_rings *rings);

/* Fails if no thread can be watched. */
int thread_rings_start(struct thread_rings *rings, struct error *err);

/* Fails if one of the runners has run with no ring, for want of room. */
int thread_rings_update(struct thread_rings *rings, const pid_list *runners, struct error *err);

bool thread_rings_are_short(const struct thread_rings *rings);

/* Those that have kept their descriptors. */
const struct perf_sites *thread_rings_sites(const struct thread_rings *rings);
