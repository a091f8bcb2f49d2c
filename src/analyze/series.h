/* Figures over time. The selected range is cut into at most 100 intervals of a round length. */
#pragma once

#include <stdint.h>

#include "base/array.h"
#include "base/units.h"
#include "recording/record.h"

struct timeline {
	uint64_t origin_ns; /* the start of the run; times are shown from here */
	uint64_t interval_ns;
};

/* No interval is much shorter than a tick. */
struct timeline timeline_for(uint64_t origin_ns, uint64_t duration_ns, uint64_t tick_ns);

static inline double timeline_seconds(const struct timeline *timeline, uint64_t time_ns)
{
	return time_ns > timeline->origin_ns ? seconds(time_ns - timeline->origin_ns) : 0;
}

/* When the interval that holds the record starts, from the origin. */
uint64_t timeline_interval_of(const struct timeline *timeline, const struct record *record);

/*
 * The item of an array for the record's interval, added if it is new. Items have a start_ns, and
 * one series' records come in order.
 */
#define series_at(series, timeline, record)                                                     \
	({                                                                                      \
		uint64_t start_ = timeline_interval_of(timeline, record);                       \
		if (!(series)->count || (series)->items[(series)->count - 1].start_ns < start_) \
			array_push(series)->start_ns = start_;                                  \
		&(series)->items[(series)->count - 1];                                          \
	})

/* From the start of the first record added to the end of the last. Zeroed, it is empty. */
struct period {
	uint64_t from_ns;
	uint64_t to_ns;
};

void period_cover(struct period *period, uint64_t from_ns, uint64_t to_ns);

static inline void period_add(struct period *period, const struct record *record)
{
	period_cover(period, record->time_ns - record->span_ns, record->time_ns);
}

static inline uint64_t period_ns(struct period period)
{
	return period.to_ns - period.from_ns;
}
