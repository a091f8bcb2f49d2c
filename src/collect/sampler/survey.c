#include "collect/sampler/survey.h"

#include <math.h>
#include <sys/param.h>

#include "base/units.h"
#include "collect/sampler/ordinary.h"
#include "collect/sampler/sides.h"
#include "hardware/topdown.h"

#define EVENTS_BESIDE_CYCLES 2
#define MOST_THREADS 16
#define MOST_CPUS 256
#define ENOUGH_CYCLES 5e6
/* After this many ticks with too few cycles, other threads may be the busy ones. */
#define PATIENCE_TICKS 3
#define SCALE_CYCLES 1e9
#define MATTERS_PCT 10

static bool is_child(const struct metric *metric, const struct metric *parent)
{
	return parent ? metric->parent && strcmp(metric->parent, parent->name) == 0
		      : metric->level == 1;
}

static const struct survey_tally *tally_of(const struct survey *survey, const char *event)
{
	array_each(tally, &survey->tallies)
		if (strcmp(tally->event, event) == 0)
			return tally;
	return NULL;
}

static void list_next_events(struct survey *survey)
{
	struct catalog *catalog = survey->collection->catalog;
	const struct metric *metric;
	event_names events = { 0 };

	for (size_t i = 0; (metric = catalog_metric_at(catalog, i)); i++)
		if (is_child(metric, survey->node))
			ordinary_events(catalog, metric, &events);
	survey->first_open_tally = survey->tallies.count;
	array_each(event, &events)
		if (!tally_of(survey, *event))
			array_push(&survey->tallies)->event = *event;
	array_free(&events);
}

static bool describe(const struct survey *survey, const char *event, struct perf_event_attr *attr)
{
	struct event_instance instance;

	if (!side_resolve(&instance, survey->collection->catalog, event))
		return false;
	*attr = instance.attr;
	attr->exclude_kernel |= !survey->kernel;
	return true;
}

static void open_group(struct survey *survey, size_t first, const perf_places *places)
{
	size_t count = MIN(EVENTS_BESIDE_CYCLES, survey->tallies.count - first);
	struct perf_event_attr attrs[1 + EVENTS_BESIDE_CYCLES];
	bool known = describe(survey, "cycles", &attrs[0]);
	struct error ignored;

	for (size_t i = 0; i < count; i++)
		known &= describe(survey, survey->tallies.items[first + i].event, &attrs[1 + i]);
	array_each(place, places) {
		struct survey_group group = { .first_tally = first };

		if (known && counter_group_open(&group.counters, attrs, 1 + count, place->tid,
						place->cpu, &ignored) == 0)
			*array_push(&survey->groups) = group;
	}
}

static void find_places(const struct target *target, perf_places *places)
{
	pid_list tids = { 0 };

	if (!target_is_program(target)) {
		for (int cpu = 0; cpu < CPU_SETSIZE && places->count < MOST_CPUS; cpu++)
			if (CPU_ISSET(cpu, &target->cpus))
				*array_push(places) =
					(struct perf_place){ .tid = PERF_ANY_THREAD, .cpu = cpu };
		return;
	}
	array_each(pid, &target->processes) {
		proc_threads(*pid, &tids);
		array_each(tid, &tids)
			if (places->count < MOST_THREADS && proc_is_running(*tid))
				*array_push(places) =
					(struct perf_place){ .tid = *tid, .cpu = PERF_ANY_CPU };
	}
	array_free(&tids);
}

static void close_groups(struct survey *survey)
{
	array_each(group, &survey->groups)
		counter_group_close(&group->counters);
	array_free(&survey->groups);
	survey->ticks_waited = 0;
}

/* Returns false if nothing is running. */
static bool open_groups(struct survey *survey)
{
	perf_places places = { 0 };

	close_groups(survey);
	find_places(survey->collection->target, &places);
	for (size_t i = survey->first_open_tally; i < survey->tallies.count;
	     i += EVENTS_BESIDE_CYCLES)
		open_group(survey, i, &places);

	bool found = places.count;

	array_free(&places);
	return found;
}

/* Returns whether every group has now run for long enough. */
static bool read_groups(struct survey *survey)
{
	struct group_reading reading;
	bool enough = true;

	array_each(group, &survey->groups) {
		if (counter_group_read(&group->counters, &reading) < 0)
			continue;
		for (size_t i = 1; i < group->counters.count; i++) {
			struct survey_tally *tally =
				&survey->tallies.items[group->first_tally + i - 1];

			tally->count += (double)reading.values[i];
			tally->cycles += (double)reading.values[0];
		}
	}
	array_each(group, &survey->groups)
		enough &= survey->tallies.items[group->first_tally].cycles >= ENOUGH_CYCLES;
	return enough;
}

static bool has_event(void *context, const char *event)
{
	const struct survey *survey = context;

	return is_ordinary(survey->collection->catalog, event);
}

static double count_of(void *survey, const char *event)
{
	const struct survey_tally *tally = tally_of(survey, event);

	if (strcmp(event, "cycles") == 0)
		return SCALE_CYCLES;
	return tally ? SCALE_CYCLES * ratio(tally->count, tally->cycles) : NAN;
}

static double value_of(void *context, const char *name)
{
	struct survey *survey = context;
	struct catalog *catalog = survey->collection->catalog;
	const struct metric *metric = catalog_metric(catalog, name);
	struct metric_inputs inputs = { ordinary_facts(), has_event, count_of, survey };

	return metric ? metric_value(catalog, metric, &inputs) : NAN;
}

/* Returns whether a child stood out. */
static bool descend(struct survey *survey)
{
	struct catalog *catalog = survey->collection->catalog;
	const struct metric *metric, *heaviest = NULL;
	double most_pct = 0;

	for (size_t i = 0; (metric = catalog_metric_at(catalog, i)); i++) {
		double pct = is_child(metric, survey->node) ? value_of(survey, metric->name) : NAN;

		if (isnan(pct))
			continue;
		if (!topdown_share_is_possible(pct)) {
			survey->doubtful = !survey->node;
			return false;
		}
		if (pct > most_pct &&
		    (metric->threshold ? metric_matters(catalog, metric, value_of, survey)
				       : pct >= MATTERS_PCT)) {
			heaviest = metric;
			most_pct = pct;
		}
	}
	survey->node = heaviest ?: survey->node;
	return heaviest;
}

bool survey_step(struct survey *survey)
{
	if (survey->groups.count) {
		if (!read_groups(survey)) {
			if (++survey->ticks_waited == PATIENCE_TICKS)
				open_groups(survey);
			return false;
		}
		close_groups(survey);
		if (!descend(survey))
			return true;
		survey->first_open_tally = survey->tallies.count;
	}
	/* A level may need no new events, or have none that open. */
	for (;; survey->first_open_tally = survey->tallies.count) {
		if (survey->first_open_tally == survey->tallies.count)
			list_next_events(survey);
		if (!open_groups(survey) || survey->groups.count)
			return false;
		if (!descend(survey))
			return true;
	}
}

void survey_reset(struct survey *survey)
{
	close_groups(survey);
	array_free(&survey->tallies);
	*survey = (struct survey){ .collection = survey->collection, .kernel = survey->kernel };
}
