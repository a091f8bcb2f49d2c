/*
 * Counted events, summed for the whole selection and for each thread, CPU and interval.
 *
 * A group that shares the PMU runs for part of the time, so each reading is scaled up to the time
 * for which it was enabled. A reading in which it never ran is unknown, and the others stand in.
 */
#pragma once

#include "analyze/analysis.h"
#include "analyze/series.h"
#include "base/table.h"
#include "hardware/catalog.h"

struct counted_group {
	uint64_t id;
	const char *pmu;
	const char *core_type; /* its PMU if that is a core's, or NULL */
	uint64_t flags;
	event_names spellings;
	event_names events; /* canonical, by the catalog that was last bound */
};

struct tally {
	const struct counted_group *group;
	bool of_whole; /* it was counted for the whole target at once */
	bool of_tasks; /* so it was enabled only while they ran */
	struct period period;
	double enabled_ns;
	double counted_ns; /* the enabled time of the readings in which it ran */
	double running_ns;
	double sums[];
};

/* The weighted mean of what another tool printed. */
struct printed_figure {
	const char *core_type; /* NULL unless the CPU is hybrid */
	double sum;
	double coverage_sum;
	double weight;
};

struct view {
	struct place_key {
		uint64_t kind;
		uint64_t id; /* for an interval, its start */
	} place;
	struct period period;
	struct table tallies;	/* by group id */
	struct table figures;	/* by name */
	struct table intervals; /* of struct view; a place has them in a report with buckets */
};

struct counters {
	struct catalog *catalog; /* never NULL once finished */
	bool model_guessed;	 /* from the events, so its name and width are not to be shown */
	bool model_disputed;	 /* so no top-down share can be worked out */
	struct metric_facts facts;
	struct view whole;
	struct table places;	/* of struct view */
	struct table intervals; /* likewise */
	struct table groups;
	struct table metrics; /* of struct metric: those that the recording brought along */
};

extern const struct analysis counters_analysis;

/* Names every group's events as this catalog does. Takes it over, and frees the one before. */
void counters_bind(struct counters *counters, struct catalog *catalog);

/* Over the whole selection, for the core type that ran most. NAN if it cannot be worked out. */
double counters_metric(const struct report *report, const char *name);
double counters_total(const struct report *report, const char *event);

static inline double tally_count(const struct tally *tally, size_t index)
{
	return tally->sums[index] * ratio(tally->enabled_ns, tally->counted_ns);
}

static inline double tally_coverage_pct(const struct tally *tally)
{
	return share_pct(tally->running_ns, tally->enabled_ns);
}
