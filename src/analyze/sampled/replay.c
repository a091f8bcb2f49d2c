#include "analyze/sampled/replay.h"

#include "analyze/sampled/events.h"

struct replay {
	struct report *report;
	const struct event_profile *chosen; /* NULL for the main event */
	sample_visitor *visit;
	void *context;
};

static void pass_on(const struct replay *replay, uint64_t time_ns, uint64_t tid,
		    const struct stack *stack, uint64_t period, uint64_t flags)
{
	struct replayed_sample sample = { time_ns, report_selected_thread(replay->report, tid),
					  stack, period ?: 1, samples_in(period, flags) };

	if (sample.thread)
		replay->visit(replay->context, &sample);
}

static void take(void *context, const struct record *record)
{
	const struct replay *replay = context;
	const struct event_sample_record *other = &record->event_sample;

	if (record->type == RECORD_SAMPLE && !replay->chosen)
		pass_on(replay, record->time_ns, record->sample.tid, record->sample.stack,
			record->sample.period, record->sample.flags);
	else if (record->type == RECORD_EVENT_SAMPLE && replay->chosen &&
		 other->event == replay->chosen->about.id)
		pass_on(replay, record->time_ns, other->tid, other->stack, other->period,
			other->flags);
}

void samples_replay(struct report *report, const struct report_origin *origin,
		    sample_visitor *visit, void *context)
{
	struct replay replay = { report,
				 report->event_profiles ? report->event_profiles->chosen : NULL,
				 visit, context };

	for (size_t i = 0; i < origin->count; i++)
		reader_events(origin->readers[i], report->range, take, &replay);
}
