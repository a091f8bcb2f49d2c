/*
 * Reading counters with each sample would charge a millisecond's events to whichever function was
 * running at its end. So each event takes samples of its own, which hold only an address, and a
 * function's count is the sum of their periods.
 *
 * The events go in small groups, each with its own cycles, and one group is on at a time. That
 * leaves counters for those who count, and whatever multiplexing does to a group, it does to both
 * sides of the ratio.
 */
#include "collect/sampler/figures.h"

#include <errno.h>
#include <sys/param.h>

#include "base/clock.h"
#include "collect/sampler/ordinary.h"
#include "collect/sampler/sampler.h"

#define LOWEST_HZ 11
#define MANY_COUNTERS 8
/* Groups x CPUs: each takes descriptors, and is copied for every new thread. */
#define MOST_GROUPS_IN_ALL 512
/* A turn takes a call for every thread on every CPU. It may take 1 part in so many of our time. */
#define TURN_COST_RATIO 100

static size_t events_beside_cycles(const struct catalog *catalog)
{
	const struct cpu_model *model = catalog_model(catalog);

	return model && model->counters >= MANY_COUNTERS ? 3 : 2;
}

static void add_level(struct catalog *catalog, const char *only, size_t room, event_names *events)
{
	size_t before = events->count;
	const struct metric *metric;

	for (size_t i = 0; (metric = catalog_metric_at(catalog, i)); i++)
		if (only ? strcmp(metric->name, only) == 0 : metric->level == 1)
			ordinary_events(catalog, metric, events);
	if (events->count > room)
		events->count = before;
}

static void plan_groups(struct figure_sampler *figures, struct sides *sides)
{
	struct catalog *catalog = sides->collection->catalog;
	int level = sides->collection->options.topdown_level;
	size_t each = events_beside_cycles(catalog), placed = 0;
	size_t cpus = CPU_COUNT(&sides->collection->target->cpus);
	size_t room = each * MIN(FIGURE_GROUPS, MOST_GROUPS_IN_ALL / cpus);
	struct event_instance cycles, instance;
	event_names events = { 0 };

	if (!side_resolve(&cycles, catalog, "cycles"))
		return;
	*array_push(&events) = "instructions";
	if (level != 0)
		add_level(catalog, NULL, room, &events);
	if (level != 0 && level != 1)
		add_level(catalog, "memory_bound", room, &events);
	array_each(name, &events) {
		if (!side_resolve(&instance, catalog, *name))
			continue;
		if (placed++ % each == 0)
			side_add(sides, &figures->groups[figures->count++], &cycles, "cycles",
				 SAMPLED_FOR_FIGURES);
		side_add(sides, &figures->groups[figures->count - 1], &instance, *name,
			 SAMPLED_FOR_FIGURES);
	}
	array_free(&events);
}

static int open_groups(struct figure_sampler *figures, struct sides *sides, struct error *why)
{
	unsigned hz = plan_leaves_per_s(sides->plan, sides->hz, plan_may_poll(sides->collection)) /
		      figures->groups[0].extra.count;

	if (hz < LOWEST_HZ) {
		error_set(why, ERANGE, "enough samples would take too much from the program here");
		error_remedy(why, "allow more with a higher -F");
		return -ERANGE;
	}
	for (size_t i = 0; i < figures->count; i++) {
		int result = side_open(sides, &figures->groups[i], MIN(hz, sides->hz), i == 0, why);

		if (result < 0 && i == 0)
			return result;
		if (result < 0)
			figures->count = i;
	}
	return 0;
}

void figure_sampler_open(struct figure_sampler *figures, struct sides *sides)
{
	struct error why;

	figure_sampler_close(figures);
	plan_groups(figures, sides);
	if (figures->count && open_groups(figures, sides, &why) < 0) {
		source_unavailable(sides->collection, WHAT_FIGURES, 0, &why);
		figure_sampler_close(figures);
	}
}

void figure_sampler_tick(struct figure_sampler *figures, uint64_t now_ns)
{
	if (figures->count < 2 || now_ns < figures->next_turn_ns)
		return;

	uint64_t start_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID);

	perf_extra_enable(&figures->groups[figures->turn].extra, false);
	figures->turn = (figures->turn + 1) % figures->count;
	perf_extra_enable(&figures->groups[figures->turn].extra, true);
	figures->next_turn_ns =
		now_ns + TURN_COST_RATIO * (clock_read_ns(CLOCK_THREAD_CPUTIME_ID) - start_ns);
}

void figure_sampler_close(struct figure_sampler *figures)
{
	for (size_t i = 0; i < FIGURE_GROUPS; i++)
		perf_extra_close(&figures->groups[i].extra);
	*figures = (struct figure_sampler){ 0 };
}
