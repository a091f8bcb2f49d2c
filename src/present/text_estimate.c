#include "base/units.h"
#include "present/estimate.h"
#include "present/terminal.h"

static const char *say_gbps(struct terminal *terminal, double bits_per_s)
{
	return terminal_printf(terminal, "%.2f", bits_per_s / 1e9);
}

static void write_capacity(struct terminal *terminal, const struct pcie_estimate *estimate)
{
	const struct pcie_link *link = &estimate->question.link;

	terminal_put(terminal, STYLE_BOLD,
		     terminal_printf(terminal, "PCIe Gen%u x%u, MPS %u, MRRS %u%s%s%s", link->gen,
				     link->width, link->mps, link->mrrs, link->ecrc ? ", ECRC" : "",
				     link->short_addresses ? ", 32-bit addresses" : "",
				     link->split_completions ? ", 64-byte completions" : ""));
	terminal_end_line(terminal);
	terminal_paragraph(
		terminal, STYLE_PLAIN, 0,
		terminal_printf(terminal,
				"Each way it carries %s Gb/s raw, and %s Gb/s usable after "
				"acknowledgements and flow control. These are a model's "
				"figures: a full link measures between the two.",
				say_gbps(terminal, estimate->raw_bits_per_s),
				say_gbps(terminal, estimate->usable_bits_per_s)));
}

static void add_bandwidth(struct terminal *terminal, struct grid *grid,
			  const struct pcie_bandwidth *bandwidth)
{
	grid_row(grid, units_count(bandwidth->bytes).text,
		 say_gbps(terminal, bandwidth->write_bits_per_s),
		 say_gbps(terminal, bandwidth->read_bits_per_s),
		 say_gbps(terminal, bandwidth->read_write_bits_per_s));
}

static void write_bandwidths(struct terminal *terminal, const struct pcie_estimate *estimate)
{
	struct grid grid = { .alignment = "rrrr" };

	terminal_heading(terminal, "Bandwidth", "Gb/s of payload, by the size of a transfer");
	grid_row(&grid, "bytes", "device writes", "device reads", "both at once");
	for (size_t i = 0; i < ESTIMATE_SIZES; i++)
		if (estimate->by_size[i].bytes < estimate->question.bytes)
			add_bandwidth(terminal, &grid, &estimate->by_size[i]);
	add_bandwidth(terminal, &grid, &estimate->bandwidth);
	for (size_t i = 0; i < ESTIMATE_SIZES; i++)
		if (estimate->by_size[i].bytes > estimate->question.bytes)
			add_bandwidth(terminal, &grid, &estimate->by_size[i]);
	grid_print(&grid, terminal);
}

static void add_signal_use(struct grid *grid, const char *name, const struct signal_use *use)
{
	grid_row(grid, name, units_percent(use->coding_pct).text,
		 units_percent(use->upkeep_pct).text, units_percent(use->headers_pct).text,
		 units_percent(use->payload_pct).text, units_count((uint64_t)use->in_flight).text);
}

static void write_signal_use(struct terminal *terminal, const struct pcie_estimate *estimate)
{
	const struct pcie_question *question = &estimate->question;
	struct grid grid = { .alignment = "lrrrrr" };

	terminal_heading(terminal,
			 terminal_printf(terminal, "Transfers of %u bytes", question->bytes),
			 terminal_printf(terminal,
					 "shares of the signal; in flight: transactions that it "
					 "takes to hide a latency of %s",
					 units_time(question->latency_ns).text));
	grid_row(&grid, "", "line code", "link upkeep", "headers", "payload", "in flight");
	add_signal_use(&grid, "device writes", &estimate->writing);
	add_signal_use(&grid, "device reads", &estimate->reading);
	grid_print(&grid, terminal);
}

static const char *say_band(struct terminal *terminal, const struct nic_ceiling *ceiling,
			    enum nic_use use)
{
	double least = ceiling->usable_pps[use] / 1e6;
	int decimals = least < 10 ? 2 : 1;

	return terminal_printf(terminal, "%.*f to %.*f", decimals, least, decimals,
			       ceiling->raw_pps[use] / 1e6);
}

static void write_ceilings(struct terminal *terminal, const struct pcie_estimate *estimate)
{
	const struct pcie_question *question = &estimate->question;
	struct grid grid = { .alignment = "lrrr" };

	if (!estimate->ceiling_count)
		return;
	terminal_heading(terminal, terminal_printf(terminal, "Frames of %u bytes", question->bytes),
			 "most Mpps, from usable to raw");
	grid_row(&grid, "NIC model", "receive", "transmit", "forward");
	for (size_t i = 0; i < estimate->ceiling_count; i++) {
		const struct nic_ceiling *ceiling = &estimate->ceilings[i];

		if (question->scheme && question->scheme != ceiling->scheme)
			continue;
		grid_row(&grid, ceiling->scheme->name, say_band(terminal, ceiling, NIC_USE_RECEIVE),
			 say_band(terminal, ceiling, NIC_USE_SEND),
			 say_band(terminal, ceiling, NIC_USE_FORWARD));
		grid_note(&grid, ceiling->scheme->summary);
	}
	grid_print(&grid, terminal);
}

static const char *say_flow(struct terminal *terminal, const struct pcie_flow *flow)
{
	if (!flow->transactions)
		return "-";
	return terminal_printf(terminal, "%.1f + %.1f", flow->payload_bytes + flow->control_bytes,
			       flow->header_bytes);
}

static void write_steps(struct terminal *terminal, const struct pcie_estimate *estimate)
{
	struct grid grid = { .alignment = "llrrr" };

	if (!estimate->step_count)
		return;
	terminal_heading(terminal, "Bytes a packet", "data + headers");
	grid_row(&grid, "", "step", "once in", "to host", "to device");
	for (size_t i = 0; i < estimate->step_count; i++) {
		const struct step_cost *entry = &estimate->steps[i];

		grid_row(&grid, entry->path == PACKET_RECEIVED ? "receive" : "transmit",
			 entry->step->name, units_count(entry->step->every).text,
			 say_flow(terminal, &entry->cost.flows[PCIE_UPSTREAM]),
			 say_flow(terminal, &entry->cost.flows[PCIE_DOWNSTREAM]));
	}
	grid_print(&grid, terminal);
}

void text_estimate_write(FILE *out, const struct pcie_estimate *estimate)
{
	struct terminal terminal;

	terminal_init(&terminal, out);
	write_capacity(&terminal, estimate);
	write_bandwidths(&terminal, estimate);
	write_signal_use(&terminal, estimate);
	write_ceilings(&terminal, estimate);
	write_steps(&terminal, estimate);
	terminal_free(&terminal);
}
