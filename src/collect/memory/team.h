/* Threads, each pinned to a CPU, that do one job together. */
#pragma once

#include <pthread.h>

#include "base/array.h"
#include "base/error.h"

typedef ARRAY(int) cpu_list;

struct member {
	size_t index;
	size_t count;
	void *context;
	pthread_barrier_t *barrier;
};

/* Runs the job on the first count CPUs, and returns when all are done. On failure it runs on none.
 */
int team_run(const int *cpus, size_t count, void (*job)(const struct member *), void *context,
	     struct error *err);
