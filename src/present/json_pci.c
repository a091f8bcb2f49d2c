/* The JSON report's PCI devices, and the model's view of each NIC's link. */
#include "analyze/io/io.h"
#include "analyze/nics.h"
#include "analyze/pci/pci.h"
#include "present/json_parts.h"

static void put_link(json_t *item, const struct pci_device_record *is)
{
	if (!is->gen && !is->max_gen && !is->mps)
		return;

	json_t *link = put_object(item, "link");
	put_known_count(link, "gen", is->gen);
	put_known_count(link, "width", is->width);
	put_known_count(link, "max_gen", is->max_gen);
	put_known_count(link, "max_width", is->max_width);
	put_known_count(link, "mps", is->mps);
	put_known_count(link, "mrrs", is->mrrs);
	put_known_count(link, "max_mps", is->max_mps);
}

static void put_path(json_t *item, const struct pci_device *device)
{
	if (device->parent) {
		put_text(item, "parent", device->parent->is.address);
		if (device->top->is.kind == PCI_KIND_ROOT_PORT)
			put_text(item, "root_port", device->top->is.address);
	}
	if (!device->slowest || pci_is_bridge(device))
		return;

	json_t *slowest = put_object(item, "slowest_link");
	put_text(slowest, "address", device->slowest->is.address);
	put_count(slowest, "gen", device->link.gen);
	put_count(slowest, "width", device->link.width);
}

static void put_nic(json_t *item, const struct report *report, const struct pci_device *device)
{
	put_known_count(item, "speed_bits_per_s", device->is.ports_bits_per_s);
	if (device->nic) {
		put_known_count(item, "rx_ring", device->nic->setup.rx_ring);
		put_known_count(item, "tx_ring", device->nic->setup.tx_ring);
	}
	/* A listing may leave out the neighbours. */
	if (report->run.target_kind != TARGET_IMPORT || device->neighbour)
		put_flag(item, "measurable_alone",
			 pci_is_alone(device) &&
				 io_reach_of(report, device->is.address) != IO_REACH_NONE);
}

static void put_device(json_t *item, const struct report *report, const struct pci_device *device)
{
	const struct pci_device_record *is = &device->is;

	put_text(item, "address", is->address);
	put_text(item, "label", device->label);
	put_text(item, "kind", pci_kind_name(device));
	put_known_text(item, "driver", is->driver);
	put_known_text(item, "interfaces", is->interfaces);
	if (is->node_plus_one)
		put_count(item, "numa_node", is->node_plus_one - 1);
	if (device->socket >= 0)
		put_count(item, "socket", device->socket);
	put_text(item, "iommu", iommu_mode_name(device->iommu));
	put_link(item, is);
	put_path(item, device);
	if (pci_is_nic(device))
		put_nic(item, report, device);
}

static void put_load(json_t *item, const struct pcie_load *load)
{
	put_text(item, "nic", load->nic->setup.name);
	put_count(item, "gen", load->link.gen);
	put_count(item, "width", load->link.width);
	put_count(item, "mps", load->link.mps);
	put_flag(item, "mps_assumed", load->mps_is_assumed);
	put_text(item, "nic_model", load->scheme->name);
	put_flag(item, "nic_model_assumed", load->scheme_is_assumed);
	put_figure(item, "compressed_pct", load->compressed_pct);
	put_figure(item, "crossing_pps", load->pps);
	put_flag(item, "upper_bound", load->is_upper_bound);
	put_figure(item, "usable_ceiling_pps", load->usable_ceiling_pps);
	put_figure(item, "raw_ceiling_pps", load->raw_ceiling_pps);
	put_figure(item, "upstream_usable_pct", load->usable_pct[PCIE_UPSTREAM]);
	put_figure(item, "downstream_usable_pct", load->usable_pct[PCIE_DOWNSTREAM]);
	put_figure(item, "raw_pct", load->raw_pct);
	put_figure(item, "payload_pct", load->payload_pct);
}

void json_put_pci(json_t *root, const struct report *report)
{
	const struct pci *pci = report->pci;

	if (pci && pci->devices.count) {
		json_t *list = put_array(root, "pcie");

		for (int bridges = false; bridges <= true; bridges++)
			array_each(device, &pci->devices)
				if (pci_is_bridge(*device) == bridges)
					put_device(push_object(list), report, *device);
	}
	if (pci && pci->loads.count) {
		json_t *list = put_array(root, "pcie_load");

		array_each(load, &pci->loads)
			put_load(push_object(list), load);
	}
}
