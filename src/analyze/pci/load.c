/* Applies the link model to the packets that crossed each NIC's link. Dropped ones did not. */
#include "analyze/nics.h"
#include "analyze/pci/parts.h"

/* Counters are not read at one instant, so a full link can seem a little more than full. */
#define IMPOSSIBLE_RAW_PCT 102
/* Of all packets, so few that their size does not matter. */
#define NEGLIGIBLE_PCT 1

const struct pcie_load *pcie_load_of(const struct report *report, const struct nic *nic)
{
	if (report->pci)
		array_each(load, &report->pci->loads)
			if (load->nic == nic)
				return load;
	return NULL;
}

static double received_pps(const struct nic *nic)
{
	const struct nic_flow *flow = &nic->figures.per_s;

	if (nic->bypassed || isnan(flow->delivered))
		return flow->offered - nic_drops(flow);
	return flow->delivered;
}

static double crossing_pps(const struct nic *nic)
{
	return or_zero(received_pps(nic)) + or_zero(nic->figures.per_s.sent);
}

static struct packets packets_of(const struct nic *nic, enum packet_path path)
{
	const struct nic_figures *figures = &nic->figures;
	bool received = path == PACKET_RECEIVED;
	double count = or_zero(received ? received_pps(nic) : figures->per_s.sent);
	double frame_bytes = received ? figures->rx_frame_bytes : figures->tx_frame_bytes;

	if (!(frame_bytes > ETHERNET_FCS_BYTES))
		frame_bytes = percent(count, crossing_pps(nic)) >= NEGLIGIBLE_PCT
				      ? NAN
				      : ETHERNET_LEAST_FRAME_BYTES;
	return (struct packets){ count, frame_bytes - ETHERNET_FCS_BYTES };
}

static bool is_family(const struct nic *nic, const char *family)
{
	return strcmp(nic->family, family) == 0;
}

/* Where only the setting is known, all are taken as compressed, which flatters the link. */
static double compressed_pct(const struct nic *nic)
{
	double compressed = nic->figures.per_s.compressed;

	if (!is_family(nic, "mlx5"))
		return NAN;
	if (!isnan(compressed))
		return or_zero(share_pct(compressed, received_pps(nic)));
	return nic_compresses(nic) > 0 ? 100 : 0;
}

static const struct nic_scheme *scheme_of(const struct nic *nic)
{
	if (is_family(nic, "mlx5"))
		return &nic_schemes[SCHEME_MLX5];
	return &nic_schemes[nic_is_dpdk(nic) ? SCHEME_DPDK : SCHEME_KERNEL];
}

static void add_traffic(struct pcie_load *load, const struct nic *nic)
{
	struct packets plain = packets_of(nic, PACKET_RECEIVED);
	struct packets compressed = { plain.count * or_zero(compressed_pct(nic)) / 100,
				      plain.bytes };
	const struct nic_scheme *scheme = scheme_of(nic);

	plain.count -= compressed.count;
	nic_steps_cost_add(&load->cost, &load->link, scheme->steps[PACKET_RECEIVED], plain);
	nic_steps_cost_add(&load->cost, &load->link,
			   nic_schemes[SCHEME_MLX5_COMPRESSED].steps[PACKET_RECEIVED], compressed);
	nic_steps_cost_add(&load->cost, &load->link, scheme->steps[PACKET_SENT],
			   packets_of(nic, PACKET_SENT));
}

static bool sizes_are_known(const struct nic *nic)
{
	return !isnan(packets_of(nic, PACKET_RECEIVED).bytes + packets_of(nic, PACKET_SENT).bytes);
}

/* The kernel and DPDK can both count one port, which is then no second port. */
static bool is_other_port(const struct report *report, const struct nic *nic,
			  const struct nic *other)
{
	const struct pci_device *own = pci_find(report, nic->setup.pci_address);
	const struct pci_device *its = pci_find(report, other->setup.pci_address);

	if (other == nic || !own || !its || !pci_on_one_card(own, its))
		return false;
	return own == its ? nic_is_dpdk(nic) == nic_is_dpdk(other) : !other->bypassed;
}

static void work_out(const struct report *report, struct pcie_load *load)
{
	double usable = pcie_usable_bits_per_s(&load->link), raw = pcie_raw_bits_per_s(&load->link);

	add_traffic(load, load->nic);
	array_each(other, &report->nics->all)
		if (is_other_port(report, load->nic, *other) && sizes_are_known(*other))
			add_traffic(load, *other);
	for (int way = 0; way < PCIE_DIRECTIONS; way++)
		load->usable_pct[way] =
			percent(8 * pcie_flow_bytes(&load->cost.flows[way]), usable);
	load->busier = pcie_busier_direction(&load->cost);

	const struct pcie_flow *flow = &load->cost.flows[load->busier];
	load->raw_pct = percent(8 * pcie_flow_bytes(flow), raw);
	load->payload_pct = percent(flow->payload_bytes, pcie_flow_bytes(flow));
	load->usable_ceiling_pps = load->pps * pcie_ceiling_per_s(&load->cost, usable);
	load->raw_ceiling_pps = load->pps * pcie_ceiling_per_s(&load->cost, raw);
}

static struct pcie_load load_of(const struct report *report, const struct nic *nic)
{
	const struct pci_device *device = pci_device_of(report, nic);
	const char *stated = report_setting(report, SETTING_PCIE_LINK);
	struct pcie_load load = {
		.nic = nic,
		.device = device,
		.link = { .mps = PCIE_USUAL_MPS, .mrrs = PCIE_USUAL_MRRS },
		.mps_is_assumed = !device || !device->is.mps,
		.scheme = scheme_of(nic),
		.scheme_is_assumed = !is_family(nic, "mlx5") && !is_family(nic, "ixgbe"),
		.compressed_pct = compressed_pct(nic),
		.is_upper_bound = received_pps(nic) > 0 &&
				  (nic->bypassed || isnan(nic->figures.per_s.delivered)),
		.pps = crossing_pps(nic),
	};
	struct error ignored;

	if (device)
		load.link = device->link;
	if (stated)
		pcie_link_parse(&load.link, stated, &ignored);
	return load;
}

static void refuse(struct report *report, const struct nic *nic, const char *why,
		   const char *remedy)
{
	const char *what = "PCIe link use";

	if (report->nics->all.count > 1)
		what = arena_printf(&report->strings, "%s of %s", what, nic->setup.name);
	report_unavailable(report, what, why, remedy);
}

static void note_unknown_link(struct report *report, const struct pcie_load *load)
{
	if (load->link.gen > PCIE_LAST_MODELLED_GEN)
		refuse(report, load->nic, "the model covers only Gen1 to Gen5", "");
	else if (report->run.target_kind == TARGET_IMPORT && !is_family(load->nic, "virtio") &&
		 !is_family(load->nic, "ena"))
		refuse(report, load->nic, "the files do not say which link the NIC is on",
		       "give it as --link gen3x16, or add the output of "
		       "'sudo lspci -vvv -s ADDRESS'");
}

static void add_load(struct report *report, const struct nic *nic)
{
	struct pcie_load load = load_of(report, nic);

	if (!(load.pps > 0) || nic_is_veth(nic))
		return;
	if (!pcie_link_is_modelled(&load.link)) {
		note_unknown_link(report, &load);
		return;
	}
	if (!sizes_are_known(nic)) {
		refuse(report, nic, "the packets' size is unknown, since no bytes were counted",
		       "see 'whystall pcie' for the ceilings by size");
		return;
	}
	work_out(report, &load);
	if (load.raw_pct <= IMPOSSIBLE_RAW_PCT)
		*array_push(&pci_of(report)->loads) = load;
	else
		refuse(report, nic,
		       arena_printf(
			       &report->strings, "by the model %s needs %s of a raw Gen%u x%u link",
			       units_scaled(load.pps, "pps").text, units_percent(load.raw_pct).text,
			       load.link.gen, load.link.width),
		       "check the link with lspci; if it is right, the NIC batches better than "
		       "the model");
}

void loads_finish(struct report *report)
{
	if (report->nics)
		array_each(nic, &report->nics->all)
			add_load(report, *nic);
}
