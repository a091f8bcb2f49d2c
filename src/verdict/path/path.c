#include "verdict/path/path.h"

/* The kernel sees only the port of a NIC that DPDK drives, and DPDK's own counters say more. */
static bool has_dpdk_twin(const struct nics *nics, const struct nic *nic)
{
	array_each(other, &nics->all)
		if (!nic_is_dpdk(nic) && nic_is_dpdk(*other) && (*other)->counted &&
		    *nic->setup.pci_address &&
		    strcmp(nic->setup.pci_address, (*other)->setup.pci_address) == 0)
			return true;
	return false;
}

const struct nic *worst_nic(const struct report *report, double (*score)(const struct nic *))
{
	const struct nic *worst = NULL;

	if (!report->nics)
		return NULL;
	array_each(nic, &report->nics->all)
		if ((*nic)->counted && !((*nic)->bypassed && has_dpdk_twin(report->nics, *nic)) &&
		    score(*nic) > (worst ? score(worst) : 0))
			worst = *nic;
	return worst;
}

const char *nic_doubt(struct verdict *verdict, const struct nic *nic)
{
	const struct nic_figures *figures = &nic->figures;

	if (!(figures->seconds > 0))
		return "its counters are totals over an unknown time";
	if (nic->resets)
		return "its counters were reset during the run";
	if (!nic->rates_printed &&
	    figures->seconds < (nic_is_veth(nic) ? seconds(LEAST_RUN_NS) : LEAST_NIC_S))
		return say(verdict, "it was counted for %.1f s, and it takes 2", figures->seconds);
	if (!nic_balances(&figures->total))
		return say(verdict, "its counters leave %s of the packets unaccounted for",
			   units_percent(percent(fabs(figures->total.unaccounted),
						 figures->total.offered))
				   .text);
	return NULL;
}

bool nic_is_losing(const struct nic *nic)
{
	return (nic->figures.total.offered >= LEAST_PACKETS &&
		nic_loss_pct(nic) >= RARE_LOSS_PCT) ||
	       nic->figures.per_s.pauses_sent >= PAUSING_PER_S;
}

void add_flow_evidence(struct finding *finding, const struct nic *nic)
{
	const struct nic_flow *flow = &nic->figures.per_s;

	finding_evidence(finding, "offered", flow->offered, "pps");
	finding_evidence(finding, "dropped at the port", flow->port_drops, "pps");
	finding_evidence(finding, "dropped at the ring", flow->ring_drops, "pps");
	finding_evidence(finding, "dropped at the port or ring", flow->merged_drops, "pps");
	finding_evidence(finding, "delivered", flow->delivered, "pps");
	if (flow->pauses_sent > 0)
		finding_evidence(finding, "pause frames sent", flow->pauses_sent, "/s");
}

struct finding *path_finding(struct verdict *verdict, const char *id, enum limit limit,
			     enum confidence confidence)
{
	enum severity severity = limit == LIMIT_NONE	  ? SEVERITY_INFO
				 : limit == LIMIT_UNKNOWN ? SEVERITY_WARNING
							  : SEVERITY_CRITICAL;

	return finding_add(verdict, (struct finding){ .id = id,
						      .severity = severity,
						      .confidence = confidence,
						      .limit = limit });
}
