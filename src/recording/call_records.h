/* The records of timed calls. record.h has the rules that they follow. */
#pragma once

#include "recording/counts.h"
#include "recording/stack.h"

enum call_method {
	CALL_PATCHED = 1,
	CALL_REGION = 2, /* marked in the source with whystall.h */
	CALL_UPROBE = 3,
};

/* Description, keyed by id: a function or region whose calls are timed. */
struct timed_function_record {
	uint64_t id; /* unique in the recording, from 1 */
	uint64_t pid;
	const char *name;
	const char *module;
	uint64_t method;
	uint64_t ticks_per_s;	       /* of the clock that its histograms count in */
	uint64_t cost_ps;	       /* what timing adds to each call; 0 if not measured */
	uint64_t floor_ps;	       /* what an empty function would read */
	uint64_t stack_argument_bytes; /* that the hook carries over */
	const char *counters;	       /* the events read around each call, one to a line */
	const char *note;	       /* such as that inlined copies go uncounted */
};

/* Gaps are grouped by powers of two: group g holds those of 2^g ticks up to twice that. */
#define CALL_GAP_GROUPS 40

/* One thread's calls of one function that ended in the span. */
struct calls_record {
	uint64_t function;
	uint64_t tid;
	struct counts durations; /* in ticks, by the buckets of base/histogram.h */
	uint64_t total_ticks;
	uint64_t max_ticks;
	uint64_t threshold_ns;
	uint64_t outliers_dropped; /* over the threshold, but not kept whole */
	/* By the gap since the thread's previous call of it ended. A first call has none. */
	struct counts calls_by_gap;
	struct counts slow_by_gap;	  /* those that were over the threshold */
	struct counts usual_ticks_by_gap; /* the total duration of the others */
	/* The events' totals over counted_calls calls that were not over the threshold. */
	uint64_t counted_calls;
	struct counts counters;
};

enum slow_call_flag {
	SLOW_CALL_HAS_MARKER = 1 << 0,	/* it is known whether it was interrupted */
	SLOW_CALL_INTERRUPTED = 1 << 1, /* by an interrupt or a fault; system calls leave no mark */
	SLOW_CALL_HAS_ARGUMENTS = 1 << 2,
	SLOW_CALL_HAS_COUNTERS = 1 << 3,
	SLOW_CALL_HAS_CPU = 1 << 4,
	SLOW_CALL_CALLEE_IS_SYSCALL = 1 << 5, /* the callee is libc's wrapper of a system call */
};

#define SLOW_CALL_ARGUMENTS 6

/* A call over the threshold. It ended at the record's time, and its span is its duration. */
struct slow_call_record {
	uint64_t function;
	uint64_t tid;
	uint64_t index; /* among the thread's calls of the function, from 0 */
	uint64_t cpu;
	uint64_t gap_ns; /* 0 for a first call */
	uint64_t flags;
	const struct stack *caller;
	struct counts arguments; /* the six integer registers, only on request */
	const char *callee;	 /* the rarely run direct callee that took longest, if any ran */
	uint64_t callee_ns;
	struct counts counters;
};
