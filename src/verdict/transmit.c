/* Packets that a DPDK driver refuses to send, and what the program then does with them. */
#include <inttypes.h>

#include "analyze/refusals.h"
#include "verdict/rules.h"

static const struct poller *poller_of(const struct report *report, const struct tx_queue *queue)
{
	array_each(poller, &report->dpdk.pollers)
		if ((*poller)->thread->tid == queue->id.tid)
			return *poller;
	return NULL;
}

static uint64_t missed_packets(const struct report *report, uint64_t pid)
{
	uint64_t missed = 0, owner = dpdk_owner(&report->dpdk, pid);

	array_each(port, &report->dpdk.ports)
		missed += (*port)->pid == owner ? (*port)->counts.stats.rx_missed : 0;
	return missed;
}

/* Each try counts as a refusal, so a brief wait that harms nothing can make a large share. */
static bool limits(const struct report *report, const struct tx_queue *queue)
{
	const struct tx_counts *counts = &queue->counts;
	const struct poller *poller = poller_of(report, queue);

	if (!(tx_refused_pct(counts) >= TX_LIMITED_PCT))
		return false;
	if (tx_habit(counts) != TX_RETRIES && tx_habit(counts) != TX_GIVES_UP)
		return true;
	return tx_dropped_pct(counts) >= TX_LIMITED_PCT || !poller || !poller->counts.packets ||
	       poller_backlog_pct(poller) >= OVERLOADED_BACKLOG_PCT ||
	       missed_packets(report, queue->id.pid);
}

bool waits_to_send(const struct report *report, const struct poller *poller)
{
	array_each(queue, &report->dpdk.tx_queues) {
		const struct tx_counts *counts = &(*queue)->counts;

		if ((*queue)->id.tid == poller->thread->tid &&
		    counts->retried_packets > counts->accepted_packets)
			return true;
	}
	return false;
}

bool tx_holds_back(const struct verdict *verdict, const struct report *report, uint64_t pid)
{
	array_each(poller, &report->dpdk.pollers)
		if (dpdk_owner(&report->dpdk, (*poller)->thread->pid) ==
			    dpdk_owner(&report->dpdk, pid) &&
		    waits_to_send(report, *poller))
			return verdict_is(verdict, LIMIT_TX_QUEUE);
	return false;
}

static const char *say_habit(struct verdict *verdict, const struct report *report,
			     const struct tx_queue *queue)
{
	const struct tx_counts *counts = &queue->counts;
	struct figure dropped = units_count(counts->abandoned_packets);
	uint64_t missed = missed_packets(report, queue->id.pid);

	switch (tx_habit(counts)) {
	case TX_DROPS:
		return say(verdict, " The program drops them: %s are lost.", dropped.text);
	case TX_GIVES_UP:
		return say(verdict,
			   " The program retries, but gives up on %s of its packets: %s are lost.",
			   units_percent(tx_dropped_pct(counts)).text, dropped.text);
	case TX_RETRIES:
		if (!missed)
			return " The program retries until they are taken, so they are late but "
			       "not lost.";
		return say(verdict,
			   " The program retries until they are taken, so the loss moves to Rx, "
			   "where %s were missed.",
			   units_count(missed).text);
	default:
		return "";
	}
}

static bool is_worse(const struct report *report, const struct tx_queue *queue,
		     const struct tx_queue *other)
{
	if (!other || limits(report, queue) != limits(report, other))
		return !other || limits(report, queue);
	return tx_refused_packets(&queue->counts) > tx_refused_packets(&other->counts);
}

/* A packet that the program drops is worth a word however rare: it fails a zero-loss test. */
static bool is_notable(const struct tx_counts *counts)
{
	return counts->offered_packets >= LEAST_PACKETS &&
	       (tx_refused_pct(counts) >= TX_REFUSED_PCT || counts->abandoned_packets);
}

void rule_tx_refused(struct verdict *verdict, const struct report *report)
{
	const struct tx_queue *worst = NULL;

	array_each(queue, &report->dpdk.tx_queues)
		if (is_notable(&(*queue)->counts) && is_worse(report, *queue, worst))
			worst = *queue;
	if (!worst)
		return;

	const struct tx_counts *counts = &worst->counts;
	bool is_limit = limits(report, worst);
	struct finding *finding = finding_add(
		verdict, (struct finding){
				 .id = "tx-refused",
				 .severity = is_limit ? SEVERITY_CRITICAL : SEVERITY_WARNING,
				 .confidence = CONFIDENCE_OBSERVED,
				 .limit = is_limit ? LIMIT_TX_QUEUE : LIMIT_UNDECIDED,
			 });

	finding->summary =
		say(verdict,
		    "Port %" PRIu64 " does not send as fast as it is asked to: Tx queue %" PRIu64
		    " refused %s of the packets offered, and took %s.%s",
		    worst->id.port, worst->id.queue, units_percent(tx_refused_pct(counts)).text,
		    units_scaled(tx_accepted_pps(counts), "pps").text,
		    say_habit(verdict, report, worst));
	finding->advice =
		say(verdict,
		    "Check the link's speed, pause frames and the receiver. If it happens "
		    "only in bursts, enlarge the Tx ring%s.",
		    tx_habit(counts) == TX_DROPS ? " or retry" : "");
	finding_evidence(finding, "refused", tx_refused_pct(counts), "%");
	finding_evidence(finding, "offered", counts->offered_packets, "packets");
	finding_evidence(finding, "accepted", counts->accepted_packets, "packets");
	if (tx_habit(counts) == TX_UNTOLD)
		return;
	finding_evidence(finding, "retried", counts->retried_packets, "packets");
	finding_evidence(finding, "dropped", counts->abandoned_packets, "packets");
}
