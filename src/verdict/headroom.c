/* Dataplanes that show no backlog: how much room they have, or why that cannot be seen. */
#include <inttypes.h>

#include "analyze/pipelines/pipelines.h"
#include "verdict/load.h"
#include "verdict/rules.h"

/* It polls, but that is not where its time goes: it has other work in its loop, or has left it. */
static bool polls_in_passing(const struct poller *poller, const struct report *report)
{
	uint64_t since_ns = report->timeline.origin_ns + report->run.from_ns +
			    report->run.duration_ns - poller->counts.period.from_ns;
	struct period after = { poller->counts.period.to_ns, UINT64_MAX };
	struct thread_time later = thread_time_during(poller->thread, after, &report->timeline);

	return poller->has_other_work || percent(later.running_ns, since_ns) >= BUSY_THREAD_PCT;
}

static bool is_unobserved(const struct thread *thread, const struct report *report)
{
	const struct dpdk *dpdk = &report->dpdk;

	/* A ring shows whether the stage after it keeps up. */
	if (thread->feeds_slower_stage || ring_is_behind(thread->drains) ||
	    (thread->drains && dpdk->pollers.count))
		return false;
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

	const char *doubt = "was not seen polling an Rx queue. If vhost or a queue of "
			    "its own feeds it, it "
			    "looks the same idle or saturated";
	if (busiest->poller)
		doubt = "not with its Rx queues. If it also serves vhost or a queue of its "
			"own, it may be "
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

/* Busy cycles overstate load, so they bound it. With no timed poll nothing shows any room. */
static double most_load_pct(const struct poller *poller)
{
	if (!poller->headroom.declined)
		return poller->headroom.load_pct.high;
	return fmin(polls_busy_pct(&poller->counts), 100);
}

static double likely_load_pct(const struct poller *poller)
{
	return fmin(poller->headroom.load_pct.best, most_load_pct(poller));
}

static const char *say_poller_load(struct verdict *verdict, const struct poller *poller)
{
	if (!poller->headroom.declined)
		return say(verdict, "at %s", say_load(verdict, &poller->headroom));
	return say(verdict, "at no more than %s load", units_percent(most_load_pct(poller)).text);
}

static void add_load_evidence(struct finding *finding, const struct poller *poller)
{
	add_cost_evidence(finding, &poller->headroom);
	finding_evidence(finding, "busy cycles", polls_busy_pct(&poller->counts), "%");
	finding_evidence(finding, "mean batch", polls_mean_batch(&poller->counts), "packets");
	finding_evidence(finding, "received", polls_rx_pps(&poller->counts), "pps");
}

static double doubtful_load_pct(const struct poller *poller)
{
	return has_little_room(&poller->headroom) ? 0 : most_load_pct(poller);
}

static const char *say_doubt(struct verdict *verdict, const struct poller *poller)
{
	if (!poller->headroom.declined)
		return say(verdict, "it is %s", say_poller_load(verdict, poller));
	if (isnan(polls_busy_pct(&poller->counts)))
		return "none of its polls was timed";
	return say(verdict, "%s of its cycles go to packets, and %s",
		   units_percent(polls_busy_pct(&poller->counts)).text, poller->headroom.declined);
}

void rule_poller_busy(struct verdict *verdict, const struct report *report)
{
	struct worst_poller worst = worst_poller(report, doubtful_load_pct, NO_ROOM_SHOWN_LOAD_PCT);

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
		say_doubt(verdict, worst.poller));
	finding->advice =
		say(verdict,
		    "Record for longer, or measure its capacity with 'whystall squeeze -p "
		    "%" PRIu64 "'.",
		    worst.poller->thread->pid);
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

static double sure_room_pct(const struct poller *poller)
{
	if (poller->has_other_work || poller_backlog_pct(poller) >= OVERLOADED_BACKLOG_PCT)
		return 0;
	return 100 - most_load_pct(poller);
}

static bool feeds_stuck_ring(const struct report *report, const struct thread *thread)
{
	if (report->pipelines)
		array_each(ring, &report->pipelines->rings)
			if ((*ring)->condition == RING_STUCK &&
			    ring_has_user(*ring, RING_FEEDS, thread))
				return true;
	return false;
}

void rule_poller_idle(struct verdict *verdict, const struct report *report)
{
	struct worst_poller idlest = worst_poller(report, sure_room_pct, 100 - IDLE_LOAD_PCT);

	/* More traffic for it would be more for the stages after it. */
	if (!idlest.poller || polls_in_passing(idlest.poller, report) ||
	    pipelines_worst_ring(report->pipelines) ||
	    feeds_stuck_ring(report, idlest.poller->thread))
		return;

	const struct poller *poller = idlest.poller;
	struct finding *finding =
		finding_add(verdict, (struct finding){ .id = "poller-idle",
						       .confidence = CONFIDENCE_OBSERVED });

	finding->summary = say(
		verdict, "Thread %s is mostly idle: %s.%s", say_thread(verdict, poller->thread),
		poller->counts.packets ? say(verdict, "it is %s", say_poller_load(verdict, poller))
				       : "it gets no packets",
		say_others(verdict, idlest.count));
	finding->advice = "It can take more ports or queues.";
	if (headroom_has_capacity(&poller->headroom))
		finding->advice = say(
			verdict, "It can take more ports or queues: %.0f times its traffic in all.",
			floor(PLANNED_LOAD_PCT / poller->headroom.load_pct.high));
	add_load_evidence(finding, poller);
}

void rule_keeping_up(struct verdict *verdict, const struct report *report)
{
	const struct poller *busiest = worst_poller(report, likely_load_pct, 0).poller;
	double pps = polled_pps(&report->dpdk);

	if (!busiest || verdict_is_decided(verdict))
		return;

	struct finding *finding =
		finding_add(verdict, (struct finding){
					     .id = "keeping-up",
					     .confidence = confidence_in_health(report),
					     .limit = LIMIT_NONE,
				     });
	add_load_evidence(finding, busiest);
	if (!(pps > 0)) {
		finding->summary =
			"Nothing holds the program back: it polls, and no packets arrive.";
		finding->advice = "If you expected traffic, check the link, the sender and the "
				  "port's filters.";
		return;
	}
	finding->summary = say(verdict,
			       "Nothing holds the program back%s: it keeps up with %s, and its "
			       "busiest poller, %s, is %s.",
			       has_little_room(&busiest->headroom) ? " yet" : "",
			       units_scaled(pps, "pps").text, say_thread(verdict, busiest->thread),
			       say_poller_load(verdict, busiest));
	finding->advice = "If the rate is lower than you expect, look upstream: at the sender, the "
			  "link and the NIC.";

	const char *stages = say_later_stages(verdict, report);
	if (stages) {
		finding->confidence = CONFIDENCE_INFERRED;
		finding->summary = say(verdict, "%s No ring backs up.", finding->summary);
		finding->advice = say(verdict, "%s Raise the load until a ring backs up.", stages);
	} else {
		finding->advice = say(verdict, "%s%s", say_room(verdict, &busiest->headroom, pps),
				      finding->advice);
	}
}
