/*
 * Where the kernel does not say which counter a NIC is behind, its own byte counters can. A NIC
 * writes what it delivers and reads what it sends, plus descriptors, so its counter lies in a known
 * band; and if its load rises and falls, so does that counter. Only a sole match is believed.
 */
#include "analyze/correlation.h"
#include "analyze/io/meters.h"
#include "analyze/nics.h"
#include "analyze/pci/pci.h"
#include "analyze/report.h"

#define LEAST_BYTES_PER_S 1e6
#define LEAST_SHARE 0.8
#define MOST_SHARE 1.25
/* A descriptor and a completion, and the rounding of all three to whole lines. */
#define MOST_EXTRA_BYTES_PER_PACKET 192
#define LEAST_INTERVALS 4
#define LEAST_VARIATION 0.2 /* the standard deviation over the mean */
#define LEAST_CORRELATION 0.9

bool is_same_card(const struct report *report, const char *a, const char *b)
{
	const struct pci_device *first = pci_find(report, a), *second = pci_find(report, b);

	if (first && second && first->parent)
		return first->parent == second->parent;
	return *a && strncmp(a, b, strcspn(a, ".")) == 0;
}

static struct card_load load_of(const struct nic_figures *figures)
{
	const struct nic_flow *per_s = &figures->per_s;
	double delivered =
		isnan(per_s->delivered) ? per_s->offered - nic_drops(per_s) : per_s->delivered;

	return (struct card_load){ or_zero(delivered * figures->rx_frame_bytes),
				   or_zero(per_s->tx_bytes),
				   or_zero(delivered) + or_zero(per_s->sent) };
}

/* The kernel and DPDK can both count one port. The one that got the packets speaks for it. */
static bool speaks_for_card(const struct report *report, const struct nic *nic, const char *address)
{
	if (!nic->counted || !is_same_card(report, address, nic->setup.pci_address))
		return false;
	array_each(other, &report->nics->all)
		if (!nic_is_dpdk(nic) && nic_is_dpdk(*other) && (*other)->counted &&
		    strcmp((*other)->setup.pci_address, nic->setup.pci_address) == 0)
			return false;
	return true;
}

struct card_load card_load_of(const struct report *report, const char *address)
{
	struct card_load sum = { NAN, NAN, NAN };

	for (size_t i = 0; report->nics && i < report->nics->all.count; i++) {
		const struct nic *nic = report->nics->all.items[i];
		struct card_load one = load_of(&nic->figures);

		if (speaks_for_card(report, nic, address))
			sum = (struct card_load){ or_zero(sum.rx_bytes) + one.rx_bytes,
						  or_zero(sum.tx_bytes) + one.tx_bytes,
						  or_zero(sum.packets) + one.packets };
	}
	return sum;
}

static double card_bytes_at(const struct report *report, const char *address, uint64_t start_ns)
{
	double bytes = NAN;

	array_each(nic, &report->nics->all) {
		if (!speaks_for_card(report, *nic, address))
			continue;
		array_each(figures, &(*nic)->series)
			if (figures->start_ns == start_ns && figures->seconds > 0)
				bytes = or_zero(bytes) + load_of(figures).rx_bytes +
					load_of(figures).tx_bytes;
	}
	return bytes;
}

/* NAN if the NIC's load was too steady to leave a mark. */
static double correlation(const struct report *report, const char *address,
			  const struct io_meter *meter)
{
	struct correlation both = { 0 };

	array_each(sums, &meter->series) {
		double nic = card_bytes_at(report, address, sums->start_ns);

		if (!isnan(nic))
			correlation_add(&both, nic, dma_amount(io_rates_of(sums).per_s));
	}
	return both.count < LEAST_INTERVALS ? NAN : correlation_of(&both, LEAST_VARIATION);
}

static bool is_candidate(const struct io_meter *meter, const struct io_device_record *device)
{
	return (meter->is.kind == IO_METER_PORT || meter->is.kind == IO_METER_STACK) &&
	       meter->is.part_plus_one == device->part_plus_one &&
	       (!device->socket_plus_one || meter->is.socket_plus_one == device->socket_plus_one);
}

/* Unwatched ports may add to a counter, so one that follows the load may lie above the band. */
static bool fits(const struct report *report, const char *address, struct card_load load,
		 const struct io_meter *meter)
{
	struct io_rates rates = io_rates_of(&meter->total);
	double written = rates.per_s[IO_WRITE_BYTES], read = rates.per_s[IO_READ_BYTES];
	double extra = load.packets * MOST_EXTRA_BYTES_PER_PACKET;

	if (!(written >= LEAST_SHARE * load.rx_bytes && read >= LEAST_SHARE * load.tx_bytes))
		return false;

	double follows = correlation(report, address, meter);

	if (!isnan(follows))
		return follows >= LEAST_CORRELATION;
	return written <= MOST_SHARE * (load.rx_bytes + extra) &&
	       read <= MOST_SHARE * (load.tx_bytes + extra);
}

static struct io_meter *cannot_tell(struct report *report, const char *label, const char *why,
				    const char *remedy)
{
	report_unavailable(report, arena_printf(&report->strings, "PCIe traffic of %s", label),
			   arena_printf(&report->strings,
					"cannot tell which counter is its own: the kernel does not "
					"say, and %s",
					why),
			   remedy);
	return NULL;
}

struct io_meter *io_match_meter(struct report *report, const struct io_device_record *device,
				const char *label)
{
	struct card_load load = card_load_of(report, device->address);
	struct io_meter *match = NULL;
	size_t candidates = 0, matches = 0;

	table_each(struct io_meter, meter, &report->io->meters->by_name) {
		if (!meter->total.known || !is_candidate(meter, device))
			continue;
		candidates++;
		if (load.rx_bytes + load.tx_bytes >= LEAST_BYTES_PER_S &&
		    fits(report, device->address, load, meter)) {
			match = meter;
			matches++;
		}
	}
	if (matches == 1 || !candidates)
		return match;
	if (isnan(load.packets))
		return cannot_tell(report, label, "its packets were not counted",
				   "record with --nic");
	if (load.rx_bytes + load.tx_bytes < LEAST_BYTES_PER_S)
		return cannot_tell(report, label, "it moved too little to stand out",
				   "record under load");
	if (matches)
		return cannot_tell(report, label, "several carry traffic like its own",
				   "vary this NIC's load while recording");
	return cannot_tell(report, label, "none carries traffic like its own",
			   "watch every port of the card with --nic, and vary the load");
}
