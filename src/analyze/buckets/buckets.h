/* The selection cut into buckets of time, for the web page. Made only if the selection asks. */
#pragma once

#include "analyze/analysis.h"
#include "analyze/buckets/samples.h"
#include "analyze/buckets/track.h"
#include "recording/reader.h"

/* A report has at most 100 intervals, and one with buckets this many times that. */
#define BUCKETS_PER_INTERVAL 5

struct buckets {
	struct tracks tracks;
	struct bucketed_samples samples;
	struct table event_samples; /* private */
};

/* Turns one subject into tracks. buckets.c lists them. */
struct tracker {
	/* Optional, for what the report keeps no series of. Given events, with their interval. */
	void (*take)(struct tracks *tracks, struct report *report, const struct record *record,
		     uint64_t start_ns);
	/* The report is finished, and each interval of its series is a bucket. */
	void (*finish)(struct tracks *tracks, const struct report *report);
};

extern const struct analysis buckets_analysis;

/* Once the range and the timeline are known. */
void buckets_begin(struct report *report);

void buckets_add_total(struct report *report, const struct stack_total *total);

/* Of an event that was sampled beside the main one; NULL if it has no samples. */
struct bucketed_samples *buckets_of_event(const struct buckets *buckets, uint64_t id);
