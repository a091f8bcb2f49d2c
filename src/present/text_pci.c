/* The tree of sockets, root ports and devices, and how full each NIC's link is. */
#include "analyze/io/io.h"
#include "analyze/nics.h"
#include "analyze/pci/pci.h"
#include "present/text_parts.h"

#define NOTICEABLE_USE_PCT 50
#define MOSTLY_PAYLOAD_PCT 50
#define DEEPEST_INDENT 16

static const char *say_link(struct page *page, uint64_t gen, uint64_t width)
{
	return gen ? page_printf(page, "Gen%" PRIu64 " x%" PRIu64, gen, width) : "-";
}

static const char *say_size(struct page *page, uint64_t bytes)
{
	return bytes ? page_number(page, bytes) : "-";
}

static const char *say_what(const struct pci_device *device)
{
	if (!pci_is_bridge(device))
		return device->label;
	return pci_kind_name(device);
}

static const char *say_sharing(struct page *page, const struct pci_device *device)
{
	enum io_reach reach = io_reach_of(page->report, device->is.address);

	if (device->is.flags & PCI_VIRTUAL_FUNCTION)
		return "a virtual function";
	if (device->neighbour && device->parent)
		return page_printf(page, "shares its root port with %s%s",
				   device->neighbour->is.address,
				   reach == IO_REACH_NONE ? "" : ", so is measured with it");
	if (!device->parent)
		return page->report->run.target_kind == TARGET_IMPORT ? NULL : "on no root port";
	if (reach == IO_REACH_NONE)
		return "has its root port to itself, but no counter here measures it";
	if (reach == IO_REACH_BY_LOAD)
		return "can be measured on its own, once its load shows which counter it is behind";
	return "can be measured on its own";
}

static void add_remark(struct page *page, const char **note, const char *remark)
{
	if (remark && *remark)
		*note = page_printf(page, "%s%s%s", *note, **note ? "; " : "", remark);
}

static const char *say_setup(struct page *page, const struct pci_device *device)
{
	const struct nic_record *setup = device->nic ? &device->nic->setup : NULL;
	const char *note = "";

	add_remark(page, &note, device->is.driver);
	if (device->is.ports_bits_per_s)
		add_remark(page, &note, units_scaled(device->is.ports_bits_per_s, "b/s").text);
	if (setup && setup->rx_ring)
		add_remark(page, &note,
			   page_printf(page, "rings of %" PRIu64 " Rx, %" PRIu64 " Tx",
				       setup->rx_ring, setup->tx_ring));
	if (device->iommu)
		add_remark(page, &note,
			   page_printf(page, "IOMMU %s", iommu_mode_name(device->iommu)));
	if (device->is.flags & PCI_ASLEEP)
		add_remark(page, &note, "asleep");
	if (page->report->run.target_kind != TARGET_IMPORT || device->neighbour)
		add_remark(page, &note, say_sharing(page, device));
	return note;
}

/* Depth first, without recursion, since a recording may nest devices thousands deep. */
static void add_branch(struct page *page, struct grid *grid, const struct pci_device *top)
{
	ARRAY(const struct pci_device *) waiting = { 0 };
	const struct pci *pci = page->report->pci;

	*array_push(&waiting) = top;
	while (waiting.count) {
		const struct pci_device *device = waiting.items[--waiting.count];
		const struct pci_device_record *is = &device->is;
		int indent = 2;

		for (const struct pci_device *up = device->parent; up; up = up->parent)
			indent += indent < DEEPEST_INDENT;
		grid_row(grid, page_printf(page, "%*s%s", indent, "", is->address),
			 say_what(device), say_link(page, is->gen, is->width),
			 say_link(page, is->max_gen, is->max_width), say_size(page, is->mps),
			 say_size(page, is->mrrs));
		if (pci_is_nic(device))
			grid_note(grid, say_setup(page, device));
		for (size_t i = pci->devices.count; i-- > 0;)
			if (pci->devices.items[i]->parent == device &&
			    pci->devices.items[i]->leads_to_audited)
				*array_push(&waiting) = pci->devices.items[i];
	}
	array_free(&waiting);
}

static const char *say_place(struct page *page, const struct pci_device *device)
{
	uint64_t node = device->is.node_plus_one - 1;

	if (!device->is.node_plus_one)
		return "node unknown";
	if (device->socket < 0)
		return page_printf(page, "node %" PRIu64, node);
	return page_printf(page, "socket %d, node %" PRIu64, device->socket, node);
}

bool text_pci_tree(struct page *page)
{
	const struct pci *pci = page->report->pci;
	struct grid grid = { .alignment = "nlrrrr" };
	const struct pci_device *last = NULL;

	if (!pci)
		return false;
	array_each(each, &pci->devices) {
		const struct pci_device *device = *each;

		if (device->parent || !device->leads_to_audited)
			continue;
		if (!last)
			grid_row(&grid, "address", "device", "link", "can do", "MPS", "MRRS");
		if (!last || last->is.node_plus_one != device->is.node_plus_one)
			grid_row(&grid, say_place(page, device));
		add_branch(page, &grid, device);
		last = device;
	}
	if (!last)
		return false;
	terminal_heading(&page->terminal, "PCI devices",
			 "MPS: most bytes in a transaction; MRRS: in a read request");
	grid_print(&grid, &page->terminal);
	return true;
}

static const char *say_assumptions(struct page *page, const struct pcie_load *load)
{
	const char *note = page_printf(
		page, "%s fills it: %s of the bytes to the %s are packets",
		load->payload_pct >= MOSTLY_PAYLOAD_PCT ? "payload" : "per-transaction overhead",
		units_percent(load->payload_pct).text,
		load->busier == PCIE_UPSTREAM ? "host" : "device");

	add_remark(page, &note,
		   page_printf(page, "model '%s'%s", load->scheme->name,
			       load->scheme_is_assumed ? " assumed" : ""));
	if (load->compressed_pct > 0)
		add_remark(page, &note,
			   page_printf(page, "%s of completions compressed",
				       units_percent(load->compressed_pct).text));
	add_remark(page, &note,
		   page_printf(page, "MPS %u%s", load->link.mps,
			       load->mps_is_assumed ? " assumed" : ""));
	if (load->is_upper_bound)
		add_remark(page, &note, "at most, since ring drops are unknown");
	return note;
}

static void write_loads(struct page *page)
{
	struct grid grid = { .alignment = "lrrrrr" };

	array_each(load, &page->report->pci->loads) {
		if (!page->full && load->usable_pct[load->busier] < NOTICEABLE_USE_PCT)
			continue;
		if (!grid.cells.count) {
			terminal_heading(&page->terminal, "PCIe link",
					 "by a model; the ceiling lies between usable and raw");
			grid_row(&grid, "NIC", "link", "crossing", "ceiling", "to host",
				 "to device");
		}
		grid_row(&grid, load->nic->setup.name,
			 say_link(page, load->link.gen, load->link.width),
			 units_scaled(load->pps, "pps").text,
			 page_printf(page, "%s to %s",
				     units_scaled(load->usable_ceiling_pps, "pps").text,
				     units_scaled(load->raw_ceiling_pps, "pps").text),
			 units_percent(load->usable_pct[PCIE_UPSTREAM]).text,
			 units_percent(load->usable_pct[PCIE_DOWNSTREAM]).text);
		grid_note(&grid, say_assumptions(page, load));
	}
	grid_print(&grid, &page->terminal);
}

void text_pci(struct page *page)
{
	if (!page->report->pci)
		return;
	write_loads(page);
	if (page->full)
		text_pci_tree(page);
}
