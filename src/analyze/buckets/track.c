#include "analyze/buckets/track.h"

#include <stdarg.h>
#include <stdio.h>
#include <sys/param.h>

struct track *track_get(struct tracks *tracks, const char *id, ...)
{
	va_list arguments;

	va_start(arguments, id);
	char *text = alloc_vprintf(id, arguments);
	va_end(arguments);

	struct track *track = table_get(&tracks->by_id, text, strlen(text), sizeof(*track));
	if (!track->id)
		*track =
			(struct track){ .id = arena_string(&tracks->strings, text), .all = tracks };
	free(text);
	return track;
}

void track_show(struct tracks *tracks, struct track *track, enum track_group group,
		const char *label, ...)
{
	va_list arguments;

	if (track->label)
		return;
	va_start(arguments, label);
	char *text = alloc_vprintf(label, arguments);
	va_end(arguments);

	track->label = arena_string(&tracks->strings, text);
	track->group = group;
	*array_push(&tracks->shown) = track;
	free(text);
}

size_t tracks_bucket(const struct tracks *tracks, uint64_t start_ns)
{
	uint64_t index = (MAX(start_ns, tracks->first_ns) - tracks->first_ns) / tracks->bucket_ns;

	return MIN(index, tracks->buckets - 1);
}

static struct series *series_of(struct track *track, const struct measure *measure)
{
	array_each(series, &track->series)
		if (series->measure == measure)
			return series;

	struct series *series = array_push(&track->series);
	series->measure = measure;
	(void)array_extend(&series->buckets, track->all->buckets);
	return series;
}

struct bucket *track_add(struct track *track, const struct measure *measure, uint64_t start_ns,
			 double part, double whole)
{
	if (!isfinite(part) || !isfinite(whole))
		return NULL;

	struct bucket *bucket =
		&series_of(track, measure)->buckets.items[tracks_bucket(track->all, start_ns)];

	if (bucket->measured && measure->sum == SUM_MOST)
		bucket->part = fmax(bucket->part, part);
	else if (bucket->measured && measure->sum == SUM_LEAST)
		bucket->part = fmin(bucket->part, part);
	else
		bucket->part += part;
	bucket->whole += whole;
	bucket->measured = true;
	return bucket;
}

void track_add_rate(struct track *track, const struct measure *measure, uint64_t start_ns,
		    double count, struct period period)
{
	struct bucket *bucket = track_add(track, measure, start_ns, count, period_ns(period));

	if (!bucket)
		return;

	struct series *series = series_of(track, measure);
	double pause_ns = series->counted_to_ns
				  ? (double)(int64_t)(period.from_ns - series->counted_to_ns)
				  : 0;

	/* The last bucket may take two intervals, and a pause between those is inside it. */
	*(bucket->whole > (double)period_ns(period) ? &bucket->whole : &bucket->pause) += pause_ns;
	series->counted_to_ns = period.to_ns;
}

double measure_scale(const struct measure *measure)
{
	if (measure->sum == SUM_RATE)
		return 1e9;
	return measure->sum == SUM_PERCENT || measure->sum == SUM_FIT ? 100 : 1;
}

void track_add_mean(struct track *track, const struct measure *measure, uint64_t start_ns,
		    double figure, double weight)
{
	track_add(track, measure, start_ns, figure * weight / measure_scale(measure), weight);
}

void track_add_bins(struct track *track, const char *key, uint64_t start_ns, struct counts bins)
{
	bin_counts *sum =
		array_slot(&track->histogram.buckets, tracks_bucket(track->all, start_ns));

	track->histogram.key = key;
	for (size_t i = 0; i < bins.count; i++)
		if (bins.items[i])
			*array_slot(sum, i) += bins.items[i];
}

void tracks_free(struct tracks *tracks)
{
	table_each(struct track, track, &tracks->by_id) {
		array_each(series, &track->series)
			array_free(&series->buckets);
		array_each(bins, &track->histogram.buckets)
			array_free(bins);
		array_free(&track->series);
		array_free(&track->histogram.buckets);
	}
	array_free(&tracks->shown);
	array_free(&tracks->late_ticks);
	table_free(&tracks->by_id);
	arena_free(&tracks->strings);
}
