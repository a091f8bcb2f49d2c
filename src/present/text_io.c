/* The text report's measured PCIe traffic. */
#include "analyze/io/io.h"
#include "present/text_parts.h"

#define DEVICES_IN_SUMMARY 4
#define DEVICES_IN_FULL 12
/* Quieter devices get no section of their own, unless they were asked for. */
#define NOTABLE_BYTES_PER_S 1e6

static const struct flow {
	const char *words;
	enum io_quantity bytes, transactions;
} flows[] = {
	{ "device writes to memory (inbound write): received packets", IO_WRITE_BYTES, IO_WRITES },
	{ "device reads from memory (inbound read): sent packets", IO_READ_BYTES, IO_READS },
	{ "CPU writes to the device (outbound write): doorbells", IO_MMIO_WRITE_BYTES,
	  IO_MMIO_WRITES },
	{ "CPU reads from the device (outbound read): registers", IO_MMIO_READ_BYTES,
	  IO_MMIO_READS },
};

static const char *scaled(struct page *page, double value, const char *unit)
{
	return page_figure(page, units_scaled(value, unit));
}

static const char *duration(struct page *page, double ns)
{
	return page_figure(page, units_time(ns));
}

/* A rate, or the total where the length of the run is unknown. */
static const char *bytes(struct page *page, const struct io_device *device, enum io_quantity which)
{
	double per_s = device->rates.per_s[which];

	return isnan(per_s) ? scaled(page, device->totals[which], "B") : scaled(page, per_s, "B/s");
}

static void write_line(struct page *page, const char *text)
{
	terminal_put(&page->terminal, STYLE_PLAIN, " ");
	terminal_paragraph(&page->terminal, STYLE_PLAIN, 4, text);
}

static const char *say_origin(struct page *page, const struct io_device *device)
{
	const char *text = "";

	if (device->address)
		text = page_printf(page, "%s, counted at %s%s. ", device->address, device->place,
				   device->is_inferred ? " (inferred)" : "");
	if (device->is_shared)
		text = page_printf(page, "%sOther devices may share that counter. ", text);
	if (device->whole_lines)
		text = page_printf(page, "%sEach transfer counts as 64 bytes, however small. ",
				   text);
	return page_printf(page, "%sEach row ends with what it mostly is for a NIC.", text);
}

static void write_link(struct page *page, const struct io_device *device)
{
	const char *steps = "";
	double total_ns = 0;

	write_line(
		page,
		page_printf(
			page,
			"Gen%u x%u link, with headers: %s%s towards memory, %s towards the device.",
			device->link.gen, device->link.width,
			device->link_pct_is_least ? "at least " : "",
			page_percent(page, device->direction_pct[PCIE_UPSTREAM]),
			page_percent(page, device->direction_pct[PCIE_DOWNSTREAM])));
	for (size_t i = 0; i < IO_UTILISATION_STEPS; i++)
		total_ns += (double)device->link_ns[i];
	for (size_t i = 0; i < IO_UTILISATION_STEPS; i++)
		if (device->link_ns[i])
			steps = page_printf(
				page, "%s%s%s at %zu-%zu%%", steps, *steps ? ", " : "",
				page_percent(page, percent((double)device->link_ns[i], total_ns)),
				i * 100 / IO_UTILISATION_STEPS,
				(i + 1) * 100 / IO_UTILISATION_STEPS);
	if (device->series.count > 1)
		write_line(page, page_printf(page, "Time by utilisation: %s.", steps));
}

static void write_packet(struct page *page, const struct io_device *device)
{
	const char *text =
		page_printf(page, "Each packet takes %.0f bytes", device->bytes_per_packet);

	if (!isnan(device->transactions_per_packet))
		text = page_printf(page, "%s in %.2f transactions", text,
				   device->transactions_per_packet);
	write_line(page, page_printf(page, "%s.", text));
}

static void write_iommu(struct page *page, const struct io_device *device)
{
	static const struct {
		enum io_quantity quantity;
		const char *words;
	} parts[] = {
		{ IO_IOTLB_LOOKUPS, "lookups" },	   { IO_IOTLB_MISSES, "IOTLB misses" },
		{ IO_CONTEXT_MISSES, "context misses" },   { IO_TABLE_MISSES, "page-table misses" },
		{ IO_IOMMU_READS, "reads of its tables" },
	};
	const char *text = "";

	for (size_t i = 0; i < LENGTH(parts); i++) {
		double per_s = device->rates.per_s[parts[i].quantity];

		if (!isnan(per_s))
			text = page_printf(page, "%s%s%s %s", text, *text ? ", " : "",
					   units_count(llround(per_s)).text, parts[i].words);
	}
	if (*text)
		write_line(page, page_printf(page, "Its IOMMU, each second: %s.", text));
}

static void write_device(struct page *page, const struct io_device *device)
{
	bool has_transactions = !isnan(device->rates.per_s[IO_MMIO_WRITES]);
	struct grid grid = { .alignment = has_transactions ? "lrr" : "lr" };

	terminal_heading(&page->terminal, page_printf(page, "PCIe traffic of %s", device->label),
			 say_origin(page, device));
	grid_row(&grid, "", "data", "transfers");
	for (const struct flow *flow = flows; flow < flows + LENGTH(flows); flow++)
		grid_row(&grid, flow->words, bytes(page, device, flow->bytes),
			 scaled(page, device->rates.per_s[flow->transactions], "/s"));
	grid_print(&grid, &page->terminal);
	if (!isnan(device->link_pct))
		write_link(page, device);
	if (!isnan(device->bytes_per_packet))
		write_packet(page, device);
	write_iommu(page, device);
}

static bool is_notable(const struct page *page, const struct io_device *device)
{
	return page->live_rows ||
	       device->rates.per_s[IO_WRITE_BYTES] + device->rates.per_s[IO_READ_BYTES] >=
		       NOTABLE_BYTES_PER_S ||
	       (page->full && (device->nic || device == page->report->io->devices.items));
}

/* The summary lists the notable devices, and the full report those that have no section. */
static void write_table(struct page *page, const struct io *io)
{
	struct grid grid = { .alignment = "nrrr" };
	size_t count = 0, most = page_rows(page, SIZE_MAX, DEVICES_IN_SUMMARY, DEVICES_IN_FULL);

	array_each(device, &io->devices) {
		if (is_notable(page, device) == page->full || count++ >= most)
			continue;
		if (count == 1)
			grid_row(&grid, "device", "writes to memory", "reads from memory", "link");
		grid_row(&grid,
			 page_printf(page, "%s%s", device->label,
				     device->is_inferred ? " (inferred)" : ""),
			 bytes(page, device, IO_WRITE_BYTES), bytes(page, device, IO_READ_BYTES),
			 page_percent(page, device->link_pct));
	}
	if (!count)
		return;
	terminal_heading(&page->terminal, page->full ? "Other PCIe traffic" : "PCIe traffic",
			 "A NIC writes the packets it receives, and reads those it sends.");
	page_grid(page, &grid, count < most ? count : most, count);
}

static void write_sockets(struct page *page, const struct io *io)
{
	struct grid grid = { .alignment = "lrrrrrr" };
	bool has_heading = false;

	array_each(socket, &io->sockets) {
		if (isnan(socket->write_miss_pct) && isnan(socket->read_miss_pct) &&
		    isnan(socket->write_ns))
			continue;
		if (!has_heading)
			grid_row(&grid, "socket", "writes missed", "reads missed", "write", "read",
				 "missed write", "missed read");
		has_heading = true;
		grid_row(&grid, page_number(page, socket->socket),
			 page_percent(page, socket->write_miss_pct),
			 page_percent(page, socket->read_miss_pct),
			 duration(page, socket->write_ns), duration(page, socket->read_ns),
			 duration(page, socket->write_miss_ns),
			 duration(page, socket->read_miss_ns));
	}
	if (!has_heading)
		return;
	terminal_heading(
		&page->terminal, "Devices and the cache (DDIO)",
		"Devices write and read the last-level cache; a miss goes to memory. Times "
		"are how long a request stays in the processor.");
	grid_print(&grid, &page->terminal);
}

void text_io(struct page *page)
{
	const struct io *io = page->report->io;

	if (!io)
		return;
	array_each(device, &io->devices)
		if (page->full && is_notable(page, device))
			write_device(page, device);
	write_table(page, io);
	if (page->full)
		write_sockets(page, io);
}
