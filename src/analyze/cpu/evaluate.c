#include "analyze/cpu/evaluate.h"

#include <stdio.h>

#define LONGEST_NAME_BYTES 256

struct evaluation {
	struct scope scope;
	const struct tally *anchor;
	double coverage_pct;
};

static bool is_in_scope(struct scope scope, const struct tally *tally)
{
	const char *core_type = tally->group->core_type;

	return tally->counted_ns > 0 &&
	       (!core_type || !scope.core_type || strcmp(core_type, scope.core_type) == 0);
}

static bool holds(const struct tally *tally, const char *event, size_t *index)
{
	const event_names *events = &tally->group->events;

	for (*index = 0; *index < events->count; ++*index)
		if (strcmp(events->items[*index], event) == 0)
			return true;
	return false;
}

/* Counts of the whole target miss no thread. Beside another group, counts of its own places fit. */
static bool is_better(const struct tally *tally, const struct tally *best, bool want_whole)
{
	if (!best)
		return true;
	if (tally->of_whole != best->of_whole)
		return tally->of_whole == want_whole;
	if (tally->group->flags & COUNTER_GROUP_SCALED)
		return tally->enabled_ns > best->enabled_ns;
	return tally->running_ns > best->running_ns;
}

static const struct tally *find_tally(struct scope scope, const char *event, bool want_whole,
				      size_t *index)
{
	const struct tally *best = NULL;

	table_each(const struct tally, tally, &scope.view->tallies)
		if (is_in_scope(scope, tally) && holds(tally, event, index) &&
		    is_better(tally, best, want_whole))
			best = tally;
	return best && holds(best, event, index) ? best : NULL;
}

const struct tally *scope_tally(struct scope scope, const char *event, size_t *index)
{
	return find_tally(scope, event, true, index);
}

static const struct tally *choose_anchor(struct scope scope, const char *const *events,
					 size_t count)
{
	const struct tally *best = NULL;
	size_t most = 0, index;

	table_each(const struct tally, tally, &scope.view->tallies) {
		size_t held = 0;

		for (size_t i = 0; i < count && is_in_scope(scope, tally); i++)
			held += holds(tally, events[i], &index);
		if (held > most || (held && held == most && is_better(tally, best, true))) {
			best = tally;
			most = held;
		}
	}
	return best;
}

static bool has_event(void *context, const char *event)
{
	const struct evaluation *evaluation = context;
	size_t index;

	return scope_tally(evaluation->scope, event, &index);
}

static double count_of(void *context, const char *event)
{
	struct evaluation *evaluation = context;
	const struct tally *tally = evaluation->anchor;
	size_t index;

	if (!tally || !holds(tally, event, &index))
		tally = find_tally(evaluation->scope, event, !tally || tally->of_whole, &index);
	if (!tally)
		return NAN;
	evaluation->coverage_pct = fmin(evaluation->coverage_pct, tally_coverage_pct(tally));
	return tally_count(tally, index);
}

struct estimate scope_count(struct scope scope, const char *event)
{
	struct evaluation evaluation = { scope, NULL, NAN };
	double count = count_of(&evaluation, event);

	return (struct estimate){ count, evaluation.coverage_pct, NAN };
}

/* Another tool's groups are only guessed, so two totals over the same intervals are better. */
static bool totals_match(struct scope scope, const char *part, const char *whole)
{
	size_t index;
	const struct tally *one = scope_tally(scope, part, &index);
	const struct tally *other = scope_tally(scope, whole, &index);

	return one && other && one->group->flags & COUNTER_GROUP_SCALED &&
	       one->enabled_ns == other->enabled_ns;
}

struct estimate scope_ratio(struct scope scope, const char *part, const char *whole)
{
	struct evaluation evaluation = { scope, NULL, NAN };

	if (!totals_match(scope, part, whole))
		evaluation.anchor = choose_anchor(scope, (const char *[]){ part, whole }, 2);

	double divisor = count_of(&evaluation, whole);
	double value = ratio(count_of(&evaluation, part), divisor);
	return (struct estimate){ value, isnan(value) ? NAN : evaluation.coverage_pct, divisor };
}

struct estimate scope_printed(struct scope scope, const char *name)
{
	const struct table *figures = &scope.view->figures;
	char typed[LONGEST_NAME_BYTES];

	snprintf(typed, sizeof(typed), "%s/%s", scope.core_type ?: "", name);

	const struct printed_figure *figure = table_find(figures, typed, strlen(typed))
						      ?: table_find(figures, name, strlen(name));

	if (!figure)
		return (struct estimate){ NAN, NAN, NAN };
	return (struct estimate){ figure->sum / figure->weight,
				  figure->coverage_sum / figure->weight, figure->weight };
}

/* Top-down's formulas divide by one of these. */
static double weight_of(const struct tally *anchor)
{
	size_t index;

	if (holds(anchor, "slots", &index) || holds(anchor, "cycles", &index))
		return anchor->sums[index];
	return anchor->counted_ns;
}

struct estimate scope_metric(struct scope scope, const struct metric *metric)
{
	struct catalog *catalog = scope.counters->catalog;
	struct evaluation evaluation = { scope, NULL, NAN };
	struct metric_inputs inputs = { scope.counters->facts, has_event, count_of, &evaluation };
	uint64_t span_ns = period_ns(scope.view->period);
	event_names events = { 0 };

	inputs.facts.duration_s = span_ns ? seconds(span_ns) : NAN;
	metric_events(catalog, metric, &inputs, &events);
	evaluation.anchor = choose_anchor(scope, events.items, events.count);
	array_free(&events);

	double value = evaluation.anchor ? metric_value(catalog, metric, &inputs) : NAN;
	return evaluation.anchor && isfinite(value)
		       ? (struct estimate){ value, evaluation.coverage_pct,
					    weight_of(evaluation.anchor) }
		       : scope_printed(scope, metric->name);
}

const char *view_main_core_type(const struct view *view)
{
	const char *core_type = NULL;
	double most = -1;

	table_each(const struct tally, tally, &view->tallies) {
		size_t index;

		if (!tally->group->core_type || !(tally->counted_ns > 0))
			continue;

		/* perf scales each type's count up to the whole time. */
		double cycles = holds(tally, "cycles", &index)
					? tally_count(tally, index) *
						  (tally->group->flags & COUNTER_GROUP_SCALED
							   ? tally_coverage_pct(tally) / 100
							   : 1)
					: 0;
		if (cycles > most) {
			most = cycles;
			core_type = tally->group->core_type;
		}
	}
	table_each(const struct printed_figure, figure, &view->figures)
		core_type = core_type ?: figure->core_type;
	return core_type;
}
