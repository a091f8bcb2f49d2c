/* Timed functions: how long their calls take, and why the slow ones were slow. */
#pragma once

#include "analyze/beat.h"
#include "analyze/cause_totals.h"
#include "analyze/series.h"

typedef ARRAY(uint64_t) count_list;

struct latency {
	uint64_t start_ns; /* in a series */
	uint64_t count;
	uint64_t slow; /* kept whole or not */
	double mean_ns, p50_ns, p90_ns, p99_ns, p999_ns, p9999_ns, max_ns;
};

/* Calls being summed into a latency. */
struct call_sum {
	count_list durations; /* by histogram bucket, in ticks */
	uint64_t total_ticks;
	uint64_t max_ticks;
};

struct outlier {
	uint64_t start_ns; /* on the recording's clock */
	uint64_t duration_ns;
	struct slow_call_record call;
	struct attribution why;
};

/* The calls that followed a gap of from_ns up to twice that. */
struct gap_row {
	double from_ns;
	uint64_t calls;
	uint64_t slow;
	double mean_ns;
};

/* An event's mean count in one call. */
struct counter_row {
	const char *name;
	double usual;
	double slow; /* of slow calls in which the kernel had no part */
};

struct call_beat {
	struct beat beat;
	bool is_tick;
	const struct cause_total *total; /* of the calls on it; NULL if their causes may differ */
};

struct thread_calls {
	uint64_t tid;
	uint64_t count;
};

struct timed_function {
	struct timed_function_record about;
	struct latency latency;
	struct call_sum sum;
	ARRAY(struct latency) series;
	uint64_t threshold_ns; /* the last in force */
	uint64_t outliers_dropped;
	struct table threads; /* of struct thread_calls */

	ARRAY(struct outlier) outliers;	     /* in order of time */
	ARRAY(const struct outlier *) worst; /* the same, longest first */
	cause_totals causes;		     /* commonest first */
	uint64_t lost_ns;
	ARRAY(struct gap_row) gaps;
	double cold_gap_ns; /* that nine in ten cold calls waited at least; NAN if none was cold */
	ARRAY(struct counter_row) counters;
	ARRAY(struct call_beat) beats; /* the tick's comes last */

	/* Private. */
	struct call_sum interval_sum;
	count_list calls_by_gap, slow_by_gap, usual_ticks_by_gap, usual_counters;
	uint64_t counted_calls;
};

struct calls {
	ARRAY(struct timed_function *) functions; /* by time lost, then by calls */
	struct kernel_events kernel;
	struct table by_id;  /* private */
	struct arena memory; /* likewise */
};

void calls_describe(struct calls *calls, const struct timed_function_record *record);
void calls_add(struct calls *calls, const struct record *record, const struct timeline *timeline);
void calls_add_slow(struct calls *calls, const struct record *record);

/* tick_ns is the kernel's, or NAN if unknown. */
void calls_finish(struct calls *calls, const struct timeline *timeline, uint64_t duration_ns,
		  double tick_ns);
void calls_free(struct calls *calls);

static inline double function_ns(const struct timed_function *function, double ticks)
{
	return 1e9 * ratio(ticks, function->about.ticks_per_s);
}

/* NULL if it was not recorded. */
static inline const struct frame *outlier_caller(const struct outlier *outlier)
{
	return outlier->call.caller->frame->id ? outlier->call.caller->frame : NULL;
}

/* As the JSON report spells it; NULL for one that this version does not know. */
const char *call_method_name(uint64_t method);
