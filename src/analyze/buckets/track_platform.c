/* Tracks of the uncore's counters: memory and PCIe. */
#include <inttypes.h>
#include <sys/param.h>

#include "analyze/buckets/buckets.h"
#include "analyze/cpu/counters.h"
#include "analyze/io/io.h"
#include "analyze/memory/memory.h"
#include "analyze/report.h"
#include "base/clock.h"

/* clang-format off */
static const struct measure
	dram_total = { "total_bytes_per_s", SUM_RATE, "B/s", "DRAM", "total", "DRAM bandwidth", false },
	dram_read = { "read_bytes_per_s", SUM_RATE, "B/s", "DRAM", "read", "DRAM bandwidth", false },
	dram_write = { "write_bytes_per_s", SUM_RATE, "B/s", "DRAM", "write", "DRAM bandwidth", false },
	dram_share = { .key = "dram_pct", .sum = SUM_PERCENT },
	upi = { "upi_bytes_per_s", SUM_RATE, "B/s", "UPI", "UPI", "UPI", false },
	socket_ghz = { "ghz", SUM_RATIO, "GHz", "frequency", "frequency", "socket frequency", false },

	ddio_writes = { "ddio_write_miss_pct", SUM_PERCENT, "%", "DDIO misses", "writes", "DDIO write miss", false },
	ddio_reads = { "ddio_read_miss_pct", SUM_PERCENT, "%", "DDIO misses", "reads", "DDIO read miss", false },

	pcie[] = {
	[IO_WRITE_BYTES] = { "inbound_write_bytes_per_s", SUM_RATE, "B/s", "PCIe", "writes", "inbound write", false },
	[IO_READ_BYTES] = { "inbound_read_bytes_per_s", SUM_RATE, "B/s", "PCIe", "reads", "inbound read", false },
	[IO_MMIO_WRITE_BYTES] = { "outbound_write_bytes_per_s", SUM_RATE, "B/s", "MMIO", "writes", "outbound write", false },
	[IO_MMIO_READ_BYTES] = { "outbound_read_bytes_per_s", SUM_RATE, "B/s", "MMIO", "reads", "outbound read", false },
	};
/* clang-format on */

/* A late reading covers more than its interval, and the last interval may be a sliver. */
static double span_of(const struct report *report, uint64_t start_ns)
{
	struct place_key key = { PLACE_ALL, start_ns };
	const struct view *counted =
		report->counters ? table_find(&report->counters->intervals, &key, sizeof(key))
				 : NULL;
	uint64_t end_ns = report->run.from_ns + report->run.duration_ns;

	if (counted)
		return period_ns(counted->period);
	return end_ns > start_ns ? MIN(end_ns - start_ns, report->timeline.interval_ns) : 1;
}

static void add_memory(struct track *track, const struct report *report,
		       const struct memory_place *place)
{
	array_each(use, &place->series) {
		double span_ns = span_of(report, use->start_ns);

		track_add_mean(track, &dram_total, use->start_ns, use->total_bytes_per_s, span_ns);
		track_add_mean(track, &dram_read, use->start_ns, use->read_bytes_per_s, span_ns);
		track_add_mean(track, &dram_write, use->start_ns, use->write_bytes_per_s, span_ns);
		track_add_mean(track, &dram_share, use->start_ns,
			       memory_dram_pct(place, use->total_bytes_per_s), span_ns);
		track_add_mean(track, &upi, use->start_ns, use->upi_bytes_per_s, span_ns);
		track_add_mean(track, &socket_ghz, use->start_ns, use->ghz, span_ns);
	}
}

static void add_sockets(struct tracks *tracks, const struct report *report)
{
	const struct memory *memory = report->memory;
	struct track *track = track_get(tracks, "memory");

	track_show(tracks, track, GROUP_PLATFORM, "machine");
	add_memory(track, report, &memory->machine);
	if (memory->sockets.count < 2)
		return;
	array_each(socket, &memory->sockets) {
		track = track_get(tracks, "memory.sockets/%" PRIu64, socket->socket);
		track_show(tracks, track, GROUP_PLATFORM, "socket %" PRIu64, socket->socket);
		add_memory(track, report, socket);
	}
}

static void add_device(struct tracks *tracks, const struct report *report,
		       const struct io_device *device)
{
	struct track *track = track_get(tracks, "pcie/%s", device->address ?: device->label);

	track_show(tracks, track, GROUP_PLATFORM, "%s", device->label);
	array_each(rates, &device->series)
		for (size_t i = 0; i < LENGTH(pcie); i++)
			track_add_mean(track, &pcie[i], rates->start_ns, rates->per_s[i],
				       span_of(report, rates->start_ns));
}

static void add_misses(struct track *track, const struct measure *measure,
		       const struct io_rates *rates, enum io_quantity hits, enum io_quantity misses)
{
	double span_s = rates->counted_ns[misses] / NS_PER_S;

	track_add(track, measure, rates->start_ns, rates->per_s[misses] * span_s,
		  (rates->per_s[hits] + rates->per_s[misses]) * span_s);
}

static void add_ddio(struct tracks *tracks, const struct io_socket *socket)
{
	struct track *track = track_get(tracks, "io_sockets/%" PRIu64, socket->socket);

	track_show(tracks, track, GROUP_PLATFORM, "socket %" PRIu64, socket->socket);
	array_each(rates, &socket->series) {
		add_misses(track, &ddio_writes, rates, IO_WRITE_HITS, IO_WRITE_MISSES);
		add_misses(track, &ddio_reads, rates, IO_READ_HITS, IO_READ_MISSES);
	}
}

static void finish(struct tracks *tracks, const struct report *report)
{
	if (report->io) {
		array_each(device, &report->io->devices)
			add_device(tracks, report, device);
		array_each(socket, &report->io->sockets)
			add_ddio(tracks, socket);
	}
	if (report->memory)
		add_sockets(tracks, report);
}

const struct tracker platform_tracker = { .finish = finish };
