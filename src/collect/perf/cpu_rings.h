/* A ring on each of some CPUs, which any number of events can share. */
#pragma once

#include <sched.h>

#include "collect/perf/drain.h"
#include "collect/perf/sites.h"

#define PERF_RING_BYTES_ENOUGH ((size_t)1024 * 1024)
#define PERF_RING_BYTES_LEAST ((size_t)128 * 1024)
/* For all rings together. It is a little less than a user may lock with 512 CPUs. */
#define PERF_RINGS_MOST_BYTES (256 * PERF_RING_BYTES_ENOUGH)

struct perf_cpu_ring {
	int cpu;
	int fd;		  /* of an event that writes into it */
	bool is_borrowed; /* from a site, and so not to be closed here */
	bool was_offline;
};

struct perf_rings {
	struct perf_drain *drain;
	size_t bytes; /* of each */
	ARRAY(struct perf_cpu_ring) by_cpu;
};

/* Lowers rings->bytes as far as memory requires. Close them even after an error. */
int perf_rings_open(struct perf_rings *rings, const cpu_set_t *cpus, struct error *err);

/* Adds a site on each ring's CPU, for one thread or PERF_ANY_THREAD. Keep them to the end. */
int perf_rings_add_sites(struct perf_rings *rings, struct perf_sites *sites, pid_t tid,
			 struct error *err);

/* For sites of PERF_ANY_THREAD: opens anew those of CPUs that are back online. True if any. */
bool perf_rings_revive_sites(struct perf_rings *rings, struct perf_sites *sites);

/*
 * A program that runs on a chosen CPU may have been started, or have loaded code, on another.
 * This asks every other CPU for the same news as the model does, but no samples. Call it last.
 */
int perf_rings_listen_elsewhere(struct perf_rings *rings, const cpu_set_t *chosen,
				const struct perf_event_attr *model, struct error *err);

/* Clears the drain too. */
void perf_rings_close(struct perf_rings *rings);
