#include "analyze/buckets/buckets.h"

#include <sys/param.h>

#include "analyze/report.h"

/* clang-format off */
extern const struct tracker thread_tracker;
extern const struct tracker packet_tracker;
extern const struct tracker call_tracker;
extern const struct tracker platform_tracker;

static const struct tracker *const trackers[] = {
	&thread_tracker,
	&packet_tracker,
	&call_tracker,
	&platform_tracker,
};
/* clang-format on */

void buckets_begin(struct report *report)
{
	uint64_t bucket_ns = report->timeline.interval_ns;
	uint64_t first_ns = report->run.from_ns / bucket_ns * bucket_ns;
	uint64_t span_ns = report->run.from_ns + report->run.duration_ns - first_ns;

	/* A last bucket of under half the length would often have no reading: it joins the one
	 * before. */
	report->buckets = alloc_zeroed(1, sizeof(*report->buckets));
	report->buckets->tracks = (struct tracks){
		.bucket_ns = bucket_ns,
		.first_ns = first_ns,
		.buckets = MAX((span_ns + bucket_ns / 2) / bucket_ns, 1),
	};
}

static void take(struct report *report, const struct record *record)
{
	struct buckets *buckets = report->buckets;

	if (!buckets)
		return;

	uint64_t start_ns = timeline_interval_of(&report->timeline, record);

	if (record->type == RECORD_SAMPLE && report_selected_thread(report, record->sample.tid))
		bucketed_samples_add(&buckets->samples, tracks_bucket(&buckets->tracks, start_ns),
				     &record->sample);
	for (size_t i = 0; i < LENGTH(trackers); i++)
		if (trackers[i]->take)
			trackers[i]->take(&buckets->tracks, report, record, start_ns);
}

static void finish(struct report *report)
{
	if (!report->buckets)
		return;
	bucketed_samples_finish(&report->buckets->samples, &report->profile);
	for (size_t i = 0; i < LENGTH(trackers); i++)
		trackers[i]->finish(&report->buckets->tracks, report);
}

static void release(struct report *report)
{
	if (!report->buckets)
		return;
	tracks_free(&report->buckets->tracks);
	bucketed_samples_free(&report->buckets->samples);
	free(report->buckets);
}

const struct analysis buckets_analysis = { take, finish, release };
