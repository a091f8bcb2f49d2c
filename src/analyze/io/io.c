#include "analyze/io/meters.h"
#include "analyze/nics.h"
#include "analyze/numbers.h"
#include "analyze/pci/pci.h"
#include "analyze/report.h"

/* No request waits this long in these queues: the counters are not what they should be. */
#define LONGEST_LATENCY_NS 1e6

/* Little's law. */
static double latency_ns(const struct io_rates *rates, enum io_quantity occupancy,
			 enum io_quantity inserts, enum io_quantity cycles)
{
	const double *per_s = rates->per_s;
	double ns = 1e9 * ratio(ratio(per_s[occupancy], per_s[inserts]), per_s[cycles]);

	return ns > 0 && ns < LONGEST_LATENCY_NS ? ns : NAN;
}

static bool is_on_socket(const struct report *report, const struct nic *nic, uint64_t socket)
{
	const char *address = nic->setup.pci_address;
	const struct io_device_record *device =
		table_find(&report->io->meters->devices, address, strlen(address));

	if (device && device->socket_plus_one)
		return device->socket_plus_one == socket + 1;
	return report->nics->all.count == 1;
}

/* A packet takes only the lines that it fills, however large its buffer is. */
static double ring_bytes_on(const struct report *report, uint64_t socket)
{
	double sum = NAN;

	for (size_t i = 0; report->nics && i < report->nics->all.count; i++) {
		const struct nic *nic = report->nics->all.items[i];
		double lines = ceil(round(nic->figures.rx_frame_bytes) / IO_LINE_BYTES);
		double bytes = (double)nic->setup.rx_queues * (double)nic->setup.rx_ring * lines *
			       IO_LINE_BYTES;

		if (bytes > 0 && is_on_socket(report, nic, socket))
			sum = or_zero(sum) + bytes;
	}
	return sum;
}

static void add_socket(struct report *report, const struct io_meter *meter)
{
	struct io_socket *socket = array_push(&report->io->sockets);
	const struct io_rates *rates = &socket->rates;

	socket->socket = meter->is.socket_plus_one - 1;
	socket->rates = io_rates_of(&meter->total);
	array_each(sums, &meter->series)
		*array_push(&socket->series) = io_rates_of(sums);
	socket->write_miss_pct = io_miss_pct(rates, IO_WRITE_HITS, IO_WRITE_MISSES);
	socket->read_miss_pct = io_miss_pct(rates, IO_READ_HITS, IO_READ_MISSES);
	socket->write_ns = latency_ns(rates, IO_WRITE_OCCUPANCY, IO_WRITE_INSERTS, IO_QUEUE_CYCLES);
	socket->read_ns = latency_ns(rates, IO_READ_OCCUPANCY, IO_READ_INSERTS, IO_QUEUE_CYCLES);
	socket->write_miss_ns =
		latency_ns(rates, IO_WRITE_MISS_OCCUPANCY, IO_WRITE_MISSES, IO_CACHE_CYCLES);
	socket->read_miss_ns =
		latency_ns(rates, IO_READ_MISS_OCCUPANCY, IO_READ_MISSES, IO_CACHE_CYCLES);
	socket->ddio_bytes = IO_DDIO_WAYS * ratio(setting_number(report, SETTING_LLC_BYTES),
						  setting_number(report, SETTING_LLC_WAYS));
	socket->ring_bytes = ring_bytes_on(report, socket->socket);
}

/* What else such a counter gave cannot be believed either. */
static void refuse(struct report *report, struct io_meter *meter)
{
	meter->total = (struct io_sums){ 0 };
	report_unavailable(report, "PCIe traffic",
			   "counters gave impossible values: all alike, or faster than any link",
			   "stop other tools that program the uncore, such as PCM");
}

static void finish(struct report *report)
{
	if (!report->io)
		return;
	io_meters_finish(report->io->meters);
	table_each(struct io_meter, meter, &report->io->meters->by_name) {
		if (meter->was_impossible)
			refuse(report, meter);
		if (meter->is.kind == IO_METER_SOCKET && meter->is.socket_plus_one &&
		    meter->total.known)
			add_socket(report, meter);
	}
	io_list_devices(report);
}

static void free_io(struct report *report)
{
	struct io *io = report->io;

	if (!io)
		return;
	array_each(device, &io->devices)
		array_free(&device->series);
	array_each(socket, &io->sockets)
		array_free(&socket->series);
	array_free(&io->devices);
	array_free(&io->sockets);
	io_meters_free(io->meters);
	free(io);
}

const struct analysis io_analysis = { io_meters_take, finish, free_io };

const struct io_device *io_device_of(const struct report *report, const struct nic *nic)
{
	if (!report->io)
		return NULL;
	array_each(device, &report->io->devices)
		if (device->nic == nic || (device->address && is_same_card(report, device->address,
									   nic->setup.pci_address)))
			return device;
	return NULL;
}

enum io_reach io_reach_of(const struct report *report, const char *address)
{
	const struct io_device_record *device =
		report->io ? table_find(&report->io->meters->devices, address, strlen(address))
			   : NULL;

	return device && device->reach <= IO_REACH_LISTED ? device->reach : IO_REACH_NONE;
}
