/*
 * Figures from the counts of one view. An event may be in several groups, which ran at different
 * moments, so each figure takes its counts from the one group that has the most of them.
 */
#pragma once

#include "analyze/cpu/counters.h"

/* Core types are never mixed: a thread's time on one is missing from the other. */
struct scope {
	const struct counters *counters;
	const struct view *view;
	const char *core_type; /* NULL if the view has no core's counts */
};

struct estimate {
	double value;	     /* NAN if it cannot be worked out */
	double coverage_pct; /* the least of the counts behind it */
	double weight;	     /* what it was divided by, and so its share in a mean of several */
};

/* The one with the most cycles, or NULL. */
const char *view_main_core_type(const struct view *view);

/* NULL if no group in the scope counted the event. Sets *index to its place in the group. */
const struct tally *scope_tally(struct scope scope, const char *event, size_t *index);

struct estimate scope_count(struct scope scope, const char *event);
struct estimate scope_ratio(struct scope scope, const char *part, const char *whole);

/* From counts where there are any, and otherwise as another tool printed it. */
struct estimate scope_metric(struct scope scope, const struct metric *metric);
struct estimate scope_printed(struct scope scope, const char *name);
