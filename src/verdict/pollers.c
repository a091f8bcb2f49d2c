/*
 * Pollers that fall behind. A polling core always looks busy and spin time is not load, so the
 * sign used here is a backlog: while every poll comes back full, packets are always waiting.
 */
#include <inttypes.h>

#include "verdict/load.h"
#include "verdict/rules.h"

struct worst_poller worst_poller(const struct report *report,
				 double (*score)(const struct poller *), double threshold)
{
	struct worst_poller worst = { 0 };

	array_each(poller, &report->dpdk.pollers) {
		double value = score(*poller);

		if (!(value >= threshold))
			continue;
		if (!worst.count++ || value > worst.score) {
			worst.poller = *poller;
			worst.score = value;
		}
	}
	return worst;
}

static const struct rx_queue *most_backlogged(const struct poller *poller)
{
	const struct rx_queue *most = poller->queues.items[0];

	array_each(queue, &poller->queues)
		if ((*queue)->backlog_ns > most->backlog_ns)
			most = *queue;
	return most;
}

double poller_backlog_pct(const struct poller *poller)
{
	return poller_pct(poller, most_backlogged(poller)->backlog_ns);
}

/* One that waits for room in a ring has a backlog too, which the stage after it causes. */
static double own_backlog_pct(const struct poller *poller)
{
	return poller->thread->feeds_slower_stage ? 0 : poller_backlog_pct(poller);
}

static double passing_backlog_pct(const struct poller *poller)
{
	return poller_backlog_pct(poller) < SATURATED_BACKLOG_PCT ? own_backlog_pct(poller) : 0;
}

static double preempted_pct(const struct poller *poller)
{
	return thread_runnable_pct(poller->thread, &poller->time);
}

/* A thread that was told to stop forwarding for a while has no sleep in its loop. */
static bool sleeps(const struct poller *poller)
{
	return thread_blocked_pct(&poller->unpaused_time) >= SLEEPING_POLLER_PCT;
}

/* 0 if preemption and sleep, which have their own findings, account for much of it. */
static double stalled_pct(const struct poller *poller)
{
	double off_cpu_pct =
		fmax(preempted_pct(poller), 0) + fmax(thread_blocked_pct(&poller->time), 0);

	return poller_stall_pct(poller) > 2 * off_cpu_pct ? poller_stall_pct(poller) : 0;
}

void rule_poller_preempted(struct verdict *verdict, const struct report *report)
{
	struct worst_poller worst = worst_poller(report, preempted_pct, PREEMPTED_PCT);

	if (!worst.poller || quota_holds_back(report, worst.poller->thread))
		return;

	const struct poller *poller = worst.poller;
	bool held_back = worst.score >= HELD_BACK_PCT;
	struct finding *finding = finding_add(
		verdict, (struct finding){
				 .id = "poller-preempted",
				 .severity = held_back ? SEVERITY_CRITICAL : SEVERITY_WARNING,
				 .confidence = CONFIDENCE_OBSERVED,
				 .limit = held_back ? LIMIT_STALLS : LIMIT_UNDECIDED,
			 });

	finding->summary = say(verdict,
			       "Thread %s is being preempted: for %s of the time it was ready to "
			       "poll but kept off CPU %" PRIu64 ".%s",
			       say_thread(verdict, poller->thread), units_percent(worst.score).text,
			       poller->thread->cpu, say_others(verdict, worst.count));
	finding->advice =
		say(verdict,
		    "Give it a CPU of its own (taskset, a cpuset or isolcpus) with no CPU quota. "
		    "'whystall record -C %" PRIu64 "' shows what else runs there.",
		    poller->thread->cpu);
	finding_evidence(finding, "runnable", worst.score, "%");
	finding_evidence(finding, "involuntary switches",
			 per_second(poller->time.involuntary_switches, poller->time.watched_ns),
			 "/s");
	if (poller->counts.stalls)
		finding_evidence(finding, "longest stall", poller->counts.stall_max_ns, "ns");
}

static void add_backlog_evidence(struct finding *finding, const struct worst_poller *worst)
{
	const struct rx_queue *queue = most_backlogged(worst->poller);

	finding_evidence(finding, "time with a backlog", worst->score, "%");
	finding_evidence(finding, "full polls", polls_full_pct(&queue->counts), "%");
	finding_evidence(finding, "mean batch", polls_mean_batch(&queue->counts), "packets");
	finding_evidence(finding, "busy cycles", polls_busy_pct(&worst->poller->counts), "%");
	finding_evidence(finding, "received", polls_rx_pps(&worst->poller->counts), "pps");
}

static void explain_sleeping_poller(struct verdict *verdict, struct finding *finding,
				    const struct poller *poller)
{
	double blocked_pct = thread_blocked_pct(&poller->unpaused_time);

	finding->id = "poller-sleeps";
	finding->limit = LIMIT_BLOCKED;
	finding->summary = say(
		verdict, "Thread %s always finds packets waiting, yet sleeps for %s of the time.",
		say_thread(verdict, poller->thread), units_percent(blocked_pct).text);
	finding->advice =
		"Take the sleep or lock out of its loop; 'whystall report' shows where it waits.";
	finding_evidence(finding, "blocked", blocked_pct, "%");
}

static size_t busy_queues(const struct poller *poller)
{
	size_t count = 0;

	array_each(queue, &poller->queues)
		count += (*queue)->counts.packets >= LEAST_PACKETS;
	return count;
}

static const char *say_spreading(const struct poller *poller)
{
	if (queue_is_event_port(&most_backlogged(poller)->id))
		return "link their event ports to its queues";
	return busy_queues(poller) > 1 ? "share its queues among them"
				       : "spread the traffic over more queues";
}

/* Only drops tell how much more is offered than is taken. */
static const char *say_cores_for_offered(struct verdict *verdict, const struct report *report,
					 const struct poller *poller)
{
	double received_pps = 0, missed_pps = 0;

	array_each(port, &report->dpdk.ports) {
		const struct port_counts *counts = &(*port)->counts;

		received_pps += fmax(port_per_second(counts, counts->stats.rx_packets), 0);
		missed_pps += fmax(port_per_second(counts, counts->stats.rx_missed), 0);
	}
	return missed_pps ? say_cores_needed(verdict, &poller->headroom, received_pps + missed_pps)
			  : "";
}

void rule_poller_saturated(struct verdict *verdict, const struct report *report)
{
	struct worst_poller worst = worst_poller(report, own_backlog_pct, SATURATED_BACKLOG_PCT);

	/* More cores would only share the same quota. */
	if (!worst.poller ||
	    (verdict_is(verdict, LIMIT_QUOTA) && quota_holds_back(report, worst.poller->thread)))
		return;
	if (waits_to_send(report, worst.poller))
		return;

	const struct poller *poller = worst.poller;
	const struct rx_queue *queue = most_backlogged(poller);
	const char *hottest = say_hottest(verdict, poller->thread);
	struct finding *finding = finding_add(verdict, (struct finding){
							       .id = "poller-saturated",
							       .severity = SEVERITY_CRITICAL,
							       .confidence = CONFIDENCE_OBSERVED,
							       .limit = LIMIT_CPU,
							       .place_kind = PLACE_THREAD,
							       .place = poller->thread->tid,
						       });

	add_backlog_evidence(finding, &worst);
	if (sleeps(poller)) {
		explain_sleeping_poller(verdict, finding, poller);
		return;
	}
	finding->summary = say(
		verdict,
		"The CPU is the limit: thread %s is saturated at %s, with packets waiting on %s "
		"for %s of the time.%s",
		say_thread(verdict, poller->thread),
		units_scaled(polls_rx_pps(&poller->counts), "pps").text,
		queue_label(&queue->id).text, units_percent(worst.score).text,
		say_others(verdict, worst.count));
	finding->advice = say(verdict, "Add cores and %s, or tune %s.%s", say_spreading(poller),
			      hottest ?: "the functions that a recording with sampling would show",
			      say_cores_for_offered(verdict, report, poller));
}

void rule_poller_overloaded_at_times(struct verdict *verdict, const struct report *report)
{
	struct worst_poller worst =
		worst_poller(report, passing_backlog_pct, OVERLOADED_BACKLOG_PCT);

	if (!worst.poller)
		return;

	struct period when = most_backlogged(worst.poller)->backlog_period;
	double from_s = timeline_seconds(&report->timeline, when.from_ns);
	double to_s = timeline_seconds(&report->timeline, when.to_ns);
	struct finding *finding = finding_add(verdict, (struct finding){
							       .id = "poller-overloaded-at-times",
							       .severity = SEVERITY_WARNING,
							       .limit = LIMIT_STALLS,
						       });

	finding->summary =
		say(verdict,
		    "Thread %s mostly keeps up, but for %s of the time, between %.1f and %.1f s, "
		    "packets came faster than it took them.%s",
		    say_thread(verdict, worst.poller->thread), units_percent(worst.score).text,
		    from_s, to_s, say_others(verdict, worst.count));
	finding->advice =
		say(verdict, "Look at that stretch alone: 'whystall report --from %.1f --to %.1f'.",
		    from_s, to_s);
	add_backlog_evidence(finding, &worst);
}

void rule_poller_stalls(struct verdict *verdict, const struct report *report)
{
	struct worst_poller worst = worst_poller(report, stalled_pct, STALLED_PCT);

	if (!worst.poller)
		return;
	array_each(queue, &worst.poller->queues)
		if (gaps_explain_drops(report, (*queue)->owner, (*queue)->id.port))
			return;

	const struct poller *poller = worst.poller;
	struct finding *finding = finding_add(
		verdict,
		(struct finding){
			.id = "poller-stalls",
			.severity = SEVERITY_WARNING,
			.confidence = CONFIDENCE_OBSERVED,
			.limit = worst.score >= HELD_BACK_PCT ? LIMIT_STALLS : LIMIT_UNDECIDED,
		});

	finding->summary = say(
		verdict, "Thread %s stops polling for %s of the time, for up to %s at once.%s",
		say_thread(verdict, poller->thread), units_percent(poller_stall_pct(poller)).text,
		units_time(poller->counts.stall_max_ns).text, say_others(verdict, worst.count));
	finding->advice = say(
		verdict,
		"Look for periodic work in its loop with 'whystall report --thread %" PRIu64
		"'. If there is none, suspect interrupts%s.",
		poller->thread->tid, report->machine.virtual_machine ? " or the hypervisor" : "");
	finding_evidence(finding, "stalled", poller_stall_pct(poller), "%");
	finding_evidence(finding, "stalls", poller->counts.stalls, "");
	finding_evidence(finding, "longest stall", poller->counts.stall_max_ns, "ns");
}
