/* Gives each meter's traffic to the card behind it, and works out the card's figures. */
#include <sys/param.h>

#include "analyze/io/meters.h"
#include "analyze/nics.h"
#include "analyze/pci/pci.h"
#include "analyze/report.h"
#include "base/histogram.h"

#define BITS_PER_BYTE 8
/* Of the counters that were opened in search of a NIC, quieter ones are not worth a row. */
#define LEAST_STRAY_BYTES_PER_S 1e6
#define LEAST_PPS 1000
/* What multiplexing may add to a full link. */
#define RAW_SLACK 1.05

static void add_translations(struct io_sums *sums, const struct io_sums *iommu)
{
	for (size_t i = IO_IOTLB_LOOKUPS; i <= IO_IOMMU_READS; i++) {
		sums->known |= iommu->known & UINT64_C(1) << i;
		sums->counts[i] += iommu->counts[i];
		sums->ns[i] += iommu->ns[i];
	}
}

static void take_rates(struct io_device *device, const struct io_meter *meter,
		       const struct io_meter *iommu)
{
	struct io_sums total = meter->total;

	if (iommu)
		add_translations(&total, &iommu->total);
	device->rates = io_rates_of(&total);
	for (size_t i = 0; i < IO_QUANTITIES; i++)
		device->totals[i] = total.known >> i & 1 ? total.counts[i] : NAN;
	array_each(interval, &meter->series) {
		struct io_sums sums = *interval;

		for (size_t i = 0; iommu && i < iommu->series.count; i++)
			if (iommu->series.items[i].start_ns == sums.start_ns)
				add_translations(&sums, &iommu->series.items[i]);
		*array_push(&device->series) = io_rates_of(&sums);
	}
}

static int socket_number(uint64_t socket_plus_one)
{
	return socket_plus_one <= INT16_MAX ? (int)socket_plus_one - 1 : -1;
}

static struct io_device *add_device(struct report *report, struct io_meter *meter,
				    const struct io_meter *iommu)
{
	struct io_device *device = array_push(&report->io->devices);

	meter->is_taken = true;
	*device = (struct io_device){
		.label = meter->is.name,
		.place = meter->is.name,
		.kind = MIN(meter->is.kind, IO_METER_IOMMU),
		.socket = socket_number(meter->is.socket_plus_one),
		.whole_lines = meter->is.flags & IO_WHOLE_LINES,
		.coverage_pct = share_pct(meter->running_ns, meter->total.ns[IO_WRITE_BYTES]),
	};
	iommu = iommu ?: io_meter_find(report->io->meters, meter->is.iommu_meter);
	take_rates(device, meter, iommu == meter ? NULL : iommu);
	return device;
}

static const char *label_of(const struct report *report, const struct io_device_record *record)
{
	const struct pci_device *pci = pci_find(report, record->address);
	const struct nic *nic = nics_find(report->nics, record->address);

	if (nic && !(pci && pci->nic))
		return nic->setup.name;
	if (pci && (*pci->is.interfaces || pci->nic || !*record->name))
		return pci->label;
	return *record->name ? record->name : record->address;
}

static void name_device(struct report *report, struct io_device *device,
			const struct io_device_record *record)
{
	device->address = record->address;
	device->label = label_of(report, record);
	device->pci = pci_find(report, record->address);
	device->nic = nics_find(report->nics, record->address);
	device->is_inferred = record->reach >= IO_REACH_BY_LOAD && device->kind != IO_METER_IOMMU;
	device->is_shared = record->reach == IO_REACH_SHARED || device->kind == IO_METER_STACK;
	if (device->pci && device->pci->link.gen)
		device->link = device->pci->link;
	else if (record->gen <= PCIE_LAST_MODELLED_GEN && record->width <= UINT8_MAX)
		device->link = (struct pcie_link){ .gen = record->gen, .width = record->width };
}

/* A second port of a card, or a second card behind a root port, adds its name. */
static bool join_device(struct report *report, const struct io_meter *meter,
			const struct io_device_record *record)
{
	array_each(device, &report->io->devices) {
		const char *label = label_of(report, record);

		if (device->place != meter->is.name)
			continue;
		if (!strstr(device->label, label) && strlen(device->label) < NAME_MAX)
			device->label =
				arena_printf(&report->strings, "%s, %s", device->label, label);
		device->nic = device->nic ?: nics_find(report->nics, record->address);
		device->is_shared |= !is_same_card(report, device->address, record->address);
		return true;
	}
	return false;
}

/* Some virtual machines offer counters that never move. */
static bool is_dead(struct report *report, const struct io_meter *meter,
		    const struct io_device_record *record)
{
	if (meter->is.kind != IO_METER_PORT || dma_amount(meter->total.counts) > 0 ||
	    !(card_load_of(report, record->address).packets >= LEAST_PPS))
		return false;
	report_unavailable(
		report,
		arena_printf(&report->strings, "PCIe traffic of %s", label_of(report, record)),
		"its counter stayed at zero while it moved packets", "run `whystall check`");
	return true;
}

static void list_described(struct report *report, const struct io_device_record *record)
{
	struct io_meter *meter = io_meter_find(report->io->meters, record->meter);
	struct io_meter *iommu = io_meter_find(report->io->meters, record->iommu_meter);

	if (record->reach == IO_REACH_BY_LOAD)
		meter = io_match_meter(report, record, label_of(report, record));
	if (meter && is_dead(report, meter, record))
		meter = NULL;
	meter = meter ?: iommu;
	if (meter && !join_device(report, meter, record))
		name_device(report, add_device(report, meter, iommu), record);
}

/* The one card that moves data behind a root port or a root bus, if lspci's output shows one. */
static const struct pci_device *sole_card(const struct report *report, const char *address)
{
	const struct pci_device *card = NULL;

	for (size_t i = 0; *address && report->pci && i < report->pci->devices.count; i++) {
		const struct pci_device *each = report->pci->devices.items[i];

		if (each == each->top || pci_is_bridge(each) ||
		    strncmp(each->top->is.address, address, strlen(address)) != 0)
			continue;
		if (card && card->parent != each->parent)
			return NULL;
		card = card ?: each;
	}
	return card;
}

static bool has_traffic(const struct report *report, const struct io_meter *meter)
{
	const double *counts = meter->total.counts;

	if (report->run.target_kind != TARGET_IMPORT)
		return dma_amount(io_rates_of(&meter->total).per_s) >= LEAST_STRAY_BYTES_PER_S;
	return dma_amount(counts) + counts[IO_MMIO_WRITE_BYTES] + counts[IO_MMIO_READ_BYTES] > 0;
}

static void list_unnamed(struct report *report, bool sockets)
{
	table_each(struct io_meter, meter, &report->io->meters->by_name) {
		if (meter->is_taken || (meter->is.kind == IO_METER_SOCKET) != sockets ||
		    !has_traffic(report, meter))
			continue;

		struct io_device *device = add_device(report, meter, NULL);
		const struct pci_device *card = sole_card(report, meter->is.address);

		if (sockets)
			device->label =
				arena_printf(&report->strings, "all devices on %s", device->place);
		if (card)
			name_device(report, device,
				    &(struct io_device_record){ card->is.address, .name = "" });
	}
}

static double link_pct(const struct pcie_flow *flow, const struct pcie_link *link)
{
	return percent(pcie_flow_bytes(flow) * BITS_PER_BYTE, pcie_usable_bits_per_s(link));
}

static bool fits_link(struct report *report, const struct io_device *device)
{
	const double *per_s = device->rates.per_s;
	double most = fmax(per_s[IO_WRITE_BYTES], per_s[IO_READ_BYTES]);
	double raw = pcie_raw_bits_per_s(&device->link) / BITS_PER_BYTE;

	if (!(most > raw * RAW_SLACK))
		return !isnan(most);
	report_unavailable(
		report, arena_printf(&report->strings, "link utilisation of %s", device->label),
		arena_printf(&report->strings, "%s is more than a Gen%u x%u link can carry (%s)",
			     units_scaled(most, "B/s").text, device->link.gen, device->link.width,
			     units_scaled(raw, "B/s").text),
		"check the link with `lspci -vvv`; other devices may share the counter");
	return false;
}

static void spread_over_steps(struct io_device *device, const struct io_meter *meter)
{
	for (unsigned bucket = 0; bucket < meter->ns_by_load.count; bucket++) {
		double load = (histogram_floor(bucket) + histogram_floor(bucket + 1)) / 2.0;
		struct pcie_flow flow = { .payload_bytes = load * LOAD_UNIT_BYTES };
		double step = link_pct(&flow, &device->link) / 100 * IO_UTILISATION_STEPS;

		device->link_ns[(size_t)fmin(step, IO_UTILISATION_STEPS - 1)] +=
			meter->ns_by_load.items[bucket];
	}
}

static void weigh_link(struct report *report, struct io_device *device)
{
	struct pcie_link *link = &device->link;

	device->link_pct = device->payload_pct = NAN;
	device->direction_pct[PCIE_UPSTREAM] = device->direction_pct[PCIE_DOWNSTREAM] = NAN;
	link->mps = link->mps ?: PCIE_USUAL_MPS;
	link->mrrs = link->mrrs ?: PCIE_USUAL_MRRS;
	if (device->whole_lines || !pcie_link_is_modelled(link) || !fits_link(report, device))
		return;

	struct pcie_cost cost = io_rates_cost(&device->rates, link);
	const struct pcie_flow *busier = &cost.flows[pcie_busier_direction(&cost)];

	for (size_t i = 0; i < PCIE_DIRECTIONS; i++)
		device->direction_pct[i] = link_pct(&cost.flows[i], link);
	device->rates.link_pct = device->link_pct = link_pct(busier, link);
	device->payload_pct = percent(busier->payload_bytes, pcie_flow_bytes(busier));
	device->link_pct_is_least = isnan(device->rates.per_s[IO_WRITES]);
	array_each(rates, &device->series) {
		cost = io_rates_cost(rates, link);
		if (!isnan(rates->per_s[IO_WRITE_BYTES]))
			rates->link_pct = link_pct(&cost.flows[pcie_busier_direction(&cost)], link);
	}
	spread_over_steps(device, io_meter_find(report->io->meters, device->place));
}

static void weigh_packets(const struct report *report, struct io_device *device)
{
	const double *per_s = device->rates.per_s;
	double pps = device->address ? card_load_of(report, device->address).packets : NAN;

	device->pps = pps;
	if (pps < LEAST_PPS)
		pps = NAN;
	device->bytes_per_packet = (per_s[IO_WRITE_BYTES] + per_s[IO_READ_BYTES]) / pps;
	device->transactions_per_packet = (per_s[IO_WRITES] + per_s[IO_READS] +
					   per_s[IO_MMIO_WRITES] + per_s[IO_MMIO_READS]) /
					  pps;
	device->mmio_reads_per_packet = per_s[IO_MMIO_READS] / pps;
	device->iotlb_misses_per_packet = per_s[IO_IOTLB_MISSES] / pps;
	device->iotlb_miss_pct = percent(per_s[IO_IOTLB_MISSES], per_s[IO_IOTLB_LOOKUPS]);
	if (device->iotlb_miss_pct > 100)
		device->iotlb_miss_pct = NAN;
}

static int busier_first(const void *a, const void *b)
{
	const struct io_device *first = a, *second = b;

	return COMPARE(dma_amount(second->totals), dma_amount(first->totals))
		       ?: strcmp(first->place, second->place);
}

/* --link speaks of the device that the user cares about, which is taken to be the busiest. */
static void apply_stated_link(const struct report *report, struct io_device *busiest)
{
	const char *stated = report_setting(report, SETTING_PCIE_LINK);
	struct error ignored;

	if (stated)
		pcie_link_parse(&busiest->link, stated, &ignored);
}

void io_list_devices(struct report *report)
{
	struct io *io = report->io;

	table_each(struct io_device_record, record, &io->meters->devices)
		list_described(report, record);
	list_unnamed(report, false);
	if (!io->devices.count)
		list_unnamed(report, true);
	array_sort(&io->devices, busier_first);
	if (io->devices.count)
		apply_stated_link(report, &io->devices.items[0]);
	array_each(device, &io->devices) {
		weigh_link(report, device);
		weigh_packets(report, device);
	}
}
