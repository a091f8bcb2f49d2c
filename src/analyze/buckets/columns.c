#include "analyze/buckets/columns.h"

#include <errno.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <sys/param.h>

#include "analyze/sampled/events.h"
#include "analyze/sampled/replay.h"
#include "base/histogram.h"
#include "base/near.h"

static const struct {
	const char *key;
	double share;
} quantiles[] = { { "p50_ns", 0.5 }, { "p99_ns", 0.99 }, { "p999_ns", 0.999 } };

struct event_count {
	struct report *report;
	const struct measure *measure;
	struct table tracks; /* of struct track *, by tid */
};

static void count_sample(void *context, const struct replayed_sample *sample)
{
	struct event_count *count = context;
	struct tracks *tracks = &count->report->buckets->tracks;
	uint64_t tid = sample->thread->tid, origin_ns = count->report->timeline.origin_ns;
	struct track **track = table_get(&count->tracks, &tid, sizeof(tid), sizeof(void *));

	if (!*track) {
		*track = track_get(tracks, "threads/%" PRIu64, tid);
		(*track)->tid = tid;
		track_show(tracks, *track, GROUP_THREADS, "%s", sample->thread->name);
	}
	track_add(*track, count->measure, MAX(sample->time_ns, origin_ns) - origin_ns,
		  sample->amount, 0);
}

void columns_count_event(struct report *report, const struct report_origin *origin)
{
	struct measure *measure = arena_alloc(&report->strings, sizeof(*measure));
	struct event_count count = { report, measure, { 0 } };

	*measure = (struct measure){ .key = report_shown_event(report).name, .sum = SUM_TOTAL };
	samples_replay(report, origin, count_sample, &count);
	table_free(&count.tracks);
}

static void add_column(column_list *columns, struct report *report, const char *key,
		       struct column column)
{
	column.name = arena_printf(&report->strings, "%s/%s", column.track->id, key);
	*array_push(columns) = column;
}

/* These are only recorded when they happen. */
static bool counts_events(const struct report *report, const struct track *track, const char *key)
{
	const char *keys[] = { "samples", "count", "slow_calls", report_shown_event(report).name };

	/* A counter that had no turn is unknown. */
	if (strncmp(track->id, "counters/", strlen("counters/")) == 0)
		return false;
	for (size_t i = 0; i < LENGTH(keys); i++)
		if (keys[i] && strcmp(key, keys[i]) == 0)
			return true;
	return false;
}

static void add_track(column_list *columns, struct report *report, const struct track *track)
{
	array_each(series, &track->series) {
		struct column column = {
			.track = track,
			.series = series,
			.absent = counts_events(report, track, series->measure->key) ? 0 : NAN
		};

		add_column(columns, report, series->measure->key, column);
		if (!track->histogram.bin_ns || series->measure->sum != SUM_MOST)
			continue;
		for (size_t i = 0; i < LENGTH(quantiles); i++) {
			column.share = quantiles[i].share;
			add_column(columns, report, quantiles[i].key, column);
		}
	}
}

static const char *key_of(const struct column *column)
{
	return column->name + strlen(column->track->id) + 1;
}

/* A label such as operator[] is no pattern for itself. */
static bool matches(const struct column *column, const char *pattern)
{
	const char *names[] = { column->name, key_of(column), column->track->id,
				column->track->label };

	for (size_t i = 0; i < LENGTH(names); i++)
		if (strcmp(pattern, names[i]) == 0 || fnmatch(pattern, names[i], 0) == 0)
			return true;
	return false;
}

static int check_pattern(const column_list *columns, const char *pattern, struct error *err)
{
	struct near_matches near = { 0 };
	struct table keys = { 0 };

	array_each(column, columns)
		if (matches(column, pattern))
			return 0;
	array_each(column, columns) {
		const char *key = key_of(column);
		bool *seen = table_get(&keys, key, strlen(key), sizeof(*seen));

		if (!*seen)
			near_consider(&near, near_distance(pattern, key), key);
		*seen = true;
	}
	table_free(&keys);
	error_set(err, ENOENT, "no series matches '%s'", pattern);
	near_suggest(&near, err);
	error_remedy(err, "--list-series lists them");
	return -ENOENT;
}

int columns_choose(column_list *columns, struct report *report, const char *const *patterns,
		   size_t count, struct error *err)
{
	size_t kept = 0;
	int rc = 0;

	for (enum track_group group = 0; group < TRACK_GROUPS; group++)
		array_each(track, &report->buckets->tracks.shown)
			if ((*track)->group == group)
				add_track(columns, report, *track);
	for (size_t i = 0; i < count && rc == 0; i++)
		rc = check_pattern(columns, patterns[i], err);
	array_each(column, columns) {
		bool wanted = !count;

		for (size_t i = 0; i < count; i++)
			wanted |= matches(column, patterns[i]);
		if (wanted)
			columns->items[kept++] = *column;
	}
	columns->count = kept;
	return rc;
}

static double quantile_ns(const struct track_histogram *histogram, size_t bucket, double share)
{
	if (bucket >= histogram->buckets.count)
		return NAN;

	const bin_counts *counts = &histogram->buckets.items[bucket];

	return histogram->bin_ns * histogram_quantile(counts->items, counts->count, share);
}

double column_figure(const struct column *column, size_t bucket)
{
	const struct measure *measure = column->series->measure;
	const struct bucket *sums = &column->series->buckets.items[bucket];

	if (!sums->measured)
		return column->absent;
	if (column->share)
		return fmin(sums->part,
			    quantile_ns(&column->track->histogram, bucket, column->share));
	if (measure->sum >= SUM_TOTAL)
		return sums->part;
	return sums->whole > 0
		       ? measure_scale(measure) * sums->part / fmax(sums->whole, sums->least_whole)
		       : NAN;
}

struct period bucket_period(const struct report *report, size_t bucket)
{
	const struct tracks *tracks = &report->buckets->tracks;
	const struct run *run = &report->run;
	uint64_t from_ns = tracks->first_ns + bucket * tracks->bucket_ns;

	return (struct period){ MAX(from_ns, run->from_ns),
				bucket + 1 < tracks->buckets ? from_ns + tracks->bucket_ns
							     : run->from_ns + run->duration_ns };
}
