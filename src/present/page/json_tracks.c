/* The page's tracks, as a column of numbers for each part of a figure. */
#include <stddef.h>
#include <sys/param.h>

#include "base/histogram.h"
#include "present/page/parts.h"

static const char *const group_names[TRACK_GROUPS] = {
	[GROUP_TRAFFIC] = "Traffic",	    [GROUP_CALLS] = "Timed calls",
	[GROUP_PLATFORM] = "Platform",	    [GROUP_PIPELINES] = "Rings and pools",
	[GROUP_CPUS] = "CPUs that receive", [GROUP_THREADS] = "Threads",
};

static const char *sum_name(enum measure_sum sum)
{
	if (sum == SUM_MOST || sum == SUM_LEAST)
		return sum == SUM_MOST ? "most" : "least";
	return sum == SUM_TOTAL ? "total" : "ratio";
}

static void put_series(json_t *object, const struct series *series)
{
	const struct measure *measure = series->measure;
	bool is_ratio = measure->sum < SUM_TOTAL, has_least = false, has_pause = false;
	json_t *least = put_array(object, "least_whole"), *pauses = put_array(object, "pause");
	json_t *part = put_array(object, "part");
	json_t *whole = is_ratio ? put_array(object, "whole") : NULL;

	put_text(object, "key", measure->key);
	put_text(object, "sum", sum_name(measure->sum));
	put_figure(object, "scale", measure_scale(measure));
	put_text(object, "unit", measure->unit);
	put_text(object, "row", measure->row);
	put_text(object, "label", measure->label);
	put_text(object, "term", measure->term);
	put_flag(object, "is_bad", measure->is_bad);
	put_flag(object, "is_fit", measure->sum == SUM_FIT);
	array_each(bucket, &series->buckets) {
		push_number(part, bucket->measured ? bucket->part : NAN);
		if (whole)
			push_number(whole, bucket->whole);
		push_number(least, bucket->least_whole);
		push_number(pauses, bucket->pause);
		has_least |= bucket->least_whole > 0;
		has_pause |= bucket->pause != 0;
	}
	if (!has_least)
		json_object_del(object, "least_whole");
	if (!has_pause)
		json_object_del(object, "pause");
}

static void put_histogram(json_t *object, const struct track_histogram *histogram)
{
	json_t *buckets = put_array(object, "buckets");
	size_t bins = 0;

	put_text(object, "key", histogram->key);
	array_each(counts, &histogram->buckets) {
		json_t *pairs = alloc_check(json_array());

		json_array_append_new(buckets, pairs);
		for (size_t bin = 0; bin < counts->count; bin++) {
			if (!counts->items[bin])
				continue;
			push_number(pairs, bin);
			push_number(pairs, counts->items[bin]);
		}
		bins = MAX(bins, counts->count);
	}

	json_t *edges = put_array(object, "edges"), *middles = put_array(object, "middles");
	for (unsigned bin = 0; bin <= bins; bin++) {
		bool timed = histogram->bin_ns != 0;

		push_number(edges, timed ? histogram_floor(bin) * histogram->bin_ns : bin);
		if (bin < bins)
			push_number(middles,
				    timed ? histogram_middle(bin) * histogram->bin_ns : bin);
	}
}

static void put_track(json_t *object, const struct track *track)
{
	json_t *list = put_array(object, "series");

	put_text(object, "id", track->id);
	put_text(object, "label", track->label);
	put_text(object, "group", group_names[track->group]);
	if (track->tid)
		put_count(object, "tid", track->tid);
	array_each(series, &track->series)
		put_series(push_object(list), series);
	if (track->histogram.key)
		put_histogram(put_object(object, "histogram"), &track->histogram);
}

void page_put_tracks(json_t *root, const struct tracks *tracks)
{
	json_t *buckets = put_object(root, "buckets"), *list = put_array(root, "tracks");

	put_count(buckets, "count", tracks->buckets);
	put_count(buckets, "first_ns", tracks->first_ns);
	put_count(buckets, "bucket_ns", tracks->bucket_ns);

	json_t *late = put_array(buckets, "late_ticks");
	array_each(tick, &tracks->late_ticks) {
		json_t *item = push_object(late);

		put_count(item, "first", tick->first);
		put_count(item, "last", tick->last);
		put_count(item, "bucket", tick->bucket);
	}
	for (enum track_group group = 0; group < TRACK_GROUPS; group++)
		array_each(track, &tracks->shown)
			if ((*track)->group == group)
				put_track(push_object(list), *track);
}
