#include "analyze/buckets/buckets.h"

#include <sys/param.h>

#include "analyze/report.h"
#include "analyze/sampled/events.h"

/* clang-format off */
extern const struct tracker thread_tracker;
extern const struct tracker packet_tracker;
extern const struct tracker kernel_tracker;
extern const struct tracker call_tracker;
extern const struct tracker core_tracker;
extern const struct tracker platform_tracker;

static const struct tracker *const trackers[] = {
	&thread_tracker,
	&packet_tracker,
	&kernel_tracker,
	&call_tracker,
	&core_tracker,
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

/* NULL if the event was not described. */
static struct bucketed_samples *samples_of_event(struct report *report, uint64_t id)
{
	const struct event_profile *event =
		table_find(&event_profiles_of(report)->by_id, &id, sizeof(id));

	if (!event)
		return NULL;

	struct bucketed_samples *samples =
		table_get(&report->buckets->event_samples, &id, sizeof(id), sizeof(*samples));

	samples->ignores_lines = !event_is_listed(event);
	return samples;
}

static void add_event_sample(struct report *report, size_t bucket,
			     const struct event_sample_record *sample)
{
	struct bucketed_samples *samples = report_selected_thread(report, sample->tid)
						   ? samples_of_event(report, sample->event)
						   : NULL;

	if (samples)
		bucketed_samples_add(samples, bucket,
				     &(struct sample_record){ sample->tid, sample->cpu,
							      .stack = sample->stack,
							      .period = sample->period });
}

void buckets_add_total(struct report *report, const struct stack_total *total)
{
	struct bucketed_samples *samples = NULL;

	if (total->kind == TOTAL_OF_STACK)
		samples = &report->buckets->samples;
	else if (total->kind == TOTAL_OF_EVENT)
		samples = samples_of_event(report, total->who);
	if (samples)
		bucketed_samples_add_total(samples, total->stack,
					   (struct weight){ total->count, total->amount });
}

struct bucketed_samples *buckets_of_event(const struct buckets *buckets, uint64_t id)
{
	return table_find(&buckets->event_samples, &id, sizeof(id));
}

static void note_tick(struct tracks *tracks, const struct timeline *timeline,
		      const struct record *tick, size_t bucket)
{
	uint64_t end_ns = tick->time_ns - MIN(timeline->origin_ns, tick->time_ns);
	size_t first = tracks_bucket(tracks, end_ns - MIN(tick->span_ns, end_ns));
	size_t last = tracks_bucket(tracks, end_ns);

	if (2 * tick->span_ns > 3 * tracks->bucket_ns)
		*array_push(&tracks->late_ticks) = (struct late_tick){ first, last, bucket };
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
	if (record->type == RECORD_PROGRAM_TIME)
		note_tick(&buckets->tracks, &report->timeline, record,
			  tracks_bucket(&buckets->tracks, start_ns));
	if (record->type == RECORD_EVENT_SAMPLE)
		add_event_sample(report, tracks_bucket(&buckets->tracks, start_ns),
				 &record->event_sample);
	for (size_t i = 0; i < LENGTH(trackers); i++)
		if (trackers[i]->take)
			trackers[i]->take(&buckets->tracks, report, record, start_ns);
}

static void finish(struct report *report)
{
	if (!report->buckets)
		return;
	bucketed_samples_finish(&report->buckets->samples, &report->profile);
	if (report->event_profiles)
		table_each(const struct event_profile, event, &report->event_profiles->by_id)
			if (event->profile.root.total.samples)
				bucketed_samples_finish(
					buckets_of_event(report->buckets, event->about.id),
					&event->profile);
	for (size_t i = 0; i < LENGTH(trackers); i++)
		trackers[i]->finish(&report->buckets->tracks, report);
}

static void release(struct report *report)
{
	if (!report->buckets)
		return;
	tracks_free(&report->buckets->tracks);
	bucketed_samples_free(&report->buckets->samples);
	table_each(struct bucketed_samples, samples, &report->buckets->event_samples)
		bucketed_samples_free(samples);
	table_free(&report->buckets->event_samples);
	free(report->buckets);
}

const struct analysis buckets_analysis = { take, finish, release };
