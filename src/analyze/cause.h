/* Gives a slow interval of a thread's time, such as a slow call, its cause. */
#pragma once

#include <stdbool.h>

#include "base/array.h"
#include "base/table.h"
#include "recording/record.h"

enum cause {
	CAUSE_UNEXPLAINED,
	CAUSE_TIMER,
	CAUSE_IRQ,
	CAUSE_IPI,
	CAUSE_SOFTIRQ,
	CAUSE_NMI,
	CAUSE_SMI,
	CAUSE_INTERRUPT, /* of a kind that could not be seen */
	CAUSE_PREEMPTED,
	CAUSE_THROTTLED,
	CAUSE_BLOCKED,
	CAUSE_PAGE_FAULT,
	CAUSE_SYSCALL,
	CAUSE_SIGNAL,
	CAUSE_COLD,
	CAUSE_FREQUENCY,
	CAUSE_CALLEE,
	CAUSE_PLATFORM,
	CAUSE_COUNT
};

/* As the JSON report spells it: "page-fault". */
const char *cause_name(enum cause cause);

/* Something that happened inside an interval. */
struct cause_event {
	enum cause cause;
	const char *culprit; /* may be empty, as may the detail */
	const char *detail;
	uint64_t start_ns; /* on the recording's clock */
	uint64_t span_ns;
	uint64_t own_ns; /* without the events nested in it */
	uint64_t count;	 /* above 1 for the sum of events too many to keep singly */
	/* For attribution: see struct kernel_event_record. */
	uint64_t flags;
	uint64_t occurrences;
	uint64_t usual_ns;
};

/* What the kernel did in a recording's slow intervals. A zeroed one is empty. */
struct kernel_events {
	bool virtual_machine; /* the caller's to set: entering the kernel costs far more in one */
	uint64_t from_ns;     /* likewise: events that ended before this are not added */
	uint64_t lost;	      /* events that found a ring full */
	bool traced;	      /* by tracepoints, as root */

	struct table views;	/* by id */
	struct table intervals; /* to a view */
	struct arena strings;
};

/* Takes RECORD_KERNEL_VIEW and RECORD_KERNEL_EVENT in any order, and ignores the rest. */
void kernel_events_add(struct kernel_events *events, const struct record *record);
void kernel_events_free(struct kernel_events *events);

/* How a function behaves when it is not slow. All but duration_ns may be left zero. */
struct usual {
	double duration_ns;
	/* The totals of the calls_record fields of the same names. */
	uint64_t ticks_per_s;
	struct counts calls_by_gap;
	struct counts slow_by_gap;
	struct counts usual_ticks_by_gap;
	const char *counter_names; /* one to a line */
	uint64_t counted_calls;
	struct counts counters;
};

struct slow_interval {
	uint64_t tid;
	uint64_t end_ns; /* exactly the time and span of its record */
	uint64_t span_ns;
	const struct slow_call_record *call; /* NULL if it is not a call */
};

/* Its pointers are never NULL strings, and last as long as the kernel_events. */
struct attribution {
	enum cause cause;
	bool observed; /* or else inferred */
	const char
		*culprit;   /* the same from call to call, to group by: "getrandom"; may be empty */
	const char *detail; /* the culprit and the particulars, or why there is no cause */
	bool culprit_is_guess;
	bool was_watched; /* no switch of task or fault can have been missed */

	const struct cause_event *events; /* in order of their start */
	size_t event_count;
	uint64_t handler_ns;	/* in all the events, time off the CPU included */
	uint64_t entry_exit_ns; /* an estimate of what entering and leaving the kernel added */
};

/* Call it once every record has been added. */
struct attribution cause_attribute(struct kernel_events *events,
				   const struct slow_interval *interval, const struct usual *usual);
