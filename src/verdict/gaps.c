/* Drops that line up with gaps between polls. A gap that loses nothing is no finding. */
#include "analyze/gaps/gaps.h"

#include <inttypes.h>

#include "verdict/call_advice.h"
#include "verdict/cause_words.h"

bool gaps_explain_drops(const struct report *report, uint64_t pid, uint64_t port)
{
	const struct port_gaps *gaps = gaps_of_port(report->gaps, pid, port);

	/* Behind a backlog the ring is always full, and a larger one would be too. */
	array_each(poller, &report->dpdk.pollers)
		array_each(queue, &(*poller)->queues)
			if ((*queue)->owner == pid && (*queue)->id.port == port &&
			    poller_pct(*poller, (*queue)->backlog_ns) >= SATURATED_BACKLOG_PCT)
				return false;
	return gaps && port_explained_pct(gaps) >= GAPS_EXPLAIN_PCT;
}

/* One coincidence can always be fitted with a ring of some size. */
static enum confidence confidence_in(const struct port_gaps *port)
{
	bool lined_up = port->ring_source == RING_STATED ||
			(port->losing_spans > 1 && port->clean_spans > 0);

	return lined_up ? CONFIDENCE_OBSERVED : CONFIDENCE_INFERRED;
}

static const char *say_where(struct verdict *verdict, struct whereabouts where)
{
	if (!where.caller)
		return say_name(verdict, where.function);
	return say(verdict, "%s (from %s)", say_name(verdict, where.function),
		   say_name(verdict, where.caller));
}

static const char *say_loss(struct verdict *verdict, const struct port_gaps *port)
{
	const struct gap *worst = port->worst;
	size_t count = port->overflows.count;
	uint64_t longest_ns = 0;
	bool alone = true;

	array_each(overflow, &port->overflows) {
		alone &= overflow->gap->thread == worst->thread;
		if (overflow->gap->duration_ns > longest_ns)
			longest_ns = overflow->gap->duration_ns;
	}
	return say(verdict,
		   "Port %" PRIu64 " dropped %s packets (%s)%s while thread %s%s stopped polling: "
		   "%s %s, %s.",
		   port->port->port, units_count(port->port->counts.stats.rx_missed).text,
		   units_percent(port_missed_pct(&port->port->counts)).text,
		   port_explained_pct(port) < GAPS_EXPLAIN_ALL_PCT ? ", most of them" : "",
		   say_thread(verdict, worst->thread), alone ? "" : " or another",
		   count == 1 ? "once, for"
			      : say(verdict, "%s times, for up to", units_count(count).text),
		   units_time(longest_ns).text,
		   port->ring_source ? say(verdict, "and its Rx ring fills in %s",
					   units_time(port->fill_ns).text)
				     : "far longer than its Rx ring lasts");
}

static const char *say_starved(struct verdict *verdict, const struct thread *suspect)
{
	double pct = thread_starved_pct(&suspect->time);

	if (!(pct >= STARVED_PCT))
		return "";
	return say(
		verdict,
		" It waits for a CPU for %s of the time that it has work, which makes them longer.",
		units_percent(pct).text);
}

static const char *say_why(struct verdict *verdict, const struct port_gaps *port)
{
	const struct cause_total *leading = port->leading;
	const struct suspect *suspect = &port->suspect;
	const char *text = say(verdict, "%s late polls%s %s",
			       leading->count == port->overflows.count ? "The" : "The costliest",
			       port->beat.events ? say(verdict, ", one every %s,",
						       units_time(port->beat.period_ns).text)
						 : "",
			       say_cause(verdict, NULL, leading));

	if (leading->cause == CAUSE_UNEXPLAINED && port->where.function)
		text = say(verdict, "%s in the kernel; the thread was in %s", text,
			   say_where(verdict, port->where));
	if (!suspect->thread)
		return say(verdict, "%s.", text);
	return say(verdict, "%s. Thread %s, which seldom runs, ran through %s%s%s.%s", text,
		   say_thread(verdict, suspect->thread),
		   suspect->gaps == leading->count ? "each of those gaps"
						   : say(verdict, "%zu of those %" PRIu64 " gaps",
							 suspect->gaps, leading->count),
		   suspect->where.function ? ", in " : "",
		   suspect->where.function ? say_where(verdict, suspect->where) : "",
		   say_starved(verdict, suspect->thread));
}

static const char *say_remedy(struct verdict *verdict, const struct report *report,
			      const struct port_gaps *port)
{
	enum cause cause = port->leading->cause;

	if (port->suspect.thread && (cause == CAUSE_UNEXPLAINED || cause == CAUSE_BLOCKED))
		return say(verdict,
			   "Look for a lock that thread %s holds and the poller needs: hold it %s, "
			   "or use RCU.",
			   say_thread(verdict, port->suspect.thread),
			   port->ring_source ? say(verdict, "for under %s at a time",
						   units_time(port->fill_ns).text)
					     : "more briefly");
	return call_advice(verdict, report, NULL, port->leading);
}

static const char *say_present_ring(struct verdict *verdict, const struct port_gaps *port)
{
	if (port->ring_source == RING_UNKNOWN)
		return "";
	if (port->ring_source == RING_STATED)
		return say(verdict, " (%s now)", units_count((uint64_t)port->ring_packets).text);

	double step = pow(10, floor(log10(port->ring_packets)) - 1);

	return say(verdict, " (about %s now)",
		   units_count(llround(step * round(port->ring_packets / step))).text);
}

static const char *say_ring(struct verdict *verdict, const struct port_gaps *port)
{
	const char *now = say_present_ring(verdict, port);

	if (port->advised_ring > LARGEST_RX_RING)
		return say(verdict,
			   "No Rx ring would have ridden it out: that takes %s descriptors%s.",
			   units_count((uint64_t)port->needed_packets).text, now);
	return say(verdict,
		   "An Rx ring of %s descriptors%s would have ridden it out%s: in testpmd, "
		   "'--rxd=%" PRIu64 "'.",
		   units_count(port->advised_ring).text, now,
		   port->advised_ring > LARGE_RX_RING ? ", if the NIC allows that many" : "",
		   port->advised_ring);
}

void rule_gap_drops(struct verdict *verdict, const struct report *report)
{
	const struct port_gaps *worst = NULL;

	if (!report->gaps)
		return;
	array_each(port, &report->gaps->ports)
		if (gaps_explain_drops(report, port->port->pid, port->port->port) &&
		    (!worst || port->explained_packets > worst->explained_packets))
			worst = port;
	if (!worst)
		return;

	const struct port_counts *counts = &worst->port->counts;
	struct finding *finding = finding_add(
		verdict, (struct finding){
				 .id = "drops-in-gaps",
				 .severity = SEVERITY_CRITICAL,
				 .confidence = confidence_in(worst),
				 .limit = worst->leading->cause == CAUSE_THROTTLED ? LIMIT_QUOTA
										   : LIMIT_STALLS,
				 .place_kind = PLACE_THREAD,
				 .place = worst->worst->thread->tid,
			 });

	finding->summary = say(verdict, "%s %s", say_loss(verdict, worst), say_why(verdict, worst));
	finding->advice =
		say(verdict, "%s %s", say_remedy(verdict, report, worst), say_ring(verdict, worst));
	finding_evidence(finding, "missed", counts->stats.rx_missed, "packets");
	finding_evidence(finding, "missed in gaps", port_explained_pct(worst), "%");
	finding_evidence(finding, "rate of the queue", worst->rate_pps, "pps");
	finding_evidence(finding, "time to fill the ring", worst->fill_ns, "ns");
	finding_evidence(finding, "ring needed", round(worst->needed_packets), "packets");
}
