/* A core's load: the rate that it takes, over the most that it could take of the same traffic. */
#pragma once

#include "analyze/load/cost.h"
#include "base/array.h"

/* All NAN if unknown. */
struct bounds {
	double low;
	double best;
	double high;
};

struct headroom {
	const char *declined; /* why the load is not given, or NULL */
	struct bounds load_pct;
	struct bounds capacity_pps; /* these three are unknown if no packet came */
	struct bounds packet_ns;
	struct bounds burst_ns;
};

/* An item for each item of the owner's series of counts. */
typedef ARRAY(struct headroom) headroom_series;

/* What one of the core's queues did in some span of time. */
struct queue_work {
	const struct cost *cost;
	double packets;
	double burst_limit;
	double pace; /* from cost_pace(), or 1 */
};

/* lost_share is the part of the span in which the core was kept from polling. */
struct headroom headroom_of(const struct queue_work *queues, size_t count, double span_ns,
			    double lost_share);

struct headroom headroom_declined(const char *why);

/* For a core that always had packets waiting: the rate that it took is its capacity. */
void headroom_use_up(struct headroom *headroom, double pps);

static inline bool headroom_has_capacity(const struct headroom *headroom)
{
	return headroom->capacity_pps.best > 0;
}
