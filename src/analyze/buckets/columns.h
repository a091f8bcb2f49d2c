/* The tracks as a table: a named column for each figure, and a row for each bucket. */
#pragma once

#include "analyze/buckets/buckets.h"
#include "analyze/report.h"

struct column {
	const char *name; /* the track's id, a slash and the figure's key */
	const struct track *track;
	const struct series *series;
	double absent; /* the figure of a bucket without a record: NAN or 0 */
	double share; /* unless 0, it is this quantile of the histogram, and the series bounds it */
};

typedef ARRAY(struct column) column_list;

/* Gives each thread a series of the event that is shown. The report must have buckets. */
void columns_count_event(struct report *report, const struct report_origin *origin);

/*
 * Those that match any of the shell patterns, or all if there are none. A pattern may match the
 * name, the key, or the track's id or label. One that matches nothing is an error.
 */
int columns_choose(column_list *columns, struct report *report, const char *const *patterns,
		   size_t count, struct error *err);

/* NAN if nothing was measured in the bucket. */
double column_figure(const struct column *column, size_t bucket);

/* The bucket's part of the selection, from the start of the run. */
struct period bucket_period(const struct report *report, size_t bucket);
