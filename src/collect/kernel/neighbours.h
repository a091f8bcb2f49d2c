/* Guesses which task took a thread's CPU, where no tracepoint may say. */
#pragma once

#include "collect/kernel/history.h"

/* A zeroed one is ready. */
struct neighbours {
	struct table tasks;
	uint64_t scans;
	uint64_t previous_ns, latest_ns; /* when the last two scans began */
	uint64_t paid_ns;		 /* when time will have made up for what they took */
};

/* Keeps the counts that guesses start from fresh. Call it on each tick. */
void neighbours_refresh(struct neighbours *neighbours);

/* For a recent preemption. NULL if no task fits; the name lasts until the next call. */
const char *neighbours_guess(struct neighbours *neighbours, const struct thread_history *thread,
			     const struct past_event *event);
void neighbours_free(struct neighbours *neighbours);
