#include "analyze/sampled/events.h"

#include <errno.h>
#include <strings.h>

#include "analyze/report.h"
#include "analyze/sampled/annotate.h"
#include "analyze/sampled/figures.h"

struct event_profiles *event_profiles_of(struct report *report)
{
	if (!report->event_profiles)
		report->event_profiles = alloc_zeroed(1, sizeof(*report->event_profiles));
	return report->event_profiles;
}

static void describe(struct report *report, const struct sampled_event_record *about)
{
	struct event_profile *event = table_get(&event_profiles_of(report)->by_id, &about->id,
						sizeof(about->id), sizeof(*event));

	event->about = *about;
	event->about.name = arena_string(&report->strings, about->name);
	event->about.node = arena_string(&report->strings, about->node);
}

static void add_sample(struct report *report, const struct event_sample_record *sample)
{
	struct event_profiles *events = event_profiles_of(report);
	struct event_profile *event =
		table_find(&events->by_id, &sample->event, sizeof(sample->event));
	const struct thread *thread = report_selected_thread(report, sample->tid);

	if (!event || !thread)
		return;

	const struct function *function = profile_add(
		&event->profile, sample->stack, sample->period, sample->flags & SAMPLE_TRUNCATED);
	if (sample->access)
		sharing_add(&events->sharing, sample, thread, function);
}

void event_profiles_add_total(struct report *report, const struct stack_total *total)
{
	struct event_profile *event =
		table_find(&event_profiles_of(report)->by_id, &total->who, sizeof(total->who));

	if (event)
		profile_add_total(&event->profile, total->stack,
				  (struct weight){ total->count, total->amount }, total->truncated);
}

static void take(struct report *report, const struct record *record)
{
	if (record->type == RECORD_SAMPLED_EVENT)
		describe(report, &record->sampled_event);
	else if (record->type == RECORD_EVENT_SAMPLE)
		add_sample(report, &record->event_sample);
	else if (record->type == RECORD_CODE)
		code_store_add(&event_profiles_of(report)->code, &record->code);
}

static void finish(struct report *report)
{
	struct event_profiles *events = report->event_profiles;

	if (!events)
		return;
	table_each(struct event_profile, event, &events->by_id)
		profile_finish(&event->profile);
	sharing_finish(&events->sharing);
	figures_work_out(report);
}

static void release(struct report *report)
{
	struct event_profiles *events = report->event_profiles;

	if (!events)
		return;
	table_each(struct event_profile, event, &events->by_id)
		profile_free(&event->profile);
	table_free(&events->by_id);
	code_store_free(&events->code);
	sharing_free(&events->sharing);
	annotation_free(events->annotation);
	free(events);
}

const struct analysis event_profiles_analysis = { take, finish, release };

const struct event_profile *report_event_for(const struct report *report,
					     enum sampled_purpose purpose)
{
	if (!report->event_profiles)
		return NULL;
	table_each(struct event_profile, event, &report->event_profiles->by_id)
		if (event->about.purpose == purpose)
			return event;
	return NULL;
}

int report_choose_event(struct report *report, const char *name, struct error *err)
{
	struct event_profiles *events = event_profiles_of(report);
	const char *known = report->sampling.event;

	if (known && strcasecmp(name, known) == 0)
		return 0;
	table_each(struct event_profile, event, &events->by_id) {
		if (!event_is_listed(event))
			continue;
		if (strcasecmp(name, event->about.name) == 0) {
			events->chosen = event;
			return 0;
		}
		known = arena_printf(&report->strings, "%.400s%s%s", known ?: "", known ? ", " : "",
				     event->about.name);
	}
	error_set(err, ENOENT, "'%s' was not sampled; the recording has samples of %s", name,
		  known ?: "no event");
	error_remedy(err, "record with --sample EVENT");
	return -ENOENT;
}

struct shown_event report_shown_event(const struct report *report)
{
	const struct event_profile *chosen =
		report->event_profiles ? report->event_profiles->chosen : NULL;

	if (!chosen)
		return (struct shown_event){ report->sampling.event, &report->profile,
					     .is_main = true };
	return (struct shown_event){ chosen->about.name, &chosen->profile,
				     .precise = chosen->about.precise };
}

/* Many events are too rare to reach their rate, so this goes by the samples that there were. */
double event_samples_cost_ns_per_s(const struct report *report)
{
	double cost_ns_per_s = 0;

	if (!report->event_profiles)
		return 0;
	table_each(struct event_profile, event, &report->event_profiles->by_id) {
		double seen_per_s =
			per_second(event->profile.root.total.samples, report->run.duration_ns);

		cost_ns_per_s += fmin(seen_per_s, event->about.samples_per_s) *
				 (double)event->about.sample_cost_ns;
	}
	return cost_ns_per_s;
}
