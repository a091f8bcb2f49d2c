/* The JSON report's further events and contended cache lines. */
#include <inttypes.h>

#include "analyze/sampled/events.h"
#include "present/json_parts.h"

#define LINES_LISTED 100

static const char *purpose_name(uint64_t purpose)
{
	static const char *const names[] = {
		[SAMPLED_ON_REQUEST] = "requested",
		[SAMPLED_FOR_BOTTLENECK] = "bottleneck",
		[SAMPLED_FOR_SHARING] = "sharing",
		[SAMPLED_FOR_MMIO] = "mmio",
	};

	return purpose < LENGTH(names) ? names[purpose] : NULL;
}

static void put_event(json_t *object, const struct event_profile *event,
		      const struct report *report)
{
	put_text(object, "event", event->about.name);
	put_text(object, "purpose", purpose_name(event->about.purpose));
	put_known_text(object, "node", event->about.node);
	put_flag(object, "precise", event->about.precise);
	put_count(object, "samples", event->profile.root.total.samples);
	put_count(object, "events", event->profile.root.total.amount);
	put_count(object, "truncated_stacks", event->profile.truncated_stacks);
	json_put_functions(object, &event->profile, report);
}

static void put_counts(json_t *object, const struct access_counts *counts)
{
	put_count(object, "loads", counts->loads);
	put_count(object, "stores", counts->stores);
	put_count(object, "hitm", counts->hitm);
	if (counts->hitm_cycles)
		put_figure(object, "hitm_latency_cycles", ratio(counts->hitm_cycles, counts->hitm));
}

static void put_line(json_t *object, const struct sharing *sharing, const struct cache_line *line)
{
	struct figure address;

	snprintf(address.text, sizeof(address.text), "0x%" PRIx64, line->address);
	put_text(object, "address", address.text);
	put_known_text(object, "variable", line->variable);
	put_text(object, "sharing", sharing_kind_name(line->kind));
	put_figure(object, "hitm_share_pct", percent(line->counts.hitm, sharing->counts.hitm));
	put_counts(object, &line->counts);

	json_t *accesses = put_array(object, "accesses");
	array_each(access, &line->accesses) {
		json_t *item = push_object(accesses);

		put_count(item, "offset", (*access)->offset);
		put_count(item, "tid", (*access)->thread->tid);
		put_text(item, "function", (*access)->function->name);
		put_counts(item, &(*access)->counts);
	}
}

static void put_sharing(json_t *object, const struct sharing *sharing)
{
	put_counts(object, &sharing->counts);

	json_t *lines = put_array(object, "lines");
	for (size_t i = 0; i < sharing->contended.count && i < LINES_LISTED; i++)
		put_line(push_object(lines), sharing, sharing->contended.items[i]);
}

void json_put_events(json_t *root, const struct report *report)
{
	const struct event_profiles *events = report->event_profiles;
	json_t *list = NULL;

	if (!events)
		return;
	table_each(struct event_profile, event, &events->by_id) {
		if (!event_is_listed(event))
			continue;
		list = list ?: put_array(root, "event_profiles");
		put_event(push_object(list), event, report);
	}
	if (events->sharing.counts.loads)
		put_sharing(put_object(root, "cache_lines"), &events->sharing);
}
