/*
 * Figures over time, in parts that can be added. A reader sums `part` and `whole` over any buckets
 * and divides, and gets what a report of that range would say.
 */
#pragma once

#include <stdbool.h>

#include "analyze/series.h"
#include "base/table.h"

/* How the buckets of a range become one figure. */
enum measure_sum {
	SUM_RATIO,   /* part / whole */
	SUM_PERCENT, /* 100 times that */
	SUM_RATE,    /* part a second, where whole is nanoseconds */
	SUM_FIT,     /* a percentage that holds for its own bucket only */
	SUM_TOTAL,   /* of part */
	SUM_MOST,
	SUM_LEAST,
};

/* One kind of figure. It is known by its address, so it must outlast the tracks. */
struct measure { /* NOLINT(clang-analyzer-optin.performance.Padding): in the order that reads best
		  */
	const char *key; /* the JSON report's for the same figure */
	enum measure_sum sum;
	const char *unit; /* "%", "ns", or one that takes a prefix: "pps", "b/s", "B/s", "/s", "" */
	const char *row;  /* of the timeline, shared by measures of one unit; NULL for none */
	const char *label; /* in that row's legend */
	const char *term;  /* in the glossary */
	bool is_bad;	   /* drawn as a warning, and not at all while it is zero */
};

struct bucket {
	double part, whole;
	double least_whole; /* the divisor, if its sum is the larger */
	double pause;	    /* adds to the whole, unless this is the first of the range */
	bool measured;
};

struct series {
	const struct measure *measure;
	ARRAY(struct bucket) buckets;
	uint64_t counted_to_ns; /* private */
};

typedef ARRAY(uint64_t) bin_counts;

struct track_histogram {
	const char *key;
	double bin_ns; /* 0 if a bin is its index; else a step of base/histogram.h takes this long
			*/
	ARRAY(bin_counts) buckets;
};

/* In the timeline's order. */
enum track_group {
	GROUP_TRAFFIC,
	GROUP_CALLS,
	GROUP_THREADS,
	GROUP_CPUS,
	GROUP_PIPELINES,
	GROUP_PLATFORM,
	TRACK_GROUPS
};

/* One thing that is followed: a thread, a port, a socket. */
struct track {
	const char *id;	   /* its list in the JSON report, then its keys there: "dpdk.ports/41/0" */
	const char *label; /* NULL until track_show(), without which the page does not get it */
	enum track_group group;
	uint64_t tid; /* if it is a thread */
	ARRAY(struct series) series;
	struct track_histogram histogram; /* if its key is set */
	const struct tracks *all;
};

/* It spans these buckets, and its readings are all in the one. */
struct late_tick {
	size_t first, last, bucket;
};

struct tracks {
	uint64_t bucket_ns;
	uint64_t first_ns; /* where bucket 0 starts, from the start of the run */
	size_t buckets;
	ARRAY(struct late_tick) late_ticks;
	ARRAY(struct track *) shown;
	struct table by_id;
	struct arena strings;
};

/* Finds or adds. */
struct track *track_get(struct tracks *tracks, const char *id, ...)
	__attribute__((format(printf, 2, 3)));

void track_show(struct tracks *tracks, struct track *track, enum track_group group,
		const char *label, ...) __attribute__((format(printf, 4, 5)));

/* The bucket of an interval's start_ns. What lies just outside the selection joins its ends. */
size_t tracks_bucket(const struct tracks *tracks, uint64_t start_ns);

/* Returns the bucket; NULL, having added nothing, if either number is NAN. */
struct bucket *track_add(struct track *track, const struct measure *measure, uint64_t start_ns,
			 double part, double whole);

/* For a rate from the first count to the last, as the report's are. Periods must come in order. */
void track_add_rate(struct track *track, const struct measure *measure, uint64_t start_ns,
		    double count, struct period period);

/* For a figure that is already divided: it counts by its weight, such as the time that it covers.
 */
void track_add_mean(struct track *track, const struct measure *measure, uint64_t start_ns,
		    double figure, double weight);

void track_add_bins(struct track *track, const char *key, uint64_t start_ns, struct counts bins);

/* What part / whole is multiplied by. */
double measure_scale(const struct measure *measure);

void tracks_free(struct tracks *tracks);
