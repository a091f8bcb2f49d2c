/* Load, capacity and cost, which DPDK's threads and queues and NAPI's CPUs give in one form. */
#include "present/json_parts.h"

void json_put_bounds(json_t *object, const char *key, struct bounds bounds)
{
	if (isnan(bounds.best))
		return;

	json_t *range = put_object(object, key);

	put_figure(range, "low", bounds.low);
	put_figure(range, "best", bounds.best);
	put_figure(range, "high", bounds.high);
}

static void put_load(json_t *object, const struct headroom *headroom)
{
	json_put_bounds(object, "load_pct", headroom->load_pct);
	json_put_bounds(object, "capacity_pps", headroom->capacity_pps);
}

void json_put_headroom(json_t *object, const struct headroom *headroom)
{
	put_load(object, headroom);
	json_put_bounds(object, "packet_cost_ns", headroom->packet_ns);
	json_put_bounds(object, "burst_cost_ns", headroom->burst_ns);
	put_text(object, "load_declined", headroom->declined);
}

void json_put_headroom_series(json_t *object, const headroom_series *series)
{
	json_t *intervals = json_object_get(object, "intervals");

	for (size_t i = 0; i < series->count; i++)
		put_load(json_array_get(intervals, i), &series->items[i]);
}

void json_put_move_loads(json_t *object, const struct move_loads *loads)
{
	put_figure(object, "from_load_pct", loads->from_pct);
	put_figure(object, "to_load_pct", loads->to_pct);
}
