/* The hardware counters that are read around each call: which, and on which threads. */
#pragma once

#include "base/clock.h"
#include "collect/calls/ledger.h"
#include "collect/pmu/spec.h"
#include "probe/calls/shared.h"

/* How often threads are let open their counters. */
#define COUNTERS_TEND_NS (10 * NS_PER_MS)

struct counters {
	size_t count;
	char names[CALL_COUNTERS][EVENT_NAME_BYTES];
	struct perf_event_attr events[CALL_COUNTERS];
};

/* Those that -e names or, with none, the usual ones that work here. Fails on a bad name. */
int counters_choose(struct counters *counters, struct collection *collection, struct error *err);

/* One to a line. The caller frees it. */
char *counters_list(const struct counters *counters);

/* One process's threads. Zeroed at first, but for these four. */
struct counted_threads {
	const struct counters *counters;
	struct collection *collection;
	struct calls_shared *shared;
	pid_t pid;

	uint16_t bank_of[CALL_THREADS + CALL_THREADS_SEARCHED]; /* from 1; 0 for none */
	bool bank_taken[CALL_BANKS];
};

/* Lets new threads open their counters, if that is safe, and records why any could not. */
void counted_threads_tend(struct counted_threads *threads, struct ledger *ledger);

/* Frees the places of the threads that have ended, whether or not there are counters. */
void counted_threads_sweep(struct counted_threads *threads, struct ledger *ledger);
