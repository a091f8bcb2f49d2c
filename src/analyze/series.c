#include "analyze/series.h"

#include <sys/param.h>

#include "base/clock.h"

#define SHORTEST_INTERVAL_NS (100 * NS_PER_MS)
#define MAX_INTERVALS 100
/* With this many, a tick of about a round length gets intervals of that length. */
#define LEAST_TICKS 60
#define LONGEST_TICK_NS (3600 * NS_PER_S)

struct timeline timeline_for(uint64_t origin_ns, uint64_t duration_ns, uint64_t tick_ns)
{
	static const unsigned steps[] = { 1, 2, 5 };

	duration_ns = MAX(duration_ns, MIN(tick_ns, LONGEST_TICK_NS) * LEAST_TICKS);
	for (uint64_t decade_ns = SHORTEST_INTERVAL_NS;; decade_ns *= 10)
		for (size_t i = 0; i < LENGTH(steps); i++)
			if (duration_ns / (steps[i] * decade_ns) < MAX_INTERVALS)
				return (struct timeline){ origin_ns, steps[i] * decade_ns };
}

uint64_t timeline_interval_of(const struct timeline *timeline, const struct record *record)
{
	uint64_t middle_ns = MAX(record->time_ns - record->span_ns / 2, timeline->origin_ns);

	return (middle_ns - timeline->origin_ns) / timeline->interval_ns * timeline->interval_ns;
}

void period_cover(struct period *period, uint64_t from_ns, uint64_t to_ns)
{
	if (!to_ns)
		return;
	period->from_ns = period->to_ns ? MIN(period->from_ns, from_ns) : from_ns;
	period->to_ns = MAX(period->to_ns, to_ns);
}
