/* The JSON report's measured PCIe traffic: in the entries of `pcie`, and in `io_sockets`. */
#include "analyze/io/io.h"
#include "present/json_parts.h"

static const char *const names[IO_QUANTITIES] = {
	[IO_WRITE_BYTES] = "inbound_write_bytes",
	[IO_READ_BYTES] = "inbound_read_bytes",
	[IO_MMIO_WRITE_BYTES] = "outbound_write_bytes",
	[IO_MMIO_READ_BYTES] = "outbound_read_bytes",
	[IO_WRITES] = "inbound_writes",
	[IO_READS] = "inbound_reads",
	[IO_MMIO_WRITES] = "outbound_writes",
	[IO_MMIO_READS] = "outbound_reads",
	[IO_IOTLB_LOOKUPS] = "iotlb_lookups",
	[IO_IOTLB_MISSES] = "iotlb_misses",
	[IO_CONTEXT_MISSES] = "iommu_context_misses",
	[IO_TABLE_MISSES] = "iommu_table_misses",
	[IO_IOMMU_READS] = "iommu_memory_reads",
	[IO_WRITE_HITS] = "ddio_write_hits",
	[IO_WRITE_MISSES] = "ddio_write_misses",
	[IO_PARTIAL_WRITE_HITS] = "ddio_partial_write_hits",
	[IO_PARTIAL_WRITE_MISSES] = "ddio_partial_write_misses",
	[IO_READ_HITS] = "ddio_read_hits",
	[IO_READ_MISSES] = "ddio_read_misses",
};

static void put_rates(json_t *object, const struct io_rates *rates)
{
	char key[64];

	for (size_t i = 0; i < IO_QUANTITIES; i++) {
		if (!names[i])
			continue;
		snprintf(key, sizeof(key), "%s_per_s", names[i]);
		put_figure(object, key, rates->per_s[i]);
	}
	put_figure(object, "utilisation_pct", rates->link_pct);
}

static void put_histogram(json_t *object, const struct io_device *device)
{
	json_t *steps = put_array(object, "utilisation_histogram");

	for (size_t i = 0; i < IO_UTILISATION_STEPS; i++) {
		json_t *step = push_object(steps);

		put_count(step, "from_pct", i * 100 / IO_UTILISATION_STEPS);
		put_figure(step, "duration_s", seconds(device->link_ns[i]));
	}
}

static void put_link(json_t *object, const struct io_device *device)
{
	if (device->link.gen && device->link.width && !json_object_get(object, "link")) {
		json_t *link = put_object(object, "link");

		put_count(link, "gen", device->link.gen);
		put_count(link, "width", device->link.width);
	}
	if (isnan(device->link_pct))
		return;
	put_figure(object, "upstream_utilisation_pct", device->direction_pct[PCIE_UPSTREAM]);
	put_figure(object, "downstream_utilisation_pct", device->direction_pct[PCIE_DOWNSTREAM]);
	put_flag(object, "utilisation_is_least", device->link_pct_is_least);
	put_figure(object, "payload_pct", device->payload_pct);
	put_histogram(object, device);
}

static json_t *entry_for(json_t *list, const struct io_device *device)
{
	for (size_t i = 0; device->address && i < json_array_size(list); i++) {
		json_t *entry = json_array_get(list, i);
		const char *address = json_string_value(json_object_get(entry, "address"));

		if (address && strcmp(address, device->address) == 0)
			return entry;
	}
	return push_object(list);
}

static void put_device(json_t *object, const struct io_device *device)
{
	put_text(object, "address", device->address);
	put_text(object, "label", device->label);
	put_text(object, "counted_at", device->place);
	put_flag(object, "attribution_inferred", device->is_inferred);
	put_flag(object, "counter_shared", device->is_shared);
	put_flag(object, "bytes_in_whole_lines", device->whole_lines);
	if (device->coverage_pct > 0)
		put_figure(object, "coverage_pct", device->coverage_pct);
	put_rates(object, &device->rates);
	/* A total is of use only where there is no rate: other tools' samples have gaps. */
	for (size_t i = 0; io_is_bytes(i); i++)
		if (isnan(device->rates.per_s[i]))
			put_figure(object, names[i], device->totals[i]);
	put_link(object, device);
	put_figure(object, "bytes_per_packet", device->bytes_per_packet);
	put_figure(object, "transactions_per_packet", device->transactions_per_packet);
	put_figure(object, "mmio_reads_per_packet", device->mmio_reads_per_packet);
	put_figure(object, "iotlb_misses_per_packet", device->iotlb_misses_per_packet);
	put_figure(object, "iotlb_miss_pct", device->iotlb_miss_pct);

	json_t *intervals = put_array(object, "intervals");
	array_each(rates, &device->series)
		put_rates(push_interval(intervals, rates->start_ns), rates);
}

static void put_socket(json_t *object, const struct io_socket *socket)
{
	put_count(object, "socket", socket->socket);
	put_rates(object, &socket->rates);
	put_figure(object, "ddio_write_miss_pct", socket->write_miss_pct);
	put_figure(object, "ddio_read_miss_pct", socket->read_miss_pct);
	put_figure(object, "inbound_write_latency_ns", socket->write_ns);
	put_figure(object, "inbound_read_latency_ns", socket->read_ns);
	put_figure(object, "write_miss_latency_ns", socket->write_miss_ns);
	put_figure(object, "read_miss_latency_ns", socket->read_miss_ns);
	put_figure(object, "ddio_bytes", socket->ddio_bytes);
	put_figure(object, "ring_bytes", socket->ring_bytes);

	json_t *intervals = put_array(object, "intervals");
	array_each(rates, &socket->series)
		put_rates(push_interval(intervals, rates->start_ns), rates);
}

void json_put_io(json_t *root, const struct report *report)
{
	if (!report->io)
		return;
	array_each(device, &report->io->devices) {
		json_t *list = json_object_get(root, "pcie") ?: put_array(root, "pcie");

		put_device(entry_for(list, device), device);
	}
	array_each(socket, &report->io->sockets) {
		json_t *list = json_object_get(root, "io_sockets") ?: put_array(root, "io_sockets");

		put_socket(push_object(list), socket);
	}
}
