/* The audit of PCIe links. A link has two ends, and can do only what the weaker one can. */
#include <inttypes.h>
#include <sys/param.h>

#include "hardware/pci.h"
#include "verdict/pci/audit.h"

#define FULL_FRAME_BYTES 1518
#define DISPLAY_CLASSES 0x03

/* One of the links between a device and its root port. */
struct hop {
	const struct pci_device *device;
	const struct pci_device *lower;
	const struct pci_device *upper; /* NULL if what it can do is unknown */
};

static const char *say_link(struct verdict *verdict, uint64_t gen, uint64_t width)
{
	return say(verdict, "Gen%" PRIu64 " x%" PRIu64, gen, width);
}

static const char *say_hop(struct verdict *verdict, struct hop hop)
{
	const char *device = say_device(verdict, hop.device);

	if (hop.lower == hop.device)
		return device;
	return say(verdict, "the switch %s above %s", hop.lower->is.address, device);
}

static struct finding *link_finding(struct verdict *verdict, const char *id, struct hop hop)
{
	const struct pci_device_record *lower = &hop.lower->is;
	struct finding *finding = audit_finding(verdict, id, SEVERITY_WARNING);

	finding_evidence(finding, "speed", pcie_gt_per_s(lower->gen), "GT/s");
	finding_evidence(finding, "width", lower->width, "lanes");
	finding_evidence(finding, "the card's best speed", pcie_gt_per_s(lower->max_gen), "GT/s");
	finding_evidence(finding, "its best width", lower->max_width, "lanes");
	return finding;
}

static void audit_training(struct verdict *verdict, struct hop hop)
{
	const struct pci_device_record *lower = &hop.lower->is;
	const struct pci_device_record *upper = hop.upper ? &hop.upper->is : lower;
	uint64_t gen = MIN(lower->max_gen, upper->max_gen);
	uint64_t width = MIN(lower->max_width, upper->max_width);

	if (lower->gen >= gen && lower->width >= width)
		return;

	struct finding *finding = link_finding(verdict, "link-downgraded", hop);
	finding->summary =
		say(verdict, "The PCIe link of %s is downgraded: it runs at %s, and %s can do %s.",
		    say_hop(verdict, hop), say_link(verdict, lower->gen, lower->width),
		    hop.upper ? "both ends" : "the card", say_link(verdict, gen, width));
	finding->advice = say(
		verdict, "%s the card and its riser, and check the slot's %s in the firmware.",
		hop.upper ? "Reseat"
			  : "The slot may do no better: see LnkCap of the bridge above it. If it "
			    "can, reseat",
		lower->width < width ? "bifurcation" : "speed limit");
}

static void audit_slot(struct verdict *verdict, struct hop hop)
{
	const struct pci_device_record *lower = &hop.lower->is, *upper = &hop.upper->is;
	bool is_narrower = upper->max_width < lower->max_width;

	if (!is_narrower && upper->max_gen >= lower->max_gen)
		return;

	struct finding *finding =
		link_finding(verdict, is_narrower ? "slot-too-narrow" : "slot-too-slow", hop);
	const char *best = say_link(verdict, lower->max_gen, lower->max_width);
	finding->summary =
		say(verdict,
		    "The slot of %s is %s than the card: port %s can do %s, and the "
		    "card %s.",
		    say_hop(verdict, hop), is_narrower ? "narrower" : "slower", upper->address,
		    say_link(verdict, upper->max_gen, upper->max_width), best);
	finding->advice = say(verdict, "If it needs more bandwidth, move it to a %s slot.", best);
}

static bool can_be_judged(const struct pci_device *end)
{
	return end && end->is.max_gen && pci_has_real_link(end) && !(end->is.flags & PCI_ASLEEP);
}

/* A GPU slows and narrows its link whenever it is idle. */
static bool needs_its_link(const struct pci_device *device)
{
	return pci_is_nic(device) ||
	       (pci_class_name(device->is.class) && device->is.class >> 8 != DISPLAY_CLASSES);
}

/* A link above a switch is shared, and is judged once, with the first device below it. */
static bool is_first_below(const struct pci *pci, struct hop hop)
{
	array_each(device, &pci->devices)
		if ((*device)->is_audited && needs_its_link(*device))
			for (const struct pci_device *up = *device; up; up = up->parent)
				if (up == hop.lower)
					return *device == hop.device;
	return false;
}

void audit_links(struct verdict *verdict, const struct report *report,
		 const struct pci_device *device)
{
	if (!needs_its_link(device))
		return;
	for (const struct pci_device *lower = device; lower; lower = lower->parent) {
		struct hop hop = { device, lower,
				   can_be_judged(lower->parent) ? lower->parent : NULL };

		if (lower != device && (lower->is.kind != PCI_KIND_SWITCH_UPSTREAM ||
					!is_first_below(report->pci, hop)))
			continue;
		if (!can_be_judged(lower) || !lower->is.gen)
			continue;
		audit_training(verdict, hop);
		if (hop.upper && (lower == device || lower == device->slowest))
			audit_slot(verdict, hop);
	}
}

/* The line rate that full frames reach if they cost nothing but their own writes. */
static double best_line_rate(const struct pcie_link *link)
{
	struct pcie_transfer frame = { .operation = PCIE_DMA_WRITE,
				       .bytes = FULL_FRAME_BYTES - ETHERNET_FCS_BYTES };
	struct pcie_cost cost = { 0 };

	pcie_cost_add(&cost, link, frame, 1);
	return pcie_ceiling_per_s(&cost, pcie_usable_bits_per_s(link)) * 8 *
	       (FULL_FRAME_BYTES + ETHERNET_GAP_BYTES);
}

void audit_line_rate(struct verdict *verdict, const struct report *report,
		     const struct pci_device *device)
{
	(void)report;
	const struct pcie_link *link = &device->link;

	if (!pcie_link_is_modelled(link) || best_line_rate(link) >= device->card_bits_per_s)
		return;

	struct finding *finding = audit_finding(verdict, "link-below-line-rate", SEVERITY_WARNING);
	double times = device->card_bits_per_s / best_line_rate(link);
	finding->confidence = CONFIDENCE_INFERRED;
	finding->summary =
		say(verdict,
		    "The PCIe link of %s is too slow for line rate: %s carries at most %s of "
		    "full-size frames, and %s %s.",
		    say_device(verdict, device), say_link(verdict, link->gen, link->width),
		    units_scaled(best_line_rate(link), "b/s").text,
		    device->card_bits_per_s > (double)device->is.ports_bits_per_s
			    ? "the card's ports together run at"
			    : "the port runs at",
		    units_scaled(device->card_bits_per_s, "b/s").text);
	finding->advice = say(verdict,
			      "For line rate use a link %.0f times as wide or as fast, or spread "
			      "the traffic over more cards.",
			      exp2(ceil(log2(times))));
	finding_evidence(finding, "the link carries", best_line_rate(link), "b/s");
	finding_evidence(finding, "line rate", device->card_bits_per_s, "b/s");
}

static const char *say_payload_remedy(struct verdict *verdict, const struct pci_device *device)
{
	for (const struct pci_device *up = device->parent; up; up = up->parent)
		if (up->is.max_mps == PCIE_LEAST_PAYLOAD_BYTES)
			return say(verdict, "Bridge %s can do no more: use a slot on another.",
				   up->is.address);
	return "Raise the maximum payload size in the firmware, or boot with pci=pcie_bus_perf.";
}

void audit_payload_size(struct verdict *verdict, const struct report *report,
			const struct pci_device *device)
{
	(void)report;
	const struct pci_device_record *is = &device->is;
	struct pcie_link better = device->link;

	if (!pci_is_nic(device) || !pci_has_real_link(device) || !pcie_link_is_modelled(&better) ||
	    is->mps != PCIE_LEAST_PAYLOAD_BYTES || is->max_mps <= is->mps)
		return;
	better.mps = PCIE_USUAL_MPS;

	struct finding *finding = audit_finding(verdict, "small-mps", SEVERITY_WARNING);
	double gain_pct = percent(best_line_rate(&better), best_line_rate(&device->link)) - 100;
	finding->summary = say(verdict,
			       "The maximum payload size (MPS) of %s is %" PRIu64
			       " bytes, and it can do %" PRIu64
			       ". With %u its link would carry %s more in full-size frames.",
			       say_device(verdict, device), is->mps, is->max_mps, better.mps,
			       units_percent(gain_pct).text);
	finding->advice = say_payload_remedy(verdict, device);
	finding_evidence(finding, "MPS", is->mps, "bytes");
	finding_evidence(finding, "the card's best", is->max_mps, "bytes");
}
