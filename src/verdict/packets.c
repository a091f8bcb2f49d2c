/* Packets that were lost on their way in. */
#include <inttypes.h>

#include "analyze/gaps/gaps.h"
#include "verdict/rules.h"

void rule_mbuf_failures(struct verdict *verdict, const struct report *report)
{
	const struct port *worst = NULL;

	array_each(port, &report->dpdk.ports)
		if ((*port)->counts.stats.mbuf_failures >
		    (worst ? worst->counts.stats.mbuf_failures : 0))
			worst = *port;
	if (!worst)
		return;

	const struct dpdk_port_stats_record *stats = &worst->counts.stats;
	bool limits = percent(stats->mbuf_failures, stats->mbuf_failures + stats->rx_packets) >=
		      MBUF_LIMITED_PCT;
	struct finding *finding = finding_add(
		verdict, (struct finding){
				 .id = "mbuf-failures",
				 .severity = limits ? SEVERITY_CRITICAL : SEVERITY_WARNING,
				 .confidence = CONFIDENCE_OBSERVED,
				 .limit = limits ? LIMIT_BUFFERS : LIMIT_UNDECIDED,
			 });

	finding->summary = say(verdict,
			       "Port %" PRIu64
			       " runs out of packet buffers: its driver failed to get %s mbufs.",
			       worst->port, units_count(stats->mbuf_failures).text);
	finding->advice = "Enlarge the mbuf pool, or find what holds or leaks its buffers.";
	finding_evidence(finding, "mbuf failures", stats->mbuf_failures, "");
}

static double longest_stall_ns(const struct poller *poller)
{
	return poller->counts.stall_max_ns;
}

static void explain_drops(struct verdict *verdict, struct finding *finding,
			  const struct report *report, const struct port *port)
{
	if (verdict_is_decided(verdict)) {
		finding->advice = "Deal with the limit above first: a receive ring overflows when "
				  "it is not emptied in time.";
		return;
	}

	struct worst_poller stalled = worst_poller(report, longest_stall_ns, RING_FILLING_STALL_NS);
	const struct port_gaps *gaps = gaps_of_port(report->gaps, port->pid, port->port);
	const char *doubt = "no poller is saturated or stalls";

	if (!report->dpdk.pollers.count)
		doubt = "no polls were counted";
	else if (gaps && gaps->explained_packets)
		doubt = say(verdict,
			    "no poller is saturated, and gaps between polls account for only %s",
			    units_percent(port_explained_pct(gaps)).text);
	else if (gaps)
		doubt = "no poller is saturated, and the drops do not line up with gaps between "
			"polls";
	finding->confidence = CONFIDENCE_INFERRED;
	if (blame_bursts_for_drops(verdict, finding, report, port))
		return;
	/* Older recordings have stalls, but not when each of them was. */
	if (stalled.poller && !gaps) {
		finding->limit = LIMIT_STALLS;
		finding->summary = say(
			verdict,
			"%s No poller is saturated, but thread %s stopped polling for up to %s.",
			finding->summary, say_thread(verdict, stalled.poller->thread),
			units_time(stalled.score).text);
		finding->advice = "Enlarge the Rx ring and isolate the poller's CPU; if the drops "
				  "go, the stalls caused them.";
		finding_evidence(finding, "longest stall", stalled.score, "ns");
		return;
	}
	finding->limit = LIMIT_UNKNOWN;
	finding->summary = say(verdict, "%s Cannot tell why: %s.", finding->summary, doubt);
	finding->advice = "Enlarge the Rx ring: if the drops go, they came from bursts. If not, "
			  "try one more core, and then suspect the NIC or PCIe.";
}

void rule_packet_drops(struct verdict *verdict, const struct report *report)
{
	const struct port *worst = NULL;

	array_each(port, &report->dpdk.ports)
		if ((*port)->counts.stats.rx_missed > (worst ? worst->counts.stats.rx_missed : 0) &&
		    !gaps_explain_drops(report, (*port)->pid, (*port)->port) &&
		    !tx_holds_back(verdict, report, (*port)->pid))
			worst = *port;
	if (!worst)
		return;

	const struct port_counts *counts = &worst->counts;
	struct finding *finding = finding_add(verdict, (struct finding){
							       .id = "packet-drops",
							       .severity = SEVERITY_CRITICAL,
							       .confidence = CONFIDENCE_OBSERVED,
						       });

	finding->summary =
		say(verdict, "Port %" PRIu64 " dropped %s packets, %s of those that reached it.",
		    worst->port, units_count(counts->stats.rx_missed).text,
		    units_percent(port_missed_pct(counts)).text);
	finding_evidence(finding, "missed", counts->stats.rx_missed, "packets");
	finding_evidence(finding, "missed share", port_missed_pct(counts), "%");
	explain_drops(verdict, finding, report, worst);
}
