/* Timed functions: whether they have slow calls, and what causes them. */

#include "verdict/call_advice.h"
#include "verdict/cause_words.h"

static struct finding *add_cause(struct verdict *verdict, const struct report *report,
				 const struct timed_function *function,
				 const struct cause_total *total)
{
	struct finding *finding = finding_add(
		verdict,
		(struct finding){
			.id = say(verdict, "slow-calls-%s", cause_name(total->cause)),
			.severity = total->cause == CAUSE_UNEXPLAINED ? SEVERITY_INFO
								      : SEVERITY_WARNING,
			.confidence = 2 * total->observed > total->count ? CONFIDENCE_OBSERVED
									 : CONFIDENCE_INFERRED,
		});

	finding->summary = say(verdict, "Of the slow calls of %s, %s %s.",
			       say_name(verdict, function->about.name),
			       units_count(total->count).text, say_cause(verdict, function, total));
	finding->advice = call_advice(verdict, report, function, total);
	finding_evidence(finding, "slow calls", total->count, "");
	finding_evidence(finding, "time lost", total->lost_ns, "ns");
	finding_evidence(finding, "longest", total->longest_ns, "ns");
	return finding;
}

/* The rest befall any call on a machine that is not set up against them. */
static bool is_programs_doing(enum cause cause)
{
	return cause == CAUSE_BLOCKED || cause == CAUSE_PAGE_FAULT || cause == CAUSE_SYSCALL ||
	       cause == CAUSE_SIGNAL || cause == CAUSE_COLD || cause == CAUSE_CALLEE;
}

static const struct cause_total *unexplained(const struct timed_function *function)
{
	static const struct cause_total none;

	array_each(total, &function->causes)
		if (total->cause == CAUSE_UNEXPLAINED)
			return total;
	return &none;
}

/* Some interrupts come whatever else goes on, and some calls look cold, so a few explain nothing.
 */
static bool is_swamped(const struct timed_function *function, const struct cause_total *total)
{
	const struct cause_total *rest = unexplained(function);

	if (percent(total->count, function->outliers.count) < NOTABLE_CAUSE_PCT)
		return true;
	return (!is_programs_doing(total->cause) || !total->observed) &&
	       2 * rest->count > function->outliers.count &&
	       (rest->lost_ns > total->lost_ns || rest->count >= SWAMPING_TIMES * total->count);
}

/* The commonest cause that has evidence, unless something that the program does costs more. */
static const struct cause_total *leading_cause(const struct timed_function *function)
{
	const struct cause_total *leading = function->causes.items;

	if (leading->cause == CAUSE_UNEXPLAINED && function->causes.count > 1 &&
	    !is_swamped(function, leading + 1))
		leading++;
	array_each(total, &function->causes)
		if (is_programs_doing(total->cause) && total->count >= LEAST_RECURRING_CALLS &&
		    total->lost_ns > leading->lost_ns)
			leading = total;
	return leading;
}

/* A sentence for the summary's end, or "". */
static const char *say_costliest(struct verdict *verdict, const struct timed_function *function,
				 const struct cause_total *leading)
{
	array_each(total, &function->causes) {
		double pct = percent(total->lost_ns, function->lost_ns);

		if (!(pct > 50) || (total == leading && total == function->causes.items))
			continue;
		if (total == leading)
			return say(verdict, " They cost %s of the time that was lost.",
				   units_percent(pct).text);
		return say(verdict, " But %s of the time was lost in those that %s.",
			   units_percent(pct).text, cause_phrase(total->cause));
	}
	return "";
}

static void make_verdict(struct verdict *verdict, struct finding *finding,
			 const struct timed_function *function, const struct cause_total *total)
{
	const struct latency *latency = &function->latency;

	finding->limit = total->cause == CAUSE_UNEXPLAINED ? LIMIT_UNKNOWN : LIMIT_STALLS;
	/* That it happened was seen, but the chief cause may be among those that were not. */
	if (unexplained(function)->count > total->count &&
	    (!is_programs_doing(total->cause) || 2 * total->lost_ns <= function->lost_ns))
		finding->confidence = CONFIDENCE_INFERRED;
	/* A range can be so short that it holds slow calls, but no count of all calls. */
	if (latency->count < latency->slow)
		return;
	finding->summary = say(
		verdict, "%s usually takes %s, but %s of %s calls were slow, and %s of those %s.%s",
		say_name(verdict, function->about.name), units_time(latency->p50_ns).text,
		units_count(latency->slow).text, units_count(latency->count).text,
		units_count(total->count).text, say_cause(verdict, function, total),
		say_costliest(verdict, function, total));
}

static void add_beat(struct verdict *verdict, const struct timed_function *function,
		     const struct call_beat *found)
{
	const struct beat *beat = &found->beat;
	bool is_tick = found->is_tick;
	const char *which =
		found->total ? say(verdict, " that %s", cause_phrase(found->total->cause)) : "";
	struct finding *finding =
		finding_add(verdict, (struct finding){ .id = "periodic-slow-calls",
						       .severity = SEVERITY_WARNING,
						       .confidence = CONFIDENCE_OBSERVED });
	finding->summary =
		say(verdict,
		    "About %s slow calls of %s%s fall on a beat of %s, which is %s kernel's tick.",
		    units_count(beat->events).text, say_name(verdict, function->about.name), which,
		    units_time(beat->period_ns).text, is_tick ? "the" : "not the");
	finding->advice = is_tick ? "nohz_full stops the tick on a CPU that runs one thread."
				  : "Look for what runs at that period: a timer, a periodic task, "
				    "every so many calls, or in a virtual machine the host's tick.";
	finding_evidence(finding, "period", beat->period_ns, "ns");
	finding_evidence(finding, "slow calls", beat->events, "");
}

static void explain_function(struct verdict *verdict, const struct report *report,
			     const struct timed_function *function)
{
	const struct cause_total *leading = leading_cause(function);
	struct finding *finding = add_cause(verdict, report, function, leading);

	/* A dataplane is judged by its queues; its slow calls are then a detail. */
	if (!verdict_is_decided(verdict) && !report->dpdk.pollers.count)
		make_verdict(verdict, finding, function, leading);
	array_each(total, &function->causes)
		if (total != leading &&
		    (percent(total->count, function->outliers.count) >= NOTABLE_CAUSE_PCT ||
		     percent(total->lost_ns, function->lost_ns) >= NOTABLE_CAUSE_PCT))
			add_cause(verdict, report, function, total);
	array_each(found, &function->beats)
		add_beat(verdict, function, found);
}

static void find_no_slow_calls(struct verdict *verdict, const struct timed_function *busiest)
{
	const struct latency *latency = &busiest->latency;
	const char *name = say_name(verdict, busiest->about.name);
	struct finding *finding = finding_add(
		verdict, (struct finding){ .id = latency->count ? "no-slow-calls" : "never-called",
					   .confidence = CONFIDENCE_OBSERVED });

	if (!latency->count) {
		finding->limit = LIMIT_UNKNOWN;
		finding->summary =
			say(verdict, "Cannot tell: no call of %s ended in this time.", name);
		finding->advice = "Record while it is in use. If it should have run, its callers "
				  "may have it inlined: time one of those.";
		return;
	}
	finding->limit = LIMIT_NONE;
	finding->summary = say(
		verdict, "No call was slow: %s took %s as a rule and %s at worst, over %s call%s.",
		name, units_time(latency->p50_ns).text, units_time(latency->max_ns).text,
		units_count(latency->count).text, latency->count == 1 ? "" : "s");
	finding->advice = "Record for longer to catch rarer ones, or lower --threshold.";
	finding_evidence(finding, "calls", latency->count, "");
	finding_evidence(finding, "longest", latency->max_ns, "ns");
}

void rule_slow_calls(struct verdict *verdict, const struct report *report)
{
	const struct calls *calls = &report->calls;

	for (size_t i = 0; i < calls->functions.count && i < FUNCTIONS_EXPLAINED; i++)
		if (calls->functions.items[i]->outliers.count)
			explain_function(verdict, report, calls->functions.items[i]);
	if (calls->functions.count && !verdict_is_decided(verdict) && !report->dpdk.pollers.count)
		find_no_slow_calls(verdict, calls->functions.items[0]);
}
