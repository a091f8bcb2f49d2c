/* Counters of their own for a program's threads, or for as many of the busiest as can have them. */
#pragma once

#include "collect/counters/station.h"

#define WHAT_THREADS "counters of some threads"

struct thread_counters {
	struct harvest *harvest;
	size_t most;	     /* threads that may have counters at once */
	uint64_t counted_ns; /* how long they have run with them, together */

	/* Private. */
	struct table threads;
	uint64_t surveys;
	uint64_t crowded_surveys;
};

/* Finds new threads and gives them counters. With at_exec, those wait for the thread's exec. */
void thread_counters_survey(struct thread_counters *counters, uint64_t now_ns, bool at_exec);

/* Puts what each thread has counted, and lets go of those that the last survey did not find. */
void thread_counters_put(struct thread_counters *counters, uint64_t now_ns);

/* Makes the next spans start now, and if asked, drops what was counted before. */
void thread_counters_restart(struct thread_counters *counters, uint64_t now_ns, bool discard);

void thread_counters_close(struct thread_counters *counters);
