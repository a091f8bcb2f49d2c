/* What the host's counters say of PCIe traffic. None of it names the limit by itself. */
#include <inttypes.h>

#include "analyze/io/io.h"
#include "verdict/rules.h"

#define BYTES_PER_MB 1e6

static struct finding *add(struct verdict *verdict, const char *id, enum severity severity,
			   bool is_inferred)
{
	enum confidence confidence = is_inferred ? CONFIDENCE_INFERRED : CONFIDENCE_OBSERVED;

	return finding_add(
		verdict,
		(struct finding){ .id = id, .severity = severity, .confidence = confidence });
}

static const char *say_device(struct verdict *verdict, const struct io_device *device)
{
	if (device->address || device->kind == IO_METER_SOCKET)
		return device->label;
	return say(verdict, "the device at %s", device->place);
}

/* In the unit that pcm-iio's users know, so that they can find the figure in its table. */
static const char *say_bytes(struct verdict *verdict, double bytes, const char *per)
{
	if (isnan(bytes))
		return "an unknown amount";
	if (bytes < 10 * BYTES_PER_MB || bytes > (double)INT64_MAX)
		return say(verdict, "%s%s", units_scaled(bytes, "B").text, per);
	return say(verdict, "%s MB%s", units_count(llround(bytes / BYTES_PER_MB)).text, per);
}

static const char *say_link_use(struct verdict *verdict, const struct io_device *device)
{
	bool upstream = device->direction_pct[PCIE_UPSTREAM] == device->link_pct;

	return say(verdict, "%s %s of its Gen%u x%u link, %s",
		   device->link_pct_is_least ? "at least" : "about",
		   units_percent(device->link_pct).text, device->link.gen, device->link.width,
		   upstream ? "towards memory" : "towards the device");
}

/* Someone who hands over another tool's table wants it put into words. */
static void sum_up(struct verdict *verdict, const struct report *report,
		   const struct io_device *device)
{
	const double *per_s = device->rates.per_s;
	bool has_rates = !isnan(per_s[IO_WRITE_BYTES]) || !isnan(per_s[IO_READ_BYTES]);
	const double *figures = has_rates ? per_s : device->totals;
	const char *per = has_rates ? "/s" : " in all", *unit = has_rates ? "B/s" : "B";
	struct finding *finding = add(verdict, "pcie-traffic", SEVERITY_INFO, device->is_inferred);

	finding->summary =
		say(verdict,
		    "Over PCIe, %s wrote %s to memory (inbound write: for a NIC, the packets it "
		    "received) and read %s from memory (inbound read: the packets it sent).",
		    say_device(verdict, device), say_bytes(verdict, figures[IO_WRITE_BYTES], per),
		    say_bytes(verdict, figures[IO_READ_BYTES], per));
	finding->advice = "Traffic alone does not show whether PCIe is the limit.";
	if (!report->nics)
		finding->advice = say(
			verdict,
			"%s Add the NIC's counters: two dumps of `ethtool -S`, with --interval.",
			finding->advice);
	if (!isnan(device->link_pct))
		finding->summary = say(verdict, "%s That is %s.", finding->summary,
				       say_link_use(verdict, device));
	else if (!device->link.gen && !device->whole_lines)
		finding->advice =
			say(verdict,
			    "%s To see how full the link is, give it as in --link gen3x16; "
			    "`lspci -vvv` shows it as LnkSta.",
			    finding->advice);
	finding_evidence(finding, "device writes to memory", figures[IO_WRITE_BYTES], unit);
	finding_evidence(finding, "device reads from memory", figures[IO_READ_BYTES], unit);
	finding_evidence(finding, "link utilisation", device->link_pct, "%");
}

static void note_full_link(struct verdict *verdict, const struct io_device *device)
{
	struct finding *finding = add(verdict, "pcie-link-busy", SEVERITY_WARNING, true);

	finding->summary = say(verdict, "PCIe is nearly full: %s uses %s. Headers are %s of that.",
			       say_device(verdict, device), say_link_use(verdict, device),
			       units_percent(100 - device->payload_pct).text);
	finding->advice = "Use a wider or faster slot, or spread the traffic over a second card.";
	if (100 - device->payload_pct >= IO_MANY_HEADERS_PCT)
		finding->advice =
			"Make fewer, larger transactions: batch descriptors, and on mlx5 turn on "
			"CQE compression. Or use a wider or faster slot.";
	finding_evidence(finding, "link utilisation", device->link_pct, "%");
	finding_evidence(finding, "payload share", device->payload_pct, "%");
}

/* pcm-iio gives only bytes, and a register has four. */
static double mmio_reads_per_s(const struct io_device *device)
{
	const double *per_s = device->rates.per_s;

	return isnan(per_s[IO_MMIO_READS]) ? per_s[IO_MMIO_READ_BYTES] / sizeof(uint32_t)
					   : per_s[IO_MMIO_READS];
}

static void note_mmio_reads(struct verdict *verdict, const struct io_device *device)
{
	double per_s = mmio_reads_per_s(device);
	struct finding *finding =
		add(verdict, "mmio-reads", SEVERITY_WARNING,
		    device->is_inferred || isnan(device->rates.per_s[IO_MMIO_READS]));

	finding->summary = say(
		verdict,
		"CPUs read the registers of %s %s times a second (MMIO, outbound read). Each read "
		"stalls its core for a round trip over PCIe, of about a microsecond.",
		say_device(verdict, device), units_count(llround(per_s)).text);
	finding->advice =
		"Look for a loop that reads link status, statistics, a clock or a ring's "
		"head from the device, and do that less often. In the profile it shows as "
		"time on one load.";
	finding_evidence(finding, "MMIO reads", per_s, "/s");
	finding_evidence(finding, "MMIO reads a packet", device->mmio_reads_per_packet, "");
}

static bool misses_iotlb(const struct io_device *device)
{
	if (!(device->rates.per_s[IO_IOTLB_MISSES] >= IO_MANY_MISSES_PER_S))
		return false;
	if (!isnan(device->iotlb_misses_per_packet))
		return device->iotlb_misses_per_packet >= IO_IOTLB_MISSES_PER_PACKET;
	return !(device->iotlb_miss_pct < IO_IOTLB_MISS_PCT);
}

static void note_iotlb_misses(struct verdict *verdict, const struct io_device *device)
{
	double per_s = device->rates.per_s[IO_IOTLB_MISSES];
	double each = device->iotlb_misses_per_packet;
	struct finding *finding =
		add(verdict, "iotlb-misses", SEVERITY_WARNING, device->is_inferred);

	finding->summary =
		say(verdict,
		    "The IOMMU in front of %s misses its cache of addresses (IOTLB) %s times a "
		    "second%s. Each miss holds a DMA up while page tables are read.",
		    say_device(verdict, device), units_count(llround(per_s)).text,
		    isnan(each) ? "" : say(verdict, ", or %.2f times a packet", each));
	finding->advice =
		"Put packet buffers in huge pages, shrink the rings, or boot with iommu=pt "
		"if the devices are trusted.";
	finding_evidence(finding, "IOTLB misses", per_s, "/s");
	finding_evidence(finding, "IOTLB misses a packet", each, "");
	finding_evidence(finding, "share of lookups", device->iotlb_miss_pct, "%");
}

static void note_ddio_misses(struct verdict *verdict, const struct io_socket *socket)
{
	bool outgrown = socket->ring_bytes > socket->ddio_bytes;
	struct finding *finding = add(verdict, outgrown ? "ddio-overflow" : "ddio-misses",
				      outgrown ? SEVERITY_WARNING : SEVERITY_INFO, outgrown);

	finding->summary = say(verdict,
			       "On socket %" PRIu64 ", %s of what devices write misses the cache "
			       "(DDIO), and pushes other data out to memory.",
			       socket->socket, units_percent(socket->write_miss_pct).text);
	if (outgrown)
		finding->summary = say(verdict,
				       "%s The Rx rings hold %s of packets, and DDIO's usual share "
				       "of the cache is %s.",
				       finding->summary, units_scaled(socket->ring_bytes, "B").text,
				       units_scaled(socket->ddio_bytes, "B").text);
	finding->advice = "That adds latency, but need not limit the rate. Try smaller Rx rings "
			  "(`ethtool -G IFACE rx 256`, or nb_rx_desc in DPDK) or fewer queues, and "
			  "compare.";
	finding_evidence(finding, "DDIO write misses", socket->write_miss_pct, "%");
	finding_evidence(finding, "DDIO read misses", socket->read_miss_pct, "%");
	finding_evidence(finding, "packets in the rings", socket->ring_bytes, "B");
	finding_evidence(finding, "DDIO's share", socket->ddio_bytes, "B");
}

static void judge_device(struct verdict *verdict, const struct io_device *device)
{
	if (device->link_pct >= IO_LINK_BUSY_PCT)
		note_full_link(verdict, device);
	if (mmio_reads_per_s(device) >= IO_MMIO_READS_PER_S)
		note_mmio_reads(verdict, device);
	if (misses_iotlb(device))
		note_iotlb_misses(verdict, device);
}

void rule_io_traffic(struct verdict *verdict, const struct report *report)
{
	const struct io *io = report->io;

	if (!io)
		return;
	if (io->devices.count && report->run.target_kind == TARGET_IMPORT)
		sum_up(verdict, report, &io->devices.items[0]);
	for (size_t i = 0; i < io->devices.count && i < IO_DEVICES_JUDGED; i++)
		judge_device(verdict, &io->devices.items[i]);
	array_each(socket, &io->sockets)
		if (socket->write_miss_pct >= IO_DDIO_MISS_PCT &&
		    socket->rates.per_s[IO_WRITE_MISSES] >= IO_MANY_MISSES_PER_S)
			note_ddio_misses(verdict, socket);
}
