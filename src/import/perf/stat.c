/*
 * perf stat's counts. The metrics that it prints beside them can be wrong, and are not read. Only
 * the blocks headed TopdownL1 and TopdownL2 are, since perf hides the counts behind those.
 */
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "base/clock.h"
#include "import/perf/perf.h"
#include "import/perf/stat_groups.h"

#define MISSING_EVENTS_NAMED 4
/* A first interval that ends this much later than the next one lasts has lost those before it. */
#define CUT_TOP_RATIO 1.5
#define LONGEST_RUN_S 1e9

struct placing {
	struct stat_groups groups;
	struct stat_row row; /* what all the rows of the run share */
	struct place whole;  /* for counts that name no place */
	uint64_t clock_ns;   /* where the next interval starts */
};

static bool is_count(struct document *document, const struct line *line, struct stat_line *parsed)
{
	enum stat_line_kind kind = stat_line_parse(parsed, &document->memory, line);

	return kind == STAT_COUNT || kind == STAT_BAD_COUNT;
}

static bool could_be_perfs(struct document *document, const struct line *line)
{
	struct stat_line parsed;

	return is_count(document, line, &parsed) || (parsed.heading && parsed.node);
}

static bool is_surely_perfs(struct document *document, const struct line *line)
{
	struct stat_line parsed;

	if (!is_count(document, line, &parsed))
		return parsed.heading && parsed.node;
	return !*parsed.event || stat_is_surely_event(parsed.event) || strchr(line->text, '#') ||
	       !isnan(parsed.coverage_pct) || !isnan(parsed.where.time_s);
}

static bool recognises(struct document *document)
{
	return document_any(document,
			    document_find(document, STAT_TITLE) ? could_be_perfs : is_surely_perfs);
}

static int compare_places(const struct when_where *one, const struct when_where *other)
{
	return COMPARE(one->place.kind, other->place.kind) ?: COMPARE(one->place.id, other->place.id)
		       ?: strcmp(one->label ?: "", other->label ?: "");
}

static int compare_rows(const void *a, const void *b)
{
	const struct stat_count *first = a, *second = b;
	const struct when_where *one = &first->line.where, *other = &second->line.where;

	return COMPARE(one->time_s, other->time_s) ?: compare_places(one, other) ?: COMPARE(first->order, second->order);
}

/* The mode of its core events, or 0 if any counts in all. Events in another keep a suffix. */
static char mode_of(const struct stat_run *run)
{
	array_each(count, &run->counts)
		if (stat_event_is_core(&count->event) && !count->event.mode)
			return 0;
	array_each(count, &run->counts)
		if (stat_event_is_core(&count->event))
			return count->event.mode;
	return 0;
}

static const struct stat_count *end_of_interval(const struct stat_run *run,
						const struct stat_count *first)
{
	const struct stat_count *end = first;

	while (end < run->counts.items + run->counts.count &&
	       !(end->line.where.time_s > first->line.where.time_s))
		end++;
	return end;
}

/* 0 if nothing tells. */
static double span_s(const struct stat_run *run, const struct stat_count *first,
		     const struct stat_count *end, double told_s)
{
	double time_s = first->line.where.time_s;

	if (first > run->counts.items)
		return time_s - first[-1].line.where.time_s;
	if (isnan(time_s) && run->elapsed_s > 0)
		return run->elapsed_s;
	for (const struct stat_count *count = first; count < end; count++)
		if (strcmp(count->event.name, "duration_time") == 0 && count->line.count > 0)
			return count->line.count / NS_PER_S;
	if (end < run->counts.items + run->counts.count) {
		double next_s = end->line.where.time_s - time_s;

		return run->from_start || time_s < CUT_TOP_RATIO * next_s ? time_s : next_s;
	}
	return run->from_start && !isnan(time_s) ? time_s : told_s;
}

static void put_interval(struct placing *placing, const struct stat_count *first,
			 const struct stat_count *end)
{
	struct stat_row row = placing->row;

	for (row.counts = first; row.counts < end; row.counts += row.count) {
		const struct when_where *where = &row.counts->line.where;

		for (row.count = 1; row.counts + row.count < end; row.count++)
			if (compare_places(&row.counts[row.count].line.where, where) != 0)
				break;
		row.place = where->place.kind == PLACE_ALL ? placing->whole : where->place;
		describe_place(placing->groups.import, where);
		stat_groups_put(&placing->groups, &row);
	}
}

static void put_run(struct placing *placing, struct stat_run *run)
{
	const struct stat_count *first, *end;

	placing->row = (struct stat_row){ .mode = mode_of(run), .of_cpus = run->of_cpus };
	array_sort(&run->counts, compare_rows);
	for (first = run->counts.items; first < run->counts.items + run->counts.count;
	     first = end) {
		end = end_of_interval(run, first);

		double seconds =
			span_s(run, first, end, placing->groups.import->options->interval_s);
		placing->row.span_ns = llround(fmin(seconds, LONGEST_RUN_S) * NS_PER_S);
		placing->row.end_ns = placing->clock_ns += placing->row.span_ns;
		put_interval(placing, first, end);
	}
}

static bool names_one_cpu(const struct stat_run *run, uint64_t *cpu)
{
	const char *number = run->title + strlen("CPU(s) ");
	char *end;

	if (strncmp(run->title, "CPU(s) ", strlen("CPU(s) ")) != 0)
		return false;
	*cpu = strtoull(number, &end, 10);
	return end != number && !*end;
}

static bool counts_cores(const struct stat_run *run)
{
	array_each(count, &run->counts)
		if (stat_event_is_core(&count->event))
			return true;
	return false;
}

/* Runs of different programs, or of one at different times, are told apart by their number. */
static struct place whole_of(struct import *import, const struct stat_run *run, size_t index,
			     size_t runs_of_cores)
{
	uint64_t cpu;
	char name[32];

	if (names_one_cpu(run, &cpu))
		return (struct place){ PLACE_CPU, cpu };
	if (runs_of_cores < 2)
		return (struct place){ PLACE_ALL, 0 };
	snprintf(name, sizeof(name), SETTING_RUN_TITLE "%zu", index + 1);
	import_setting(import, name, *run->title ? run->title : run->document->name);
	return (struct place){ PLACE_RUN, index + 1 };
}

static void put_runs(struct import *import, const stat_run_list *runs)
{
	struct placing placing = { .groups.import = import };
	size_t runs_of_cores = 0;

	array_each(run, runs)
		runs_of_cores += counts_cores(run);
	for (size_t i = 0; i < runs->count; i++) {
		if (!i || runs->items[i].document != runs->items[i - 1].document)
			placing.clock_ns = import->origin_ns;
		placing.whole = whole_of(import, &runs->items[i], i, runs_of_cores);
		put_run(&placing, &runs->items[i]);
	}
	stat_groups_free(&placing.groups);
}

/* The events that are in this state wherever they appear, or NULL. */
static const char *events_never_counted(struct arena *arena, const stat_run_list *runs,
					enum count_state state)
{
	struct table states = { 0 };
	const char *list = NULL;
	size_t named = 0;

	array_each(run, runs)
		array_each(count, &run->counts)
			*(unsigned *)table_get(&states, count->line.event,
					       strlen(count->line.event), sizeof(unsigned)) |=
				1u << count->line.state;
	array_each(run, runs) {
		array_each(count, &run->counts) {
			const char *name = count->line.event;
			unsigned *seen = table_find(&states, name, strlen(name));

			if (*seen == 1u << state && named++ < MISSING_EVENTS_NAMED)
				list = list ? arena_printf(arena, "%s, %s", list, name) : name;
			*seen = 0;
		}
	}
	table_free(&states);
	return named > MISSING_EVENTS_NAMED
		       ? arena_printf(arena, "%s and %zu more", list, named - MISSING_EVENTS_NAMED)
		       : list;
}

static int account_for_missing(struct import *import, const stat_run_list *runs,
			       struct document *document, struct error *err)
{
	static const char to_fit[] = "count fewer events in a group, or free a counter with "
				     "'sysctl kernel.nmi_watchdog=0'";
	static const char to_support[] = "run perf as root, on a machine whose PMU has them";
	const char *unscheduled = events_never_counted(&document->memory, runs, COUNT_NOT_COUNTED);
	const char *unsupported =
		events_never_counted(&document->memory, runs, COUNT_NOT_SUPPORTED);
	const char *why_unscheduled = "perf says '<not counted>': their group was never scheduled, "
				      "as when it does not fit the counters";
	const char *why_unsupported = "perf says '<not supported>'";

	if (unscheduled)
		import_unavailable(import, unscheduled, why_unscheduled, to_fit);
	if (unsupported)
		import_unavailable(import, unsupported, why_unsupported, to_support);
	array_each(run, runs)
		array_each(count, &run->counts)
			if (count->line.state == COUNT_VALID || count->line.state == COUNT_HIDDEN)
				return 0;
	error_set(err, EINVAL, "%s has no count of any event; %s", document->name,
		  unscheduled ? why_unscheduled : why_unsupported);
	error_remedy(err, "%s", unscheduled ? to_fit : to_support);
	return -EINVAL;
}

static int admit_events(struct import *import, const stat_run_list *runs, struct error *err)
{
	static const struct name_limit limit = { 16384, "distinct events" };
	int rc = 0;

	array_each(run, runs)
		array_each(count, &run->counts)
			rc = rc
				     ?: import_admit(import, &limit, count->line.event,
						     run->document, count->line.source, err);
	return rc;
}

static int read_counts(struct import *import, const document_list *documents, struct error *err)
{
	stat_run_list runs = { 0 };
	int rc = 0;

	array_each(document, documents)
		rc = rc ?: stat_runs_read(&runs, *document, err);
	if (rc == 0)
		rc = admit_events(import, &runs, err)
			     ?: account_for_missing(import, &runs, documents->items[0], err);
	if (rc == 0)
		put_runs(import, &runs);
	stat_runs_free(&runs);
	return rc;
}

const struct importer perf_stat_importer = {
	.name = "perf stat",
	.recognises = recognises,
	.read = read_counts,
};
