/* Joins the devices' descriptions into a tree, and finds each one's link and NIC. */
#include "hardware/pci.h"
#include "analyze/nics.h"
#include "analyze/pci/parts.h"

#define MOST_LANES 32
#define LASTING_FLAGS (PCI_WATCHED | PCI_SURVEYED)

struct pci *pci_of(struct report *report)
{
	if (!report->pci)
		report->pci = alloc_zeroed(1, sizeof(*report->pci));
	return report->pci;
}

static struct pci_device *find(const struct pci *pci, const char *address)
{
	struct pci_address parsed;

	if (!pci || !pci_address_parse(&parsed, address))
		return NULL;

	struct pci_name name = pci_address_name(parsed);
	return table_find(&pci->by_address, name.text, strlen(name.text));
}

const struct pci_device *pci_find(const struct report *report, const char *address)
{
	return find(report->pci, address);
}

bool pci_is_bridge(const struct pci_device *device)
{
	return device->is.class == PCI_CLASS_BRIDGE;
}

bool pci_is_nic(const struct pci_device *device)
{
	return pci_class_is_nic(device->is.class);
}

bool pci_is_alone(const struct pci_device *device)
{
	return device->parent && !device->neighbour && !(device->is.flags & PCI_VIRTUAL_FUNCTION);
}

const char *pci_kind_name(const struct pci_device *device)
{
	if (!pci_is_bridge(device))
		return pci_is_nic(device) ? "nic" : "device";
	if (device->is.kind == PCI_KIND_ROOT_PORT)
		return "root port";
	if (device->is.kind == PCI_KIND_SWITCH_UPSTREAM)
		return "switch";
	return device->is.kind == PCI_KIND_SWITCH_DOWNSTREAM ? "switch port" : "bridge";
}

bool pci_has_real_link(const struct pci_device *device)
{
	return !(device->is.flags & (PCI_VIRTUAL_FUNCTION | PCI_NOMINAL_LINK)) &&
	       device->is.kind != PCI_KIND_INTEGRATED &&
	       !(pci_is_bridge(device) && pci_vendor_is_hypervisor(device->is.vendor));
}

/* Below a port, a bus holds one card. Elsewhere a slot does. */
bool pci_on_one_card(const struct pci_device *a, const struct pci_device *b)
{
	if (a->parent || b->parent)
		return a->parent == b->parent;
	return strncmp(a->is.address, b->is.address, strlen(a->is.address) - 1) == 0;
}

const char *iommu_mode_name(enum iommu_mode mode)
{
	static const char *const names[] = {
		[IOMMU_OFF] = "off",
		[IOMMU_ON] = "on",
		[IOMMU_PASSTHROUGH] = "passthrough",
		[IOMMU_LAZY] = "translated-lazy",
		[IOMMU_STRICT] = "translated-strict",
		[IOMMU_USER] = "translated-vfio",
	};

	return names[mode];
}

static enum iommu_mode iommu_mode_of(const struct pci_device_record *device)
{
	if (!*device->iommu)
		return IOMMU_UNKNOWN;
	if (strcmp(device->iommu, PCI_IOMMU_OFF) == 0)
		return IOMMU_OFF;
	/* sysfs gives the group's default, which VFIO replaces. */
	if (strstr(device->driver, "vfio") || strcmp(device->iommu, "unmanaged") == 0)
		return IOMMU_USER;
	if (strcmp(device->iommu, "identity") == 0)
		return IOMMU_PASSTHROUGH;
	if (strcmp(device->iommu, "DMA-FQ") == 0)
		return IOMMU_LAZY;
	return strcmp(device->iommu, "DMA") == 0 ? IOMMU_STRICT : IOMMU_ON;
}

/* A link that is down shows a speed with a width of 0. */
static void vet_link(uint64_t *gen, uint64_t *width)
{
	if (!*width || *width > MOST_LANES || *gen > UINT8_MAX || isnan(pcie_gt_per_s(*gen)))
		*gen = *width = 0;
}

static void take_device(struct report *report, const struct pci_device_record *record)
{
	struct pci *pci = pci_of(report);
	struct pci_address parsed;

	if (!pci_address_parse(&parsed, record->address) || pci->devices.count >= PCI_MOST_DEVICES)
		return;

	struct pci_name name = pci_address_name(parsed);
	struct pci_device *device =
		table_get(&pci->by_address, name.text, strlen(name.text), sizeof(*device));
	struct pci_device_record *is = &device->is;
	uint64_t lasting_flags = is->flags & LASTING_FLAGS;
	const char **texts[] = { &is->address, &is->parent, &is->physical_function,
				 &is->name,    &is->driver, &is->interfaces,
				 &is->iommu };

	if (!is->address)
		*array_push(&pci->devices) = device;
	*is = *record;
	is->address = name.text;
	is->flags |= lasting_flags;
	for (size_t i = 0; i < LENGTH(texts); i++)
		*texts[i] = arena_string(&report->strings, *texts[i]);
	vet_link(&is->gen, &is->width);
	vet_link(&is->max_gen, &is->max_width);
}

static void take(struct report *report, const struct record *record)
{
	if (record->type == RECORD_PCI_DEVICE)
		take_device(report, &record->pci_device);
	else
		places_take(report, record);
}

/* Without root, what a device is can be told only from its place. */
static enum pci_kind kind_by_place(const struct pci_device *device)
{
	if (!pci_is_bridge(device))
		return PCI_KIND_ENDPOINT;
	if (!device->parent)
		return PCI_KIND_ROOT_PORT;
	return device->parent->is.kind == PCI_KIND_SWITCH_UPSTREAM ? PCI_KIND_SWITCH_DOWNSTREAM
								   : PCI_KIND_SWITCH_UPSTREAM;
}

/* Buses are numbered away from the root, so a parent that comes later is false, and may loop. */
static void place(const struct pci *pci, struct pci_device *device)
{
	const struct pci_device *parent = find(pci, device->is.parent);

	if (parent && strcmp(parent->is.address, device->is.address) < 0)
		device->parent = parent;
	device->top = device->parent ? device->parent->top : device;
	if (!device->is.kind || device->is.kind > PCI_KIND_EVENT_COLLECTOR)
		device->is.kind = kind_by_place(device);
	if (pci_is_on_chip(device->is.vendor, device->is.device, device->is.name))
		device->is.flags |= PCI_NOMINAL_LINK;
	if (device->parent)
		device->is.flags |= device->parent->is.flags & PCI_NOMINAL_LINK;
}

static double signal_rate(const struct pci_device *device)
{
	return pcie_gt_per_s(device->is.gen) * device->is.width;
}

static void find_link(const struct pci *pci, struct pci_device *device)
{
	const struct pci_device *owner = find(pci, device->is.physical_function) ?: device;

	for (const struct pci_device *hop = owner; hop; hop = hop->parent) {
		if (hop->is.flags & PCI_NOMINAL_LINK)
			break;
		if (hop->is.gen && pci_has_real_link(hop) &&
		    (!device->slowest || signal_rate(hop) < signal_rate(device->slowest)))
			device->slowest = hop;
	}
	device->link = (struct pcie_link){
		.gen = device->slowest ? device->slowest->is.gen : 0,
		.width = device->slowest ? device->slowest->is.width : 0,
		.mps = owner->is.mps ?: PCIE_USUAL_MPS,
		.mrrs = owner->is.mrrs ?: PCIE_USUAL_MRRS,
	};
}

static const char *label_of(struct report *report, const struct pci_device *device)
{
	const struct pci_device_record *is = &device->is;
	const char *class = pci_class_name(is->class) ?: "device";

	array_each(port, &report->dpdk.ports)
		if (find(report->pci, (*port)->name) == device)
			return arena_printf(&report->strings, "DPDK port %llu",
					    (unsigned long long)(*port)->port);
	if (*is->interfaces)
		return is->interfaces;
	if (device->nic && !nic_is_dpdk(device->nic) && *device->nic->setup.name)
		return device->nic->setup.name;
	if (*is->name)
		return is->name;
	return arena_printf(&report->strings, "%s %04x:%04x", class, (uint16_t)is->vendor,
			    (uint16_t)is->device);
}

static bool could_be(const struct pci_device *device, const struct nic *nic)
{
	unsigned vendor = pci_vendor_of_driver(nic->family);

	if (!pci_is_nic(device) || (device->is.flags & PCI_VIRTUAL_FUNCTION))
		return false;
	if (strcmp(nic->family, "generic") == 0)
		return true;
	if (*device->is.driver && !strstr(device->is.driver, "vfio") &&
	    !strstr(device->is.driver, "uio"))
		return strstr(device->is.driver, nic->family);
	return vendor && device->is.vendor == vendor;
}

static bool links_differ(const struct pcie_link *a, const struct pcie_link *b)
{
	return a->gen != b->gen || a->width != b->width || a->mps != b->mps;
}

/* Pasted counters do not say whose they are. Any device will do if all that fit are alike. */
static struct pci_device *guess_device(const struct pci *pci, const struct nic *nic)
{
	struct pci_device *first = NULL;

	array_each(device, &pci->devices) {
		if (!could_be(*device, nic))
			continue;
		if (first && links_differ(&first->link, &(*device)->link))
			return NULL;
		first = first ?: *device;
	}
	return first;
}

const struct pci_device *pci_device_of(const struct report *report, const struct nic *nic)
{
	if (*nic->setup.pci_address || report->run.target_kind != TARGET_IMPORT || !report->pci)
		return find(report->pci, nic->setup.pci_address);
	return guess_device(report->pci, nic);
}

/* Interfaces in other namespaces, and DPDK's ports, show their speed only as NICs. */
static void attach_nics(struct report *report)
{
	if (!report->nics)
		return;
	array_each(nic, &report->nics->all) {
		struct pci_device *device = find(report->pci, (*nic)->setup.pci_address);

		if (!device || device->nic)
			continue;
		device->nic = *nic;
		if (!device->is.ports_bits_per_s)
			device->is.ports_bits_per_s = (*nic)->setup.speed_bits_per_s;
	}
}

static void meet_neighbours(const struct pci *pci, struct pci_device *device)
{
	array_each(each, &pci->devices) {
		const struct pci_device *other = *each;

		if (pci_is_bridge(other) || (other->is.flags & PCI_VIRTUAL_FUNCTION))
			continue;
		if (pci_on_one_card(device, other))
			device->card_bits_per_s += other->is.ports_bits_per_s;
		if (other != device && other->top == device->top && !device->neighbour)
			device->neighbour = other;
	}
}

/* Of a whole machine's devices, most are small parts of its chipset. */
static void choose_for_audit(const struct pci *pci, struct pci_device *device)
{
	bool matters = pci_is_nic(device) || pci_class_name(device->is.class);

	device->is_used = device->is.flags & PCI_WATCHED;
	device->is_audited = device->is_used || ((device->is.flags & PCI_SURVEYED) && matters &&
						 !pci_is_bridge(device));
	for (struct pci_device *up = device; device->is_audited && up;
	     up = up->parent ? find(pci, up->is.parent) : NULL)
		up->leads_to_audited = true;
}

static void note_denied(struct report *report, const struct pci_device *device)
{
	if (device->is_audited && device->is.gen && (device->is.flags & PCI_CONFIG_DENIED))
		report_unavailable(report, "PCIe payload sizes (MPS and MRRS)",
				   "only root may read that part of configuration space",
				   "run as root");
}

static int compare_addresses(const void *a, const void *b)
{
	return strcmp((*(struct pci_device *const *)a)->is.address,
		      (*(struct pci_device *const *)b)->is.address);
}

static void finish_devices(struct report *report)
{
	struct pci *pci = report->pci;

	array_sort(&pci->devices, compare_addresses);
	array_each(device, &pci->devices)
		place(pci, *device);
	attach_nics(report);
	array_each(each, &pci->devices) {
		struct pci_device *device = *each;

		choose_for_audit(pci, device);
		device->iommu = iommu_mode_of(&device->is);
		device->label = label_of(report, device);
		find_link(pci, device);
		if (pci_is_nic(device))
			meet_neighbours(pci, device);
		note_denied(report, device);
	}
	places_finish(report);
}

static void finish(struct report *report)
{
	if (report->pci)
		finish_devices(report);
	loads_finish(report);
}

static void release(struct report *report)
{
	struct pci *pci = report->pci;

	if (!pci)
		return;
	array_each(device, &pci->devices)
		array_free(&(*device)->remote_irqs);
	array_free(&pci->devices);
	array_free(&pci->loads);
	table_free(&pci->by_address);
	table_free(&pci->irqs);
	table_free(&pci->thread_places);
	free(pci);
}

const struct analysis pci_analysis = { .take = take, .finish = finish, .free = release };
