/*
 * Shows with one call that none of thousands of sleeping threads has run. A process's clock is the
 * sum of its threads' times, to the nanosecond. What it holds beyond the times that have been read
 * belongs to threads that have ended, or to sleepers that have run unseen, or has accrued since the
 * reading. Only the first part stays when every thread is read again.
 */
#pragma once

#include "collect/proc.h"

/* Unless stillness holds, the caller reads each thread within so many calls. */
#define STILLNESS_ROUND_TICKS 10

/* Zeroed, it knows nothing. */
struct stillness {
	unsigned ticks;
	uint64_t least_ns, earlier_least_ns; /* beyond what is known, in this round and the last */
	bool is_settled;		     /* the last two rounds agreed */
};

/* known_ns is the sum of the latest readings of all the threads of these processes. */
bool stillness_holds(struct stillness *stillness, const pid_list *processes, uint64_t known_ns);
