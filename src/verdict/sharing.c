/* Cache lines that cores take from each other. */
#include <inttypes.h>

#include "analyze/sampled/events.h"
#include "verdict/rules.h"

static const char *say_users(struct verdict *verdict, const struct cache_line *line)
{
	const struct line_access *hottest = line->accesses.items[0], *other = NULL;

	array_each(access, &line->accesses)
		if ((*access)->counts.hitm > hottest->counts.hitm)
			hottest = *access;
	array_each(access, &line->accesses)
		if ((*access)->thread != hottest->thread &&
		    (!other || (*access)->counts.stores > other->counts.stores))
			other = *access;

	const char *first = say(verdict, "%s at offset %u",
				say_name(verdict, hottest->function->name), hottest->offset);

	return other ? say(verdict, "%s and %s at offset %u", first,
			   say_name(verdict, other->function->name), other->offset)
		     : first;
}

void rule_contended_line(struct verdict *verdict, const struct report *report)
{
	static const struct {
		const char *id, *opening, *advice;
	} kinds[] = {
		[SHARING_UNKNOWN] = { "contended-cache-line", "Another core keeps taking",
				      "Its other user was not sampled: record for longer, or with "
				      "-a." },
		[SHARING_FALSE] = { "false-sharing",
				    "False sharing: threads use different bytes of",
				    "Give each thread's data a line of its own: align it to 64 "
				    "bytes." },
		[SHARING_TRUE] = { "true-sharing", "True sharing: threads use the same bytes of",
				   "Keep a copy for each thread and sum them when read, or update "
				   "it "
				   "once a batch." },
	};
	const struct event_profiles *events = report->event_profiles;

	if (!events || !events->sharing.contended.count)
		return;

	const struct cache_line *line = events->sharing.contended.items[0];
	double pct = percent(line->counts.hitm, events->sharing.counts.loads);

	if (line->counts.hitm < CONTENDED_LINE_SAMPLES || pct < CONTENDED_LINE_PCT)
		return;

	struct finding *finding =
		finding_add(verdict, (struct finding){ .id = kinds[line->kind].id,
						       .severity = SEVERITY_WARNING,
						       .confidence = CONFIDENCE_INFERRED,
						       .advice = kinds[line->kind].advice });

	finding->summary =
		say(verdict, "%s the cache line at 0x%" PRIx64 "%s%s, used by %s.",
		    kinds[line->kind].opening, line->address, *line->variable ? " in " : "",
		    say_name(verdict, line->variable), say_users(verdict, line));
	finding_evidence(finding, "sampled loads that took it from another core", pct, "%");
	finding_evidence(finding, "threads", (double)line->thread_count, "");
	if (line->counts.hitm_cycles)
		finding_evidence(finding, "each such load",
				 round(ratio(line->counts.hitm_cycles, line->counts.hitm)),
				 "cycles");
}
