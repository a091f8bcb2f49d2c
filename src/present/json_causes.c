/* Causes in the JSON report, of slow calls and of gaps between polls alike. */
#include "present/json_parts.h"

void put_cause_event(json_t *object, const struct cause_event *event)
{
	put_text(object, "kind", cause_name(event->cause));
	put_known_text(object, "culprit", event->culprit);
	put_known_text(object, "detail", event->detail);
	put_count(object, "duration_ns", event->span_ns);
	put_count(object, "own_ns", event->own_ns);
	put_count(object, "count", event->count);
}

void put_attribution(json_t *object, const struct attribution *why, uint64_t start_ns)
{
	put_text(object, "cause", cause_name(why->cause));
	put_text(object, "confidence", why->observed ? "observed" : "inferred");
	put_text(object, "detail", why->detail);
	put_known_text(object, "culprit", why->culprit);
	if (why->culprit_is_guess)
		put_flag(object, "culprit_guessed", true);
	if (!why->event_count)
		return;
	put_count(object, "handler_ns", why->handler_ns);
	put_count(object, "entry_exit_ns", why->entry_exit_ns);

	json_t *events = put_array(object, "events");
	for (const struct cause_event *event = why->events; event < why->events + why->event_count;
	     event++) {
		json_t *item = push_object(events);

		put_cause_event(item, event);
		put_count(item, "offset_ns", event->start_ns - start_ns);
	}
}

void put_cause_totals(json_t *object, const cause_totals *totals)
{
	json_t *list = put_array(object, "causes");

	array_each(total, totals) {
		json_t *item = push_object(list);

		put_text(item, "cause", cause_name(total->cause));
		put_count(item, "count", total->count);
		put_count(item, "lost_ns", total->lost_ns);
		put_count(item, "max_ns", total->longest_ns);
		put_known_text(item, "culprit", total->culprit);
	}
}
