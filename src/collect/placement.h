/* Keeps the collector's own threads off the CPUs that the target polls on. */
#pragma once

#include "collect/source.h"

struct placement {
	cpu_set_t allowed; /* where we were started */
	cpu_set_t chosen;
};

/* Moves at once off CPUs that pinned threads are running on, before any source does real work. */
void placement_init(struct placement *placement, struct collection *collection);

/* For work that comes before any collection. */
void placement_leave(const cpu_set_t *polled_cpus);

/* For work that has no target: leaves the CPUs of every program's pollers, if it has others. */
void placement_leave_all(void);

/* Follows collection->polled_cpus. */
void placement_update(struct placement *placement, struct collection *collection);
