/*
 * The page's tracks, as a column of numbers for each part of a figure. They are many, and jansson
 * allocates each value, so a column is a string that holds the items of a JSON list.
 */
#include <stddef.h>
#include <sys/param.h>

#include "base/histogram.h"
#include "present/page/parts.h"

#define LARGEST_EXACT_NUMBER 0x1p53
#define NUMBER_BYTES 32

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

static void add_text(byte_buffer *column, const char *text)
{
	wire_put_bytes(column, text, strlen(text));
}

static void begin_item(byte_buffer *column)
{
	if (column->count && column->items[column->count - 1] != '[')
		*array_push(column) = ',';
}

static void add_number(byte_buffer *column, double number)
{
	char text[NUMBER_BYTES], *end = text + sizeof(text), *first = end;

	begin_item(column);
	if (!isfinite(number)) {
		add_text(column, "null");
	} else if (number < 0 || number >= LARGEST_EXACT_NUMBER || number != floor(number)) {
		snprintf(text, sizeof(text), "%.*g", SIGNIFICANT_DIGITS, number);
		add_text(column, text);
	} else {
		for (uint64_t rest = (uint64_t)number; rest || first == end; rest /= 10)
			*--first = (char)('0' + rest % 10);
		wire_put_bytes(column, first, end - first);
	}
}

/* Frees it. */
static void put_column(json_t *object, const char *key, byte_buffer *column)
{
	json_object_set_new(object, key,
			    json_stringn_nocheck((const char *)column->items ?: "", column->count));
	array_free(column);
}

static void put_series(json_t *object, const struct series *series)
{
	const struct measure *measure = series->measure;
	bool is_ratio = measure->sum < SUM_TOTAL, has_least = false, has_pause = false;
	byte_buffer part = { 0 }, whole = { 0 }, least = { 0 }, pauses = { 0 };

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
		has_least |= bucket->least_whole > 0;
		has_pause |= bucket->pause != 0;
	}
	array_each(bucket, &series->buckets) {
		add_number(&part, bucket->measured ? bucket->part : NAN);
		if (is_ratio)
			add_number(&whole, bucket->whole);
		if (has_least)
			add_number(&least, bucket->least_whole);
		if (has_pause)
			add_number(&pauses, bucket->pause);
	}
	put_column(object, "part", &part);
	if (is_ratio)
		put_column(object, "whole", &whole);
	if (has_least)
		put_column(object, "least_whole", &least);
	if (has_pause)
		put_column(object, "pause", &pauses);
}

static void put_histogram(json_t *object, const struct track_histogram *histogram)
{
	byte_buffer buckets = { 0 }, edges = { 0 }, middles = { 0 };
	bool timed = histogram->bin_ns != 0;
	size_t bins = 0;

	array_each(counts, &histogram->buckets) {
		begin_item(&buckets);
		add_text(&buckets, "[");
		for (size_t bin = 0; bin < counts->count; bin++) {
			if (!counts->items[bin])
				continue;
			add_number(&buckets, bin);
			add_number(&buckets, counts->items[bin]);
		}
		add_text(&buckets, "]");
		bins = MAX(bins, counts->count);
	}
	for (unsigned bin = 0; bin <= bins; bin++) {
		add_number(&edges, timed ? histogram_floor(bin) * histogram->bin_ns : bin);
		if (bin < bins)
			add_number(&middles,
				   timed ? histogram_middle(bin) * histogram->bin_ns : bin);
	}
	put_text(object, "key", histogram->key);
	put_column(object, "buckets", &buckets);
	put_column(object, "edges", &edges);
	put_column(object, "middles", &middles);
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
