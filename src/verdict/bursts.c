/*
 * Drops from bursts that are too brief to show as a backlog. A ring overflows only when it is full,
 * and is then emptied by full polls. So such drops come and go with those polls or, if the bursts
 * are many, most polls with packets are full. Drops at the port leave the polls as they were.
 */
#include "analyze/correlation.h"
#include "verdict/rules.h"

static bool is_of_port(const struct rx_queue *queue, const struct port *port)
{
	return queue->owner == port->pid && queue->id.port == port->port;
}

static double packets_in_full_polls(const struct report *report, const struct port *port,
				    uint64_t start_ns)
{
	double packets = 0;

	array_each(queue, &report->dpdk.queues) {
		const struct poll_counts *counts =
			is_of_port(*queue, port) ? polls_at(&(*queue)->series, start_ns) : NULL;

		packets += counts ? (double)counts->full_polls * (double)(*queue)->full_batch : 0;
	}
	return packets;
}

/* Full polls follow a stall too. But stalls lose no more than their share of the time. */
static bool stalls_could_explain(const struct report *report, const struct port *port)
{
	array_each(poller, &report->dpdk.pollers)
		array_each(queue, &(*poller)->queues)
			if (is_of_port(*queue, port) &&
			    2 * poller_stall_pct(*poller) >= port_missed_pct(&port->counts))
				return true;
	return false;
}

/* The share of the packets that came in full polls, if that explains the port's drops; or else 0.
 */
static double burst_pct(const struct report *report, const struct port *port)
{
	struct correlation sums = { 0 };
	double all_full = 0;

	array_each(counts, &port->series) {
		double full = packets_in_full_polls(report, port, counts->start_ns);

		all_full += full;
		/* A late reading adds to both the drops and the packets, but not to the share. */
		if (counts->stats.rx_packets)
			correlation_add(&sums, port_missed_pct(counts), full);
	}

	double pct = share_pct(all_full, port->polled.packets);
	bool follows = sums.count >= LEAST_BURST_INTERVALS &&
		       correlation_of(&sums, LEAST_BURST_VARIATION) >= BURST_CORRELATION;
	bool is_all_bursts =
		pct >= BURSTY_TRAFFIC_PCT && port_missed_pct(&port->counts) >= LIMITING_LOSS_PCT;

	if (!(follows || is_all_bursts) ||
	    (double)port->counts.stats.rx_missed > MOST_BURST_OVERLOAD * all_full ||
	    stalls_could_explain(report, port))
		return 0;
	return pct;
}

bool bursts_explain_drops(const struct report *report, uint64_t pid, uint64_t number)
{
	array_each(port, &report->dpdk.ports)
		if ((*port)->pid == pid && (*port)->port == number)
			return burst_pct(report, *port) > 0;
	return false;
}

bool blame_bursts_for_drops(struct verdict *verdict, struct finding *finding,
			    const struct report *report, const struct port *port)
{
	double pct = burst_pct(report, port);

	if (!(pct > 0))
		return false;
	finding->limit = LIMIT_STALLS;
	finding->summary = say(verdict,
			       "%s It keeps up on average, but %s of the packets come in bursts "
			       "that fill its polls, and those seem to overflow the Rx ring.",
			       finding->summary, units_percent(pct).text);
	finding->advice = "Enlarge the Rx ring to hold a burst, pace the sender, or spread the "
			  "traffic over more queues and cores.";
	finding_evidence(finding, "received in full polls", pct, "%");
	return true;
}
