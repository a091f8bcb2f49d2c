/*
 * An event that uses up one tick's share of kernel.perf_event_max_sample_rate is stopped until the
 * next tick. Only a tick starts the count afresh, so on a CPU that runs without them, as a poller's
 * may, this happens at any rate, for a moment in every few hundred samples. What matters is thus
 * how long the event stood still, and not that it did.
 */
#include "collect/sampler/rate_limit.h"

#include <errno.h>
#include <stdio.h>
#include <sys/param.h>

#include "base/clock.h"
#include "collect/perf/decode.h"
#include "collect/perf/event.h"
#include "collect/pmu/spec.h"
#include "recording/unavailable.h"

#define STEP_PCT 5

struct throttled {
	const char *name;
	uint64_t stopped_ns;
	unsigned told_pct;
};

static uint64_t tick_ns(void)
{
	struct timespec tick = { 0 };

	clock_getres(CLOCK_MONOTONIC_COARSE, &tick);
	return tick.tv_nsec;
}

void rate_limit_take(struct rate_limit *limit, const struct perf_event_header *record,
		     const char *name)
{
	const struct perf_origin *origin = perf_origin(record);
	uint64_t *since_ns = table_get(&limit->stopped_ns, &origin->event_id,
				       sizeof(origin->event_id), sizeof(*since_ns));

	if (record->type == PERF_RECORD_THROTTLE) {
		*since_ns = origin->time_ns;
		return;
	}

	struct throttled *event = table_get(&limit->events, name, strlen(name) + 1, sizeof(*event));

	event->name = name;
	/* A thread that has left its CPU is let go only when it comes back. */
	if (*since_ns)
		event->stopped_ns += MIN(origin->time_ns - *since_ns, tick_ns());
	table_remove(&limit->stopped_ns, since_ns);
}

static uint64_t stopped_ns(const struct rate_limit *limit, const char *name)
{
	const struct throttled *event = table_find(&limit->events, name, strlen(name) + 1);

	return event ? event->stopped_ns : 0;
}

unsigned rate_limit_missed_pct(const struct rate_limit *limit, const char *name)
{
	uint64_t running_ns = limit->sampled_ns + stopped_ns(limit, "");
	uint64_t pct = running_ns ? stopped_ns(limit, name) * 100.0 / running_ns : 0;

	return MIN(pct - pct % STEP_PCT, 100 - STEP_PCT);
}

static void tell(const struct throttled *event, struct collection *collection)
{
	char what[2 * EVENT_NAME_BYTES];
	unsigned highest = perf_highest_rate();
	struct error why;

	snprintf(what, sizeof(what), WHAT_SOME_SAMPLES "%s%s", *event->name ? " of " : "",
		 event->name);
	error_set(&why, ERANGE,
		  "the kernel throttled sampling for about %u%% of the time, so shares may be off "
		  "(kernel.perf_event_max_sample_rate is %u)",
		  event->told_pct, highest);
	error_remedy(&why, "%s, or raise that limit with sysctl",
		     *event->name ? "give the event a longer period or a lower freq"
				  : "lower the rate with -F");
	source_unavailable(collection, what, 0, event->told_pct ? &why : NULL);
}

void rate_limit_report(struct rate_limit *limit, struct collection *collection)
{
	table_each(struct throttled, event, &limit->events) {
		unsigned pct = rate_limit_missed_pct(limit, event->name);

		if (pct == event->told_pct)
			continue;
		event->told_pct = pct;
		tell(event, collection);
	}
}

void rate_limit_free(struct rate_limit *limit)
{
	table_free(&limit->stopped_ns);
	table_free(&limit->events);
}
