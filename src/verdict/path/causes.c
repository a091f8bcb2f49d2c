/* Counters of a NIC that name their own cause. */
#include "verdict/path/path.h"

static double over_allowance(const struct nic *nic)
{
	return nic->figures.per_s.over_allowance;
}

void rule_nic_quota(struct verdict *verdict, const struct report *report)
{
	const struct nic *nic = worst_nic(report, over_allowance);
	const char *counters = NULL;

	if (!nic)
		return;
	array_each(counter, &nic->evidence)
		if (strstr(counter->name, "allowance"))
			counters = counters ? say(verdict, "%s, %s", counters, counter->name)
					    : counter->name;

	struct finding *finding =
		path_finding(verdict, "allowance-exceeded", LIMIT_QUOTA, CONFIDENCE_OBSERVED);
	finding->summary =
		say(verdict,
		    "The instance's network quota is the limit: the cloud queues or drops "
		    "%s of the packets of %s (%s).",
		    say_pps(over_allowance(nic)), say_nic(verdict, nic),
		    counters ?: "its allowance counters");
	finding->advice = "Use a larger instance, or spread the traffic over several: the counter "
			  "then stops rising. Tuning this host will not help.";
	finding_evidence(finding, "over the allowance", over_allowance(nic), "pps");
	add_flow_evidence(finding, nic);
}

/* DPDK's Tx calls are counted by the probe, which has a rule of its own. */
static double tx_full_pct(const struct nic *nic)
{
	const struct nic_flow *flow = &nic->figures.per_s;
	double pct = percent(flow->tx_full, fmax(flow->delivered, flow->sent + flow->tx_full));

	return pct >= TX_LIMITED_PCT && nic->figures.total.tx_full >= LEAST_PACKETS &&
			       !nic_is_dpdk(nic)
		       ? pct
		       : 0;
}

static void explain_egress(struct verdict *verdict, struct finding *finding, const struct nic *nic)
{
	const struct nic_figures *figures = &nic->figures;
	const char *cause = "";

	finding->advice = "Send less, or spread it over more Tx queues: if the drops go while the "
			  "rate sent holds, the port cannot send faster from one queue.";
	if (figures->tx_wire_pct >= LINK_FULL_PCT) {
		finding->limit = LIMIT_LINK;
		cause = " Its link is full.";
		finding->advice = "Only a faster link, or a second one, sends more.";
	} else if (figures->per_s.pauses_received >= PAUSING_PER_S) {
		cause = " Its link partner holds it back with pause frames.";
		finding->advice = "Look at the receiver: it is that one which cannot keep up.";
	} else if (figures->pcie_read_stall_pct >= PCIE_STALLED_PCT) {
		cause = " The NIC waits for PCIe as it fetches them.";
	} else if (figures->tx_wire_pct < LINK_FULL_PCT) {
		finding_rule_out(finding, say(verdict, "the link, which is %s full",
					      units_percent(figures->tx_wire_pct).text));
	}
	finding->summary = say(verdict, "%s%s", finding->summary, cause);
}

void rule_nic_tx_full(struct verdict *verdict, const struct report *report)
{
	const struct nic *nic = worst_nic(report, tx_full_pct);

	if (!nic)
		return;

	const struct nic_flow *flow = &nic->figures.per_s;
	struct finding *finding =
		path_finding(verdict, "tx-queue-full", LIMIT_TX_QUEUE, CONFIDENCE_OBSERVED);
	finding->summary =
		say(verdict, "The Tx queues of %s are full: %s are lost there, %s of its packets.",
		    say_nic(verdict, nic), say_pps(flow->tx_full),
		    units_percent(tx_full_pct(nic)).text);
	explain_egress(verdict, finding, nic);
	finding_evidence(finding, "lost at a full Tx queue", flow->tx_full, "pps");
	finding_evidence(finding, "sent", flow->sent, "pps");
	finding_evidence(finding, "delivered", flow->delivered, "pps");
}

static double allocation_failure_pct(const struct nic *nic)
{
	const struct nic_flow *flow = &nic->figures.per_s;

	return nic_is_dpdk(nic) ? 0 : percent(flow->alloc_failures, flow->offered);
}

void rule_nic_allocation(struct verdict *verdict, const struct report *report)
{
	const struct nic *nic = worst_nic(report, allocation_failure_pct);

	/* With zero copy, the driver counts an empty fill ring as such a failure. */
	if (!nic || verdict_is(verdict, LIMIT_BUFFERS))
		return;

	bool limits = allocation_failure_pct(nic) >= MBUF_LIMITED_PCT && nic_is_losing(nic);
	struct finding *finding =
		path_finding(verdict, "allocation-failures",
			     limits ? LIMIT_BUFFERS : LIMIT_UNDECIDED, CONFIDENCE_OBSERVED);
	finding->severity = limits ? SEVERITY_CRITICAL : SEVERITY_WARNING;
	finding->summary = say(verdict, "The driver of %s failed %s times to get a receive buffer.",
			       say_nic(verdict, nic),
			       units_count((uint64_t)nic->figures.total.alloc_failures).text);
	finding->advice =
		"Free memory on the NIC's node, or raise vm.min_free_kbytes. With AF_XDP, "
		"refill the fill ring sooner.";
	finding_evidence(finding, "failures", nic->figures.per_s.alloc_failures, "/s");
}

static double damaged_frames(const struct nic *nic)
{
	return nic->figures.per_s.errors;
}

static double signal_errors(const struct nic *nic)
{
	return nic->figures.per_s.pcie_signal_errors;
}

static void warn_of_errors(struct verdict *verdict, struct finding draft, double per_s)
{
	draft.severity = SEVERITY_WARNING;
	draft.confidence = CONFIDENCE_OBSERVED;
	finding_evidence(finding_add(verdict, draft), "errors", per_s, "/s");
}

void rule_nic_errors(struct verdict *verdict, const struct report *report)
{
	const struct nic *nic = worst_nic(report, damaged_frames);

	if (nic)
		warn_of_errors(
			verdict,
			(struct finding){
				.id = "damaged-frames",
				.summary = say(verdict, "Damaged or oversized frames reach %s.",
					       say_nic(verdict, nic)),
				.advice = "Check the cable, the optics, and the MTU at both ends.",
			},
			damaged_frames(nic));
	nic = worst_nic(report, signal_errors);
	if (nic)
		warn_of_errors(
			verdict,
			(struct finding){
				.id = "pcie-signal-errors",
				.summary = say(verdict, "The PCIe link of %s keeps retraining.",
					       say_nic(verdict, nic)),
				.advice = "Reseat the card, or try another slot or riser.",
			},
			signal_errors(nic));
}
