/*
 * A NIC that loses packets: is it the CPU or the I/O path?
 *
 * Drops at the port rise either way, since a full ring pushes back into the NIC. Drops at the ring
 * rise only when software is late. So the ring decides, and the CPUs' own figures back it up.
 */
#include "analyze/io/io.h"
#include "analyze/memory/memory.h"
#include "analyze/pci/pci.h"
#include "verdict/path/path.h"

struct loss {
	struct verdict *verdict;
	const struct report *report;
	const struct nic *nic;
	const struct nic_flow *flow; /* a second */
	const char *name;
	struct receiver receiver;
	double port_pct; /* of the offered packets */
	double ring_pct; /* of those that passed the port */
};

static double lost_packets(const struct nic *nic)
{
	return nic_is_losing(nic) ? nic_drops(&nic->figures.total) + 1 : 0;
}

/* "eth0 drops 12.0 Mpps of 98.2 Mpps" */
static const char *say_loss(const struct loss *loss)
{
	if (!(nic_loss_pct(loss->nic) >= RARE_LOSS_PCT))
		return say(loss->verdict, "%s holds its sender back with pause frames", loss->name);
	if (isnan(loss->flow->offered))
		return say(loss->verdict, "%s has dropped %s of its packets", loss->name,
			   units_percent(nic_loss_pct(loss->nic)).text);
	return say(loss->verdict, "%s drops %s of %s", loss->name, say_pps(nic_drops(loss->flow)),
		   say_pps(loss->flow->offered));
}

/* An earlier finding that says why software was late, or why packets never came. */
static struct finding *known_cause(const struct loss *loss)
{
	struct finding *earlier = verdict_so_far(loss->verdict);

	return earlier && earlier->limit != LIMIT_TX_QUEUE && earlier->limit != LIMIT_LINK &&
			       earlier->limit != LIMIT_UNKNOWN
		       ? earlier
		       : NULL;
}

static struct finding *cannot_tell(const struct loss *loss, const char *why)
{
	struct verdict *verdict = loss->verdict;

	/* The rule for a DPDK port's missed packets may yet find a stall to blame. */
	if (known_cause(loss) || (nic_is_dpdk(loss->nic) && loss->report->dpdk.ports.count))
		return NULL;

	struct finding *finding =
		path_finding(verdict, "unexplained-loss", LIMIT_UNKNOWN, CONFIDENCE_INFERRED);
	finding->summary = say(verdict, "Cannot tell why %s: %s.", say_loss(loss), why);
	finding->advice = say(verdict, "%s %s", experiment_measure(verdict, loss->nic),
			      experiment_or_squeeze(verdict, loss->report, loss->nic,
						    experiment_add_core(verdict, loss->nic)));
	return finding;
}

static const char *say_lateness(const struct loss *loss)
{
	if (!(loss->ring_pct >= RARE_LOSS_PCT))
		return say_loss(loss);
	return say(loss->verdict, "%s drops %s for want of free descriptors", loss->name,
		   say_pps(loss->flow->ring_drops));
}

static struct finding *blame_bursts(const struct loss *loss)
{
	if (known_cause(loss))
		return NULL;

	struct verdict *verdict = loss->verdict;
	struct finding *finding =
		path_finding(verdict, "ring-overflows", LIMIT_STALLS, CONFIDENCE_INFERRED);

	finding->summary = say(verdict, "Bursts or stalls overflow the Rx rings: %s, though %s.",
			       say_lateness(loss), loss->receiver.sign);
	finding->advice = experiment_enlarge_ring(verdict, loss->nic);
	finding_rule_out(finding, "a lack of CPU, since there is room on average");
	return finding;
}

static void clear_io_path(const struct loss *loss, struct finding *finding)
{
	if (loss->ring_pct >= LIMITING_LOSS_PCT)
		finding_rule_out(finding, "PCIe and the NIC as the first limit, since they pass "
					  "more than software takes");
	if (loss->port_pct >= LIMITING_LOSS_PCT && loss->ring_pct >= LIMITING_LOSS_PCT)
		finding->summary = say(loss->verdict,
				       "%s The port drops %s too, so the gain from faster software "
				       "may stop at %.0f%%.",
				       finding->summary, say_pps(loss->flow->port_drops),
				       percent(loss->flow->ring_drops, loss->flow->delivered));
}

static struct finding *blame_cpu(const struct loss *loss)
{
	struct finding *cause = known_cause(loss);

	if (cause && cause->limit == LIMIT_CPU && nic_is_dpdk(loss->nic))
		clear_io_path(loss, cause);
	if (cause)
		return NULL;

	struct verdict *verdict = loss->verdict;
	bool saturated = receiver_is_saturated(&loss->receiver);
	bool seen = saturated && loss->ring_pct >= LIMITING_LOSS_PCT;
	struct finding *finding = path_finding(verdict, "software-too-slow", LIMIT_CPU,
					       seen ? CONFIDENCE_OBSERVED : CONFIDENCE_INFERRED);

	finding->summary = saturated
				   ? say(verdict, "The CPU is the limit: %s, and %s.",
					 say_lateness(loss), loss->receiver.sign)
				   : say(verdict, "Software is the limit, most likely its CPU: %s.",
					 say_lateness(loss));
	finding->advice = experiment_or_squeeze(verdict, loss->report, loss->nic,
						experiment_add_core(verdict, loss->nic));
	clear_io_path(loss, finding);
	return finding;
}

static bool nic_waits_for_pcie(const struct nic_figures *figures)
{
	return figures->total.pcie_stall_events > 0 || figures->total.pcie_drops > 0 ||
	       figures->pcie_write_stall_pct >= PCIE_STALLED_PCT ||
	       figures->pcie_read_stall_pct >= PCIE_STALLED_PCT;
}

/* Of usable: the host's counters if they saw transactions, or else the model. */
static double link_pct(const struct loss *loss)
{
	const struct io_device *device = io_device_of(loss->report, loss->nic);
	const struct pcie_load *load = pcie_load_of(loss->report, loss->nic);
	double modelled_pct = load ? load->usable_pct[load->busier] : NAN;

	if (!device || isnan(device->link_pct))
		return modelled_pct;
	return device->link_pct_is_least ? fmax(device->link_pct, modelled_pct) : device->link_pct;
}

static const char *add_suspect(const struct loss *loss, const char *others, const char *suspect)
{
	return others ? say(loss->verdict, "%s, and at %s", others, suspect) : suspect;
}

/* What was measured that can hold a NIC up on a link that is not full, or NULL. */
static const char *say_behind_link(const struct loss *loss, struct finding *finding)
{
	const struct report *report = loss->report;
	const struct io_device *device = io_device_of(report, loss->nic);
	const struct pci_device *pci = pci_device_of(report, loss->nic);
	const struct memory_place *dram = memory_judged(report->memory);
	double misses = device ? device->iotlb_misses_per_packet : NAN;
	double dram_pct = dram ? dram->dram_pct : NAN;
	const char *suspects = NULL;

	finding_evidence(finding, "IOTLB misses a packet", misses, "");
	finding_evidence(finding, "DRAM in use", dram_pct, "%");
	if (misses >= IOTLB_BOUND_PER_PACKET)
		suspects = "the IOMMU, whose cache (IOTLB) misses";
	if (dram_pct >= BUSY_DRAM_PCT)
		suspects = add_suspect(loss, suspects, "DRAM, which is near its peak");
	if (pci && percent(pci->memory_bytes.remote, pci->memory_bytes.all) >= BUSY_THREAD_PCT)
		suspects = add_suspect(loss, suspects, "memory on the other socket");
	return suspects;
}

static const char *say_pcie_signs(const struct loss *loss, struct finding *finding, double pct)
{
	struct verdict *verdict = loss->verdict;
	const char *use = say(verdict, "its link carries %.1f%% of its usable capacity", pct);

	if (!nic_waits_for_pcie(&loss->nic->figures))
		return use;
	if (isnan(pct))
		return "the NIC reports waiting for PCIe";
	if (pct >= PCIE_FULL_PCT)
		return say(verdict, "%s. The NIC also reports waiting for it", use);
	return say(verdict, "the NIC reports waiting for PCIe. Yet %s, so look behind it, at %s",
		   use, say_behind_link(loss, finding) ?: "the IOMMU, DRAM or the other socket");
}

static struct finding *blame_io_path(const struct loss *loss)
{
	struct verdict *verdict = loss->verdict;
	const struct nic_figures *figures = &loss->nic->figures;
	double pct = link_pct(loss);
	bool is_pcie = pct >= PCIE_FULL_PCT || nic_waits_for_pcie(figures);
	bool seen = !is_pcie && receiver_has_room(&loss->receiver) &&
		    loss->port_pct >= LIMITING_LOSS_PCT && !isnan(loss->ring_pct);
	struct finding *finding =
		path_finding(verdict, is_pcie ? "pcie-limited" : "io-path-limited",
			     is_pcie ? LIMIT_PCIE : LIMIT_IO_PATH,
			     seen ? CONFIDENCE_OBSERVED : CONFIDENCE_INFERRED);
	const char *where = say(verdict, "%s while software keeps up", say_loss(loss));

	if (is_pcie)
		finding->summary =
			say(verdict, "PCIe is the likely limit, not the CPU: %s, and %s.", where,
			    say_pcie_signs(loss, finding, pct));
	else
		finding->summary = say(
			verdict,
			"The I/O path is the limit, not the CPU: %s. Nothing tells PCIe "
			"from the NIC's own packet rate%s.",
			where,
			isnan(pct) ? ""
				   : say(verdict,
					 "; the link carries %.1f%% of its usable capacity", pct));

	const char *suspects = is_pcie ? NULL : say_behind_link(loss, finding);
	if (suspects)
		finding->summary = say(verdict, "%s Look first at %s.", finding->summary, suspects);
	if (receiver_is_saturated(&loss->receiver))
		finding->summary = say(verdict, "%s The CPU would be next: %s.", finding->summary,
				       loss->receiver.sign);
	finding->advice =
		experiment_or_squeeze(verdict, loss->report, loss->nic,
				      experiment_lighten_pcie(verdict, loss->report, loss->nic));
	if (!isnan(loss->ring_pct))
		finding_rule_out(finding,
				 say(verdict,
				     "software, since only %s of the packets find no descriptor",
				     units_percent(loss->ring_pct).text));
	if (receiver_has_room(&loss->receiver))
		finding_rule_out(finding, say(verdict, "the CPU, since %s", loss->receiver.sign));
	finding_evidence(finding, "PCIe link in use", pct, "%");
	finding_evidence(finding, "PCIe stall events", figures->per_s.pcie_stall_events, "/s");
	finding_evidence(finding, "PCIe writes stalled", figures->pcie_write_stall_pct, "%");
	finding_evidence(finding, "PCIe reads stalled", figures->pcie_read_stall_pct, "%");
	return finding;
}

/* The driver does not say where the packets were lost, so only the receiver can. */
static struct finding *judge_without_ring(const struct loss *loss)
{
	if (receiver_is_saturated(&loss->receiver) && !loss->nic->bypassed)
		return blame_cpu(loss);
	/* A ring overflows only while its poller is away or takes full bursts. */
	if (nic_is_dpdk(loss->nic) && receiver_has_room(&loss->receiver) &&
	    !bursts_explain_drops(loss->report, loss->nic->setup.pid, loss->nic->setup.port) &&
	    nic_loss_pct(loss->nic) >= fmax(LIMITING_LOSS_PCT, 2 * loss->receiver.held_up_pct) &&
	    !(loss->nic->setup.flags & NIC_VIRTUAL_FUNCTION) && nic_has_a_wire(loss->nic))
		return blame_io_path(loss);
	if (loss->nic->bypassed)
		return cannot_tell(loss,
				   "the kernel does not get this traffic, so drops at the rings "
				   "and the pollers' load are not in its counters");
	return cannot_tell(loss,
			   "its counters do not tell drops at the ring from drops at the port");
}

/* NULL leaves it to another rule. */
static struct finding *judge(const struct loss *loss)
{
	const struct receiver *receiver = &loss->receiver;
	const char *doubt = nic_doubt(loss->verdict, loss->nic);
	bool port_leads = loss->port_pct >= LIMITING_LOSS_PCT;
	bool pauses = loss->flow->pauses_sent >= PAUSING_PER_S;

	/* With no port in the way, a saturated CPU explains any loss however brief the run. */
	if (!nic_has_a_wire(loss->nic) && receiver_is_saturated(receiver) &&
	    loss->nic->figures.seconds > 0)
		return blame_cpu(loss);
	if (doubt)
		return cannot_tell(loss, doubt);
	if (loss->ring_pct >= LIMITING_LOSS_PCT ||
	    (!port_leads && loss->ring_pct >= RARE_LOSS_PCT && receiver->state))
		return receiver->state == RECEIVER_IDLE ? blame_bursts(loss) : blame_cpu(loss);
	if (isnan(loss->ring_pct) || loss->flow->merged_drops > nic_drops(loss->flow) / 2)
		return judge_without_ring(loss);
	if (!port_leads && pauses && receiver_is_saturated(receiver))
		return blame_cpu(loss);
	if (receiver->state == RECEIVER_BACKLOGGED)
		return cannot_tell(
			loss, say(loss->verdict,
				  "the rings drop nothing, yet %s, so they may be pushing back",
				  receiver->sign));
	if (port_leads || (pauses && receiver_has_room(receiver)))
		return blame_io_path(loss);
	return cannot_tell(loss,
			   pauses ? "pauses hide where packets would be lost, and nothing shows "
				    "how busy the CPUs are"
				  : "the loss is too slight to show a steady limit");
}

/* Shares of packets hold whenever they were lost, but means over time do not. */
static void note_unsteady(const struct loss *loss, struct finding *finding)
{
	const struct timeline *timeline = &loss->report->timeline;
	const struct nic_figures *first = NULL, *last = NULL;
	size_t losing = 0;

	array_each(figures, &loss->nic->series) {
		if (nic_drops(&figures->total) > 0 || figures->total.pauses_sent > 0) {
			first = first ?: figures;
			last = figures;
			losing++;
		}
	}
	if (!first || percent(losing, loss->nic->series.count) >= STEADY_PCT)
		return;

	double from_s = seconds(first->start_ns),
	       to_s = seconds(last->start_ns + timeline->interval_ns);
	finding->confidence = CONFIDENCE_INFERRED;
	finding->advice =
		say(loss->verdict,
		    "It loses only at times, so first look at those alone, with --from %g "
		    "--to %g. %s",
		    from_s, to_s, finding->advice);
}

static bool explain_loss(struct verdict *verdict, const struct report *report,
			 const struct nic *nic)
{
	const struct nic_flow *total = &nic->figures.total;
	struct loss loss = {
		.verdict = verdict,
		.report = report,
		.nic = nic,
		.flow = &nic->figures.per_s,
		.name = say_nic(verdict, nic),
		.receiver = receiver_of(verdict, report, nic),
		.port_pct = percent(total->port_drops, total->offered),
		.ring_pct = percent(total->ring_drops, total->offered - or_zero(total->port_drops)),
	};
	struct finding *finding = judge(&loss);

	if (!finding)
		return false;
	add_flow_evidence(finding, nic);
	receiver_back_up(verdict, report, finding, &loss.receiver, nic);
	note_unsteady(&loss, finding);
	return true;
}

void rule_nic_loss(struct verdict *verdict, const struct report *report)
{
	const struct nic *nic = worst_nic(report, lost_packets);

	if (nic && (gaps_explain_drops(report, nic->setup.pid, nic->setup.port) ||
		    tx_holds_back(verdict, report, nic->setup.pid)))
		nic = NULL;
	if (!nic || !explain_loss(verdict, report, nic) || !nic_is_dpdk(nic))
		rule_packet_drops(verdict, report);
}
