/*
 * The kernel's copy runs on past a thread's outermost frame, through its arguments, its own
 * variables and whatever is mapped next. That can be nearly all of it, and moving it to the queue
 * is then most of our work. So the worker tells the drain where each thread's frames end.
 */
#pragma once

#include <sys/types.h>

#include "collect/perf/ring.h"
#include "symbols/unwind.h"

#define TOPS 4096
#define TOP_SAMPLES_TO_TRUST 100

/* Zeroed, it knows none. A thread may push another out. */
struct tops {
	_Atomic uint64_t marks[TOPS];
};

/* What the worker has seen of one thread. */
struct top {
	uint64_t address;
	unsigned samples; /* whole ones in a row that ended there */
	bool has_misled;
};

void tops_learn(struct tops *tops, pid_t tid, struct top *top, const struct stack_copy *stack,
		struct unwind_result unwound);

/* A perf_sample_bytes_fn, whose context is the tops. */
size_t tops_sample_bytes(void *context, const struct perf_ring *ring, uint64_t position);
