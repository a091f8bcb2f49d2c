/* Dataplanes that show no backlog: whether they have room, or whether we just cannot see. */
#include <inttypes.h>

#include "verdict/rules.h"

static double busy_pct(const struct poller *poller)
{
	return polls_busy_pct(&poller->counts);
}

/* Without timed polls nothing shows that there is room. */
static double busy_or_untimed_pct(const struct poller *poller)
{
	return isnan(busy_pct(poller)) ? 100 : busy_pct(poller);
}

static double ns_per_empty_poll(const struct poller *poller)
{
	double idle_pct = (100 - busy_pct(poller)) * thread_running_pct(&poller->time) / 100;

	if (!(idle_pct >= BUSY_THREAD_PCT))
		return 0;
	return ratio(idle_pct / 100 * period_ns(poller->counts.period), poller->counts.empty_polls);
}

/* It polls, but that is not where its time goes: it has other work in its loop, or has left it. */
static bool polls_in_passing(const struct poller *poller, const struct report *report)
{
	uint64_t since_ns = report->timeline.origin_ns + report->run.from_ns +
			    report->run.duration_ns - poller->counts.period.from_ns;
	struct period after = { poller->counts.period.to_ns, UINT64_MAX };
	struct thread_time later = thread_time_during(poller->thread, after, &report->timeline);

	return ns_per_empty_poll(poller) >= OTHER_WORK_NS_PER_EMPTY_POLL ||
	       percent(later.running_ns, since_ns) >= BUSY_THREAD_PCT;
}

static double idle_pct(const struct poller *poller)
{
	if (ns_per_empty_poll(poller) >= OTHER_WORK_NS_PER_EMPTY_POLL ||
	    poller_backlog_pct(poller) >= OVERLOADED_BACKLOG_PCT)
		return 0;
	return 100 - busy_pct(poller);
}

static bool is_unobserved(const struct thread *thread, const struct report *report)
{
	const struct dpdk *dpdk = &report->dpdk;

	if (thread->poller)
		return polls_in_passing(thread->poller, report);
	if (!report_is_of_program(report) &&
	    !table_find(&dpdk->programs, &thread->pid, sizeof(thread->pid)))
		return false;
	/* A thread that is busy only while the program starts is not part of the dataplane. */
	struct thread_time time = thread_time_during(thread, dpdk->polling, &report->timeline);
	uint64_t span_ns = period_ns(dpdk->polling);

	if (!time.watched_ns) {
		time = thread->time;
		span_ns = report->run.duration_ns;
	}
	return percent(time.running_ns + time.runnable_ns, span_ns) >= BUSY_THREAD_PCT;
}

void rule_unobserved_thread(struct verdict *verdict, const struct report *report)
{
	const struct thread *busiest = NULL;
	size_t count = 0;

	if (!dpdk_found(&report->dpdk))
		return;
	array_each(thread, &report->threads.active)
		if (is_unobserved(*thread, report) && !count++)
			busiest = *thread;
	if (!busiest)
		return;

	const char *doubt = "was not seen polling an Rx queue. If a ring or vhost feeds it, it "
			    "looks the same idle or saturated";
	if (busiest->poller)
		doubt = "not with its Rx queues. If it also serves a ring or vhost, it may be "
			"saturated";
	else if (!report->probes.count)
		doubt = "its polls were not counted, and a polling thread looks the same idle or "
			"saturated";

	const char *opening = verdict_is_decided(verdict) ? "Thread" : "Cannot tell. Thread";
	struct finding *finding = finding_add(verdict, (struct finding){
							       .id = "unobserved-thread",
							       .severity = SEVERITY_WARNING,
							       .limit = LIMIT_UNKNOWN,
						       });
	finding->summary = say(verdict, "%s %s is unobserved: it is busy, but %s.%s", opening,
			       say_thread(verdict, busiest), doubt, say_others(verdict, count));
	finding->advice =
		say(verdict,
		    "See whether it works or spins with 'whystall report --thread %" PRIu64
		    "', or raise the load and see whether the packet rate follows.",
		    busiest->tid);
	finding_evidence(finding, "tid", busiest->tid, "");
	finding_evidence(finding, "running", thread_running_pct(&busiest->time), "%");
	finding_evidence(finding, "unobserved threads", count, "");
}

static void add_load_evidence(struct finding *finding, const struct poller *poller)
{
	finding_evidence(finding, "busy cycles", busy_pct(poller), "%");
	finding_evidence(finding, "full polls", polls_full_pct(&poller->counts), "%");
	finding_evidence(finding, "mean batch", polls_mean_batch(&poller->counts), "packets");
	finding_evidence(finding, "received", polls_rx_pps(&poller->counts), "pps");
}

void rule_poller_busy(struct verdict *verdict, const struct report *report)
{
	struct worst_poller worst =
		worst_poller(report, busy_or_untimed_pct, NO_ROOM_SHOWN_BUSY_PCT);

	if (!worst.poller || verdict_is_decided(verdict))
		return;

	struct finding *finding =
		finding_add(verdict, (struct finding){ .id = "poller-busy",
						       .severity = SEVERITY_WARNING,
						       .limit = LIMIT_UNKNOWN });
	finding->summary = say(
		verdict,
		"Thread %s keeps up with %s, but whystall cannot tell how much room is left: %s.",
		say_thread(verdict, worst.poller->thread),
		units_scaled(polls_rx_pps(&worst.poller->counts), "pps").text,
		isnan(busy_pct(worst.poller))
			? "none of its polls was timed"
			: say(verdict,
			      "%s of its cycles go to packets, and larger batches may cost less",
			      units_percent(worst.score).text));
	finding->advice = "Raise the offered load and record again: the limit is where polls start "
			  "to come back full.";
	add_load_evidence(finding, worst.poller);
}

/* Only the ports' own counters can show that nothing was dropped. */
static enum confidence confidence_in_health(const struct report *report)
{
	array_each(port, &report->dpdk.ports)
		if (!(*port)->series.count)
			return CONFIDENCE_INFERRED;
	return CONFIDENCE_OBSERVED;
}

void rule_poller_idle(struct verdict *verdict, const struct report *report)
{
	struct worst_poller idlest = worst_poller(report, idle_pct, 100 - IDLE_BUSY_PCT);

	if (!idlest.poller || polls_in_passing(idlest.poller, report))
		return;

	const struct poll_counts *counts = &idlest.poller->counts;
	struct finding *finding =
		finding_add(verdict, (struct finding){ .id = "poller-idle",
						       .confidence = CONFIDENCE_OBSERVED });

	finding->summary =
		say(verdict, "Thread %s is mostly idle: %s of its cycles go to packets.%s",
		    say_thread(verdict, idlest.poller->thread),
		    units_percent(polls_busy_pct(counts)).text, say_others(verdict, idlest.count));
	finding->advice = "It can take more ports or queues.";
	add_load_evidence(finding, idlest.poller);
}

void rule_keeping_up(struct verdict *verdict, const struct report *report)
{
	struct worst_poller busiest = worst_poller(report, busy_pct, 0);
	uint64_t packets = 0;

	if (!busiest.poller || verdict_is_decided(verdict))
		return;
	array_each(poller, &report->dpdk.pollers)
		packets += (*poller)->counts.packets;

	struct finding *finding =
		finding_add(verdict, (struct finding){
					     .id = "keeping-up",
					     .confidence = confidence_in_health(report),
					     .limit = LIMIT_NONE,
				     });
	add_load_evidence(finding, busiest.poller);
	if (!packets) {
		finding->summary =
			"Nothing holds the program back: it polls, and no packets arrive.";
		finding->advice = "If you expected traffic, check the link, the sender and the "
				  "port's filters.";
		return;
	}
	finding->summary =
		say(verdict,
		    "Nothing holds the program back: it keeps up with %s, and its busiest poller, "
		    "%s, spends %s of its cycles on packets.",
		    units_scaled(per_second(packets, period_ns(report->dpdk.polling)), "pps").text,
		    say_thread(verdict, busiest.poller->thread), units_percent(busiest.score).text);
	finding->advice = "If the rate is lower than you expect, look upstream: at the sender, the "
			  "link and the NIC.";
}
