#include "collect/sampler/beside.h"

int beside_init(struct beside *beside, struct collection *collection, const struct plan *plan,
		struct error *err)
{
	sides_init(&beside->sides, collection, plan);
	return requests_parse(&beside->requests, collection, err);
}

/* The rate of an inherited event cannot be changed, so this is also how it is slowed down. */
static void open_all(struct beside *beside, unsigned hz)
{
	struct sides *sides = &beside->sides;

	sides->hz = hz;
	beside->found_dataplane = sides->collection->found_dataplane;
	beside->is_paused = false;
	requests_open(&beside->requests, sides);
	/* Timed calls need the counters, and every further sample would make one of them slow. */
	if (sides->plan->counters && !sides->collection->options.calls.count)
		figure_sampler_open(&beside->figures, sides);
}

void beside_start(struct beside *beside, struct perf_watch *watch, unsigned hz)
{
	struct sides *sides = &beside->sides;

	sides->watch = watch;
	sides->before_exec = sides->collection->target->kind == TARGET_COMMAND;
	open_all(beside, hz);
	sides->before_exec = false;
	if (sides->collection->options.drill)
		beside->drill = drill_new(sides);
}

void beside_tick(struct beside *beside, unsigned hz, uint64_t now_ns)
{
	if (beside->sides.collection->found_dataplane != beside->found_dataplane ||
	    beside->is_paused) {
		open_all(beside, hz);
		if (beside->drill)
			drill_restart(beside->drill);
	}
	figure_sampler_tick(&beside->figures, now_ns);
	if (beside->drill)
		drill_tick(beside->drill, now_ns);
}

void beside_pause(struct beside *beside)
{
	requests_pause(&beside->requests);
	figure_sampler_close(&beside->figures);
	if (beside->drill)
		drill_restart(beside->drill);
	beside->is_paused = true;
}

void beside_stop(struct beside *beside)
{
	requests_close(&beside->requests);
	figure_sampler_close(&beside->figures);
	drill_free(beside->drill);
	beside->drill = NULL;
}

void beside_free(struct beside *beside)
{
	beside_stop(beside);
	sides_free(&beside->sides);
}
