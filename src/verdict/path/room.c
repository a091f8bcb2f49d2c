/* NICs and receive paths that lose little or nothing: a full link, a full CPU, or room to spare. */
#include <inttypes.h>

#include "analyze/napi/napi.h"
#include "verdict/load.h"
#include "verdict/path/path.h"

static double arrivals(const struct nic *nic)
{
	return or_zero(fmax(nic->figures.total.offered, nic->figures.total.delivered));
}

/* Of a forwarder's two NICs, the one that receives has more to tell. */
static double packets(const struct nic *nic)
{
	return fmax(arrivals(nic), or_zero(nic->figures.total.sent) / SENDER_RATIO);
}

/* What a sender cannot send waits or is dropped above the driver, where no NIC counts it. */
static bool is_sender(const struct nic *nic)
{
	return nic && packets(nic) > arrivals(nic);
}

/* The speed that the link is full at, known or else told by the rate itself, or NAN. */
static double full_speed(const struct nic *nic, double wire_bits_per_s, double wire_pct)
{
	if (nic->setup.speed_bits_per_s)
		return wire_pct >= LINK_FULL_PCT && wire_pct <= OVERFULL_LINK_PCT
			       ? (double)nic->setup.speed_bits_per_s
			       : NAN;
	return nic_filled_speed(wire_bits_per_s);
}

static double filled_speed(const struct nic *nic)
{
	const struct nic_figures *figures = &nic->figures;

	if (nic_is_losing(nic) || !nic_has_a_wire(nic))
		return 0;
	return fmax(full_speed(nic, figures->rx_wire_bits_per_s, figures->rx_wire_pct),
		    full_speed(nic, figures->tx_wire_bits_per_s, figures->tx_wire_pct));
}

void rule_link_full(struct verdict *verdict, const struct report *report)
{
	const struct nic *nic = worst_nic(report, filled_speed);

	/* A rate can match a slower link's by chance, as when a limit elsewhere halves it. */
	if (!nic || nic_doubt(verdict, nic) ||
	    (!nic->setup.speed_bits_per_s && verdict_is_decided(verdict)))
		return;

	const struct nic_figures *figures = &nic->figures;
	bool sending = !(figures->rx_wire_bits_per_s >= figures->tx_wire_bits_per_s) &&
		       !isnan(figures->tx_wire_bits_per_s);
	double bits_per_s = sending ? figures->tx_wire_bits_per_s : figures->rx_wire_bits_per_s;
	bool speed_known = nic->setup.speed_bits_per_s;
	struct receiver receiver = receiver_of(verdict, report, nic);
	struct finding *finding =
		path_finding(verdict, "link-full", LIMIT_LINK,
			     speed_known ? CONFIDENCE_OBSERVED : CONFIDENCE_INFERRED);

	finding->severity = SEVERITY_WARNING;
	finding->summary = say(verdict,
			       "The Ethernet link is the limit: %s %s %s, which is %s on the wire "
			       "and fills %s %g Gb/s link.",
			       say_nic(verdict, nic), sending ? "sends" : "receives",
			       say_pps(sending ? figures->per_s.sent : figures->per_s.offered),
			       units_scaled(bits_per_s, "b/s").text, speed_known ? "its" : "a",
			       filled_speed(nic) / 1e9);
	finding->advice = say(verdict, "%sOnly a faster link, or a second one, carries more.",
			      speed_known ? "" : "If the link is faster than that, give --speed. ");
	finding_rule_out(finding, "the CPU and PCIe, since the host keeps up with a full link");
	finding_evidence(finding, "on the wire", bits_per_s, "b/s");
	if (sending)
		finding_evidence(finding, "sent", figures->per_s.sent, "pps");
	else
		add_flow_evidence(finding, nic);
	receiver_back_up(verdict, report, finding, &receiver, nic);
}

static double kernel_packets(const struct nic *nic)
{
	return nic_is_dpdk(nic) ? 0 : packets(nic);
}

/* Without a port's own counters, loss upstream of the driver cannot be seen. */
static bool sees_all_loss(const struct nic *nic)
{
	if (!nic)
		return false;

	const struct nic_flow *total = &nic->figures.total;

	/* Nothing lies between a veth's ends, and the other end counts what this one refuses. */
	if (nic_is_veth(nic))
		return !is_sender(nic) && !isnan(total->ring_drops);
	return !nic->bypassed && !is_sender(nic) && !(nic->setup.flags & NIC_VIRTUAL_FUNCTION) &&
	       nic_has_a_wire(nic) &&
	       ((!isnan(total->port_drops) && !isnan(total->ring_drops)) ||
		!isnan(total->merged_drops));
}

static double handled_pps(const struct report *report, const struct nic *nic)
{
	if (nic)
		return is_sender(nic) ? nic->figures.per_s.sent : nic->figures.per_s.delivered;
	return report->napi ? napi_pps(&report->napi->total.counts) : NAN;
}

void rule_receiver_saturated(struct verdict *verdict, const struct report *report)
{
	const struct nic *nic = worst_nic(report, kernel_packets);
	const struct napi *napi = report->napi;
	struct receiver receiver = receiver_of(verdict, report, nic);
	bool all_saturated = napi && napi->saturated_cpus == napi->serving_cpus;

	if (verdict_is_decided(verdict) || !receiver_is_saturated(&receiver) ||
	    (!all_saturated && !sees_all_loss(nic)))
		return;

	struct finding *finding =
		path_finding(verdict, "receive-cpu-saturated", LIMIT_CPU, CONFIDENCE_INFERRED);
	double pps = handled_pps(report, nic);

	finding->summary =
		say(verdict, "The CPU is the likely limit%s: %s%s.",
		    pps > 0 ? say(verdict, ", at %s", say_pps(pps)) : "",
		    all_saturated && napi->serving_cpus > 1
			    ? say(verdict, "all %zu CPUs that serve a queue are saturated; ",
				  napi->serving_cpus)
			    : "",
		    receiver.sign);
	if (sees_all_loss(nic) && !nic_is_losing(nic))
		finding->summary = say(verdict, "%s Nothing is lost yet, but there is no headroom.",
				       finding->summary);
	finding->advice =
		experiment_or_squeeze(verdict, report, nic, experiment_add_core(verdict, nic));
	finding_evidence(finding, is_sender(nic) ? "sent" : "delivered", pps, "pps");
	receiver_back_up(verdict, report, finding, &receiver, nic);
}

static void tell_room(struct verdict *verdict, const struct napi *napi, struct finding *finding)
{
	if (!napi || !napi->most_loaded)
		return;

	const struct headroom *headroom = &napi->most_loaded->headroom;

	finding->summary =
		say(verdict, "%s The busiest CPU that receives, %" PRIu64 ", is at %s.",
		    finding->summary, napi->most_loaded->cpu, say_load(verdict, headroom));
	finding->advice =
		say(verdict, "%s%s", say_room(verdict, headroom, napi_pps(&napi->total.counts)),
		    finding->advice);
}

static void find_keeping_up(struct verdict *verdict, const struct report *report,
			    const struct nic *nic)
{
	struct receiver receiver = receiver_of(verdict, report, nic);
	const struct nic_flow *flow = &nic->figures.per_s;
	struct finding *finding = path_finding(verdict, "nic-keeping-up", LIMIT_NONE,
					       receiver_has_room(&receiver) ? CONFIDENCE_OBSERVED
									    : CONFIDENCE_INFERRED);

	finding->summary =
		say(verdict, "Nothing holds %s back at this load: it receives %s and sends %s%s.",
		    say_nic(verdict, nic), say_pps(or_zero(flow->offered)),
		    say_pps(or_zero(flow->sent)),
		    receiver_has_room(&receiver) ? say(verdict, ", and %s", receiver.sign) : "");
	finding->advice = "If the rate is lower than you expect, look at the sender. To find the "
			  "limit, raise the load and measure again.";
	if (!receiver_has_room(&receiver))
		finding->advice = say(verdict,
				      "Its CPUs may yet be full, since TCP slows down sooner than "
				      "lose packets. %s %s",
				      experiment_measure(verdict, nic), finding->advice);
	if (!nic_is_dpdk(nic))
		tell_room(verdict, report->napi, finding);
	if (nic_has_a_wire(nic))
		finding_rule_out(finding,
				 "the NIC and PCIe, since under 0.1% of the packets are lost");
	add_flow_evidence(finding, nic);
	receiver_back_up(verdict, report, finding, &receiver, nic);
}

/* Most drivers count a program's failures with the packets that it means to drop. */
static bool doubt_xdp_drops(struct verdict *verdict, const struct report *report,
			    const struct nic *nic)
{
	const struct nic_flow *flow = &nic->figures.per_s;
	bool fails = percent(flow->xdp_failures, flow->delivered) >= LIMITING_LOSS_PCT;
	double lost_pps = fails ? flow->xdp_failures : flow->xdp_drops;

	if (!runs_xdp(report) || period_ns(report->napi->total.counts.period) ||
	    !(percent(lost_pps, flow->delivered) >= LIMITING_LOSS_PCT))
		return false;

	struct finding *finding =
		path_finding(verdict, "xdp-drops-unexplained", LIMIT_UNKNOWN, CONFIDENCE_INFERRED);

	finding->summary = say(verdict, "%s keeps up with %s, but XDP drops %s of them%s.",
			       say_nic(verdict, nic), say_pps(flow->delivered),
			       units_percent(share_pct(lost_pps, flow->delivered)).text,
			       fails ? ", which it fails to send or redirect"
				     : ", and whystall cannot tell whether on purpose");
	finding->advice =
		fails ? "Record as root to see why they fail."
		      : "If the program is meant to drop them, all is well. Record as root "
			"to see aborts and failed redirects.";
	finding_evidence(finding, "dropped by XDP", lost_pps, "pps");
	add_flow_evidence(finding, nic);
	return true;
}

static const char *say_blindness(struct verdict *verdict, const struct nic *nic)
{
	if (!nic)
		return "without the NIC's counters nothing shows whether packets are lost, or "
		       "where";
	if (is_sender(nic))
		return nic->figures.per_s.pauses_received >= PAUSING_PER_S
			       ? "it mostly sends, and its link partner holds it back at times "
				 "with pause frames"
			       : "it mostly sends, and its counters do not show whether there "
				 "was more to send";
	return nic_doubt(verdict, nic)
		       ?: "its counters do not show what is lost before it reaches the driver";
}

static const char *say_how_to_see(struct verdict *verdict, const struct report *report,
				  const struct nic *nic, const struct receiver *receiver)
{
	if (is_sender(nic))
		return "Record what feeds it: the program with 'whystall record -p PID', or for "
		       "forwarded packets the NIC that receives them, with --nic.";

	const char *look =
		report->run.target_kind == TARGET_IMPORT || !nic || nic_doubt(verdict, nic)
			? experiment_measure(verdict, nic)
			: "Compare the rate with what the sender offers.";
	/* Another core can prove nothing where this one has time to spare. */
	if (receiver_has_room(receiver) ||
	    (handled_pps(report, nic) < TRICKLE_PPS && !receiver_is_saturated(receiver)))
		return look;
	return say(verdict, "%s %s", look, experiment_add_core(verdict, nic));
}

static double is_silent(const struct nic *nic)
{
	return nic->figures.total.delivered == 0;
}

static void find_no_traffic(struct verdict *verdict, const struct nic *nic)
{
	struct finding *finding =
		path_finding(verdict, "loss-not-visible", LIMIT_UNKNOWN, CONFIDENCE_INFERRED);

	finding->summary = say(verdict, "Cannot tell what limits %s: it counted no packets.",
			       say_nic(verdict, nic));
	finding->advice = "Measure it while traffic flows. If some should have, look at the sender "
			  "and the link.";
}

void rule_nic_keeping_up(struct verdict *verdict, const struct report *report)
{
	const struct nic *nic = worst_nic(report, packets);
	const struct napi *napi = report->napi;
	double pps = handled_pps(report, nic);

	if (verdict_is_decided(verdict) || (!nic && !(pps > 0) && !(napi && napi->serving_cpus)))
		return;
	if (sees_all_loss(nic) && !nic_doubt(verdict, nic)) {
		if (!doubt_xdp_drops(verdict, report, nic))
			find_keeping_up(verdict, report, nic);
		return;
	}

	const struct nic *silent = nic || pps > 0 ? NULL : worst_nic(report, is_silent);
	if (silent) {
		find_no_traffic(verdict, silent);
		return;
	}

	struct receiver receiver = receiver_of(verdict, report, nic);
	struct finding *finding =
		path_finding(verdict, "loss-not-visible", LIMIT_UNKNOWN, CONFIDENCE_INFERRED);
	finding->summary = say(verdict, "Cannot tell what limits %s%s: %s%s.",
			       nic ? say_nic(verdict, nic) : "the receive path",
			       pps > 0 ? say(verdict, " at %s", say_pps(pps)) : "",
			       say_blindness(verdict, nic),
			       receiver.state ? say(verdict, "; %s", receiver.sign) : "");
	finding->advice = say_how_to_see(verdict, report, nic, &receiver);
	finding_evidence(finding, is_sender(nic) ? "sent" : "delivered", pps, "pps");
	receiver_back_up(verdict, report, finding, &receiver, nic);
}

static double rare_drops(const struct nic *nic)
{
	return nic_is_losing(nic) || nic_is_dpdk(nic) || !(nic->figures.seconds > 0)
		       ? 0
		       : nic_drops(&nic->figures.total);
}

void rule_rare_loss(struct verdict *verdict, const struct report *report)
{
	const struct nic *nic = worst_nic(report, rare_drops);

	if (!nic)
		return;

	struct finding *finding = finding_add(verdict, (struct finding){
							       .id = "rare-loss",
							       .severity = SEVERITY_WARNING,
							       .confidence = CONFIDENCE_OBSERVED,
						       });
	finding->summary =
		say(verdict, "One packet in %s is lost at %s, enough to fail a zero-loss test.",
		    units_count((uint64_t)fmax(100 / nic_loss_pct(nic), 1)).text,
		    say_nic(verdict, nic));
	finding->advice = experiment_enlarge_ring(verdict, nic);
	add_flow_evidence(finding, nic);
}
