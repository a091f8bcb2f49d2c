/* How much of the time the kernel has kept each event from sampling. A zeroed one has seen none. */
#pragma once

#include <linux/perf_event.h>

#include "base/table.h"
#include "collect/source.h"

struct rate_limit {
	uint64_t sampled_ns; /* the owner adds what each of the main event's samples stands for */

	/* Private. */
	struct table stopped_ns; /* since when, by the kernel's id */
	struct table events;	 /* by name */
};

/* Takes PERF_RECORD_THROTTLE or _UNTHROTTLE. The name must last, and is "" for the main event. */
void rate_limit_take(struct rate_limit *limit, const struct perf_event_header *record,
		     const char *name);

/* The share of its samples that the event has missed, rounded down to what is worth telling. */
unsigned rate_limit_missed_pct(const struct rate_limit *limit, const char *name);

/* Records as unavailable whatever has changed since the last call. */
void rate_limit_report(struct rate_limit *limit, struct collection *collection);

void rate_limit_free(struct rate_limit *limit);
