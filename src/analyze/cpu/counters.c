#include "analyze/cpu/counters.h"

#include "analyze/cpu/evaluate.h"
#include "analyze/cpu/model.h"
#include "analyze/report.h"
#include "hardware/core_types.h"

#define MAX_GROUP_EVENTS 64

static struct counters *counters_of(struct report *report)
{
	if (!report->counters)
		report->counters = arena_alloc(&report->strings, sizeof(*report->counters));
	return report->counters;
}

static bool is_core_pmu(const char *pmu)
{
	return !*pmu || strncmp(pmu, "cpu", strlen("cpu")) == 0 ||
	       strncmp(pmu, "armv", strlen("armv")) == 0;
}

static void take_group(struct report *report, const struct counter_group_record *record)
{
	struct counted_group *group = table_get(&counters_of(report)->groups, &record->id,
						sizeof(record->id), sizeof(*group));

	if (group->pmu)
		return;

	char *names = arena_string(&report->strings, record->events);
	group->id = record->id;
	group->pmu = arena_string(&report->strings, record->pmu);
	group->core_type = is_core_pmu(group->pmu) ? group->pmu : NULL;
	group->flags = record->flags;
	while (names && group->spellings.count < MAX_GROUP_EVENTS)
		*array_push(&group->spellings) = strsep(&names, "\n");
}

static const char *keep_if_any(struct report *report, const char *text)
{
	return *text ? arena_string(&report->strings, text) : NULL;
}

static void take_metric(struct report *report, const struct metric_record *record)
{
	struct metric *metric = table_get(&counters_of(report)->metrics, record->name,
					  strlen(record->name), sizeof(*metric));

	if (metric->name)
		return;
	*metric = (struct metric){
		.name = arena_string(&report->strings, record->name),
		.formula = arena_string(&report->strings, record->formula),
		.parent = keep_if_any(report, record->parent),
		.unit = arena_string(&report->strings, record->unit),
		.threshold = keep_if_any(report, record->threshold),
		.description = arena_string(&report->strings, record->description),
		.level = record->level,
		.loaded = true,
	};
}

static struct view *view_at(struct table *views, uint64_t kind, uint64_t id)
{
	struct place_key place = { kind, id };
	struct view *view = table_get(views, &place, sizeof(place), sizeof(*view));

	view->place = place;
	return view;
}

static void add_values(struct view *view, const struct counted_group *group,
		       const struct record *record)
{
	const struct counter_values_record *reading = &record->counter_values;
	size_t count = group->spellings.count;
	struct tally *tally = table_get(&view->tallies, &group->id, sizeof(group->id),
					sizeof(*tally) + count * sizeof(*tally->sums));
	double scale = group->flags & COUNTER_GROUP_SCALED
			       ? 1
			       : fmax(ratio(reading->enabled_ns, reading->running_ns), 1);

	tally->group = group;
	tally->of_whole = reading->place_kind == PLACE_ALL;
	tally->of_tasks =
		reading->place_kind <= PLACE_THREAD && !(group->flags & COUNTER_GROUP_SCALED);
	period_add(&tally->period, record);
	tally->enabled_ns += (double)reading->enabled_ns;
	if (!reading->running_ns)
		return;
	tally->counted_ns += (double)reading->enabled_ns;
	tally->running_ns += (double)reading->running_ns;
	for (size_t i = 0; i < count; i++)
		tally->sums[i] += (double)counts_at(reading->values, i) * scale;
}

static void add_figure(struct view *view, const struct record *record)
{
	const struct figure_record *printed = &record->figure;
	struct printed_figure *figure =
		table_get(&view->figures, printed->name, strlen(printed->name), sizeof(*figure));
	double weight = (double)(record->span_ns ?: 1);

	figure->core_type = core_type_named(printed->name);
	figure->sum += printed->value * weight;
	figure->coverage_sum += (printed->coverage_pct > 0 ? printed->coverage_pct : NAN) * weight;
	figure->weight += weight;
}

static void add_to_view(struct view *view, const struct counted_group *group,
			const struct record *record)
{
	period_add(&view->period, record);
	if (group)
		add_values(view, group, record);
	else
		add_figure(view, record);
}

static struct view *interval_of(const struct report *report, struct table *views,
				const struct record *record)
{
	return view_at(views, PLACE_ALL, timeline_interval_of(&report->timeline, record));
}

static void add_to_place(struct report *report, struct view *place,
			 const struct counted_group *group, const struct record *record)
{
	add_to_view(place, group, record);
	if (report->buckets && record->span_ns)
		add_to_view(interval_of(report, &place->intervals, record), group, record);
}

/* A group of NULL stands for a printed figure. */
static void add(struct report *report, const struct counted_group *group,
		const struct record *record, struct place_key place)
{
	struct counters *counters = counters_of(report);
	uint64_t cpu_plus_one = group ? record->counter_values.cpu_plus_one : 0;

	/* What was not counted by thread cannot be split among them. */
	if (place.kind == PLACE_THREAD ? !report_selected_thread(report, place.id)
				       : !report->run.all_threads && (!group || group->core_type))
		return;
	add_to_view(&counters->whole, group, record);
	if (record->span_ns)
		add_to_view(interval_of(report, &counters->intervals, record), group, record);
	if (place.kind != PLACE_ALL)
		add_to_place(report, view_at(&counters->places, place.kind, place.id), group,
			     record);
	if (place.kind == PLACE_THREAD && cpu_plus_one)
		add_to_place(report, view_at(&counters->places, PLACE_CPU, cpu_plus_one - 1), group,
			     record);
}

static void take_values(struct report *report, const struct record *record)
{
	const struct counter_values_record *reading = &record->counter_values;
	const struct counted_group *group =
		table_find(&counters_of(report)->groups, &reading->group, sizeof(reading->group));

	if (group)
		add(report, group, record,
		    (struct place_key){ reading->place_kind, reading->place });
}

static void take(struct report *report, const struct record *record)
{
	if (record->type == RECORD_COUNTER_GROUP)
		take_group(report, &record->counter_group);
	else if (record->type == RECORD_METRIC)
		take_metric(report, &record->metric);
	else if (record->type == RECORD_COUNTER_VALUES)
		take_values(report, record);
	else if (record->type == RECORD_FIGURE)
		add(report, NULL, record,
		    (struct place_key){ record->figure.place_kind, record->figure.place });
}

void counters_bind(struct counters *counters, struct catalog *catalog)
{
	catalog_free(counters->catalog);
	counters->catalog = catalog;
	table_each(struct counted_group, group, &counters->groups) {
		group->events.count = 0;
		array_each(spelling, &group->spellings)
			*array_push(&group->events) = catalog_event_name(catalog, *spelling);
	}
}

static void finish(struct report *report)
{
	if (report->counters)
		model_settle(report);
}

static struct scope whole_scope(const struct counters *counters)
{
	return (struct scope){ counters, &counters->whole, view_main_core_type(&counters->whole) };
}

double counters_metric(const struct report *report, const char *name)
{
	const struct counters *counters = report->counters;
	const struct metric *metric = counters ? catalog_metric(counters->catalog, name) : NULL;

	return metric ? scope_metric(whole_scope(counters), metric).value : NAN;
}

double counters_total(const struct report *report, const char *event)
{
	return report->counters ? scope_count(whole_scope(report->counters), event).value : NAN;
}

static void free_views(struct table *views);

static void free_view(struct view *view)
{
	free_views(&view->intervals);
	table_free(&view->tallies);
	table_free(&view->figures);
}

static void free_views(struct table *views)
{
	table_each(struct view, view, views)
		free_view(view);
	table_free(views);
}

static void release(struct report *report)
{
	struct counters *counters = report->counters;

	if (!counters)
		return;
	table_each(struct counted_group, group, &counters->groups) {
		array_free(&group->spellings);
		array_free(&group->events);
	}
	table_free(&counters->groups);
	table_free(&counters->metrics);
	free_view(&counters->whole);
	free_views(&counters->places);
	free_views(&counters->intervals);
	catalog_free(counters->catalog);
}

const struct analysis counters_analysis = { take, finish, release };
