/* The text report's memory. */
#include "analyze/memory/memory.h"
#include "base/clock.h"
#include "present/text_parts.h"

#define FULL_SOCKETS 16
#define SERIES_ROWS 10
/* Below these, the summary has nothing to say of memory. */
#define NOTABLE_BYTES_PER_S 1e9
#define NOTABLE_UPI_PCT 10
#define COUNTLESS_COPIES 1000

static const char *rate(struct page *page, double bytes_per_s)
{
	return page_figure(page, units_scaled(bytes_per_s, "B/s"));
}

/* A table of places or of times, without the columns that were not measured at all. */
static void add_use(struct page *page, struct grid *grid, const char *label,
		    const struct memory_use *use, double dram_pct)
{
	const struct memory *memory = page->report->memory;
	const struct memory_use *all = &memory->machine.use;
	const struct {
		const char *heading, *cell;
		double overall;
	} columns[] = {
		{ "read", rate(page, use->read_bytes_per_s), all->read_bytes_per_s },
		{ "write", rate(page, use->write_bytes_per_s), all->write_bytes_per_s },
		{ "total", rate(page, use->total_bytes_per_s), all->total_bytes_per_s },
		{ "of peak", page_percent(page, dram_pct), memory_busiest(memory)->dram_pct },
		{ "UPI sent", rate(page, use->upi_bytes_per_s), all->upi_bytes_per_s },
		{ "UPI use", page_percent(page, use->upi_pct), all->upi_pct },
		{ "GHz", isnan(use->ghz) ? "-" : page_printf(page, "%.2f", use->ghz), all->ghz },
	};
	const char *headings[GRID_MAX_COLUMNS] = { "" }, *cells[GRID_MAX_COLUMNS] = { label };
	size_t count = 1;

	for (size_t i = 0; i < LENGTH(columns); i++) {
		if (!isnan(columns[i].overall)) {
			headings[count] = columns[i].heading;
			cells[count++] = columns[i].cell;
		}
	}
	if (!grid->alignment) {
		grid->alignment = page_printf(page, "%.*s", (int)count, "lrrrrrrr");
		grid_add(grid, headings);
	}
	grid_add(grid, cells);
}

static const char *place_name(struct page *page, const struct memory_place *place)
{
	const struct memory *memory = page->report->memory;

	if (place != &memory->machine)
		return page_printf(page, "socket %" PRIu64, place->socket);
	return memory->estimated_from ? "estimate" : "machine";
}

static void write_places(struct page *page, const struct memory *memory)
{
	size_t count = memory->sockets.count > 1 ? memory->sockets.count : 0;
	size_t shown = page_rows(page, count, 2, FULL_SOCKETS);
	struct grid grid = { 0 };

	add_use(page, &grid, place_name(page, &memory->machine), &memory->machine.use,
		memory->machine.dram_pct);
	for (size_t i = 0; i < shown; i++) {
		const struct memory_place *socket = &memory->sockets.items[i];

		add_use(page, &grid, place_name(page, socket), &socket->use, socket->dram_pct);
	}
	page_grid(page, &grid, shown, count);
}

static void write_limits(struct page *page, const struct memory *memory)
{
	const struct dimms_record *dimms = &memory->peaks.dimms;
	const struct memory_place *machine = &memory->machine;

	if (!isnan(machine->peak_bytes_per_s))
		terminal_paragraph(
			&page->terminal, STYLE_PLAIN, 2,
			page_printf(page, "Measured peak: %s%s.",
				    rate(page, machine->peak_bytes_per_s),
				    memory->peaks.understated
					    ? " or more; too few CPUs were free, or other "
					      "work got in the way"
					    : ""));
	if (!isnan(machine->theoretical_bytes_per_s))
		terminal_paragraph(&page->terminal, STYLE_PLAIN, 2,
				   page_printf(page,
					       "Theoretical peak: %s (%" PRIu64 " DIMMs on %" PRIu64
					       " channels at %" PRIu64 " MT/s).",
					       rate(page, machine->theoretical_bytes_per_s),
					       dimms->dimms, dimms->channels,
					       dimms->megatransfers_per_s));
}

static void write_room(struct page *page, const struct memory *memory)
{
	double copies = memory->more_copies;

	if (!memory->estimated_from && !isnan(memory->own_read_bytes_per_s))
		terminal_paragraph(&page->terminal, STYLE_PLAIN, 2,
				   page_printf(page, "The recorded threads read %s of that.",
					       rate(page, memory->own_read_bytes_per_s)));
	if (isnan(copies))
		return;
	terminal_paragraph(&page->terminal, STYLE_PLAIN, 2,
			   page_printf(page,
				       "Memory bandwidth has room for %s %.0f more cop%s of %s.",
				       copies > COUNTLESS_COPIES ? "over"
				       : memory->estimated_from	 ? "at most"
								 : "about",
				       fmin(copies, COUNTLESS_COPIES), copies == 1 ? "y" : "ies",
				       memory->copies_of_whole_load ? "the machine's whole load"
								    : "this work"));
}

/* The interval with the most traffic in each stretch, since means would hide the bursts. */
static void write_series(struct page *page, const struct memory_place *machine)
{
	size_t stretch = (machine->series.count + SERIES_ROWS - 1) / SERIES_ROWS;
	struct grid grid = { 0 };

	if (machine->series.count < 2)
		return;
	terminal_heading(&page->terminal, "Memory over time",
			 stretch > 1
				 ? page_printf(page, "the busiest of every %zu intervals", stretch)
				 : NULL);
	for (size_t first = 0; first < machine->series.count; first += stretch) {
		const struct memory_use *busiest = &machine->series.items[first];

		for (size_t i = first; i < first + stretch && i < machine->series.count; i++) {
			const struct memory_use *use = &machine->series.items[i];

			if (fmax(use->total_bytes_per_s, use->read_bytes_per_s) >
			    fmax(busiest->total_bytes_per_s, busiest->read_bytes_per_s))
				busiest = use;
		}
		add_use(page, &grid, page_printf(page, "%.1f s", seconds(busiest->start_ns)),
			busiest, memory_dram_pct(machine, busiest->total_bytes_per_s));
	}
	grid_print(&grid, &page->terminal);
}

static void add_times(struct page *page, struct grid *grid, const struct memory_place *place,
		      const char *what, const struct utilisation_times *times)
{
	const char *cells[GRID_MAX_COLUMNS] = { "use from" };

	if (!times->total_ns)
		return;
	if (!grid->cells.count) {
		for (size_t i = 0; i < UTILISATION_STEPS; i++)
			cells[1 + i] = page_printf(page, "%zu%%", i * 100 / UTILISATION_STEPS);
		grid_add(grid, cells);
	}
	cells[0] = page_printf(page, "%s %s", place_name(page, place), what);
	for (size_t i = 0; i < UTILISATION_STEPS; i++)
		cells[1 + i] = times->ns[i] ? page_printf(page, "%.0f",
							  percent(times->ns[i], times->total_ns))
					    : ".";
	grid_add(grid, cells);
}

static void write_times(struct page *page, const struct memory *memory)
{
	struct grid grid = { .alignment = "lrrrrrrrrrr" };

	add_times(page, &grid, &memory->machine, "DRAM", &memory->machine.dram_times);
	add_times(page, &grid, &memory->machine, "UPI", &memory->machine.upi_times);
	array_each(socket, &memory->sockets) {
		add_times(page, &grid, socket, "DRAM", &socket->dram_times);
		add_times(page, &grid, socket, "UPI", &socket->upi_times);
	}
	if (!grid.cells.count)
		return;
	terminal_heading(&page->terminal, "Time at each utilisation", "in % of the time");
	grid_print(&grid, &page->terminal);
}

static void write_nodes(struct page *page, const struct memory *memory)
{
	struct grid grid = { .alignment = "rrrr" };

	if (!memory->nodes.count)
		return;
	terminal_heading(&page->terminal, "NUMA nodes",
			 "where the program ran, and where its data is");
	grid_row(&grid, "node", "CPU time", "data", "share");
	array_each(node, &memory->nodes)
		grid_row(&grid, page_number(page, node - memory->nodes.items),
			 page_percent(page, node->running_pct), units_scaled(node->bytes, "B").text,
			 page_percent(page, node->bytes_pct));
	grid_print(&grid, &page->terminal);
}

static void write_node_peak(struct page *page, const struct peaks *peaks,
			    const struct node_peak *node)
{
	const struct peak_step *last = &node->steps.items[node->steps.count - 1];
	struct grid grid = { .alignment = "rrrrr" };
	const char *chosen = "";

	terminal_heading(&page->terminal, page_printf(page, "Peak of node %" PRIu64, node->node),
			 "triad: a = b + k * c");
	grid_row(&grid, "threads", "read", "write", "copy", "triad");
	array_each(step, &node->steps)
		grid_row(&grid, page_number(page, step->threads),
			 rate(page, step->bytes_per_s[TRAFFIC_READ]),
			 rate(page, step->bytes_per_s[TRAFFIC_WRITE]),
			 rate(page, step->bytes_per_s[TRAFFIC_COPY]),
			 rate(page, step->bytes_per_s[TRAFFIC_TRIAD]));
	grid_print(&grid, &page->terminal);
	for (enum traffic traffic = 0; traffic < TRAFFIC_KINDS; traffic++)
		chosen = page_printf(page, "%s%s%s by %s", chosen, traffic ? ", " : "",
				     traffic_name(traffic),
				     last->instructions[traffic] ?: "nothing");
	terminal_paragraph(&page->terminal, STYLE_PLAIN, 2,
			   page_printf(page, "Fastest in the last row: %s.", chosen));
	array_each(latency, &peaks->latencies)
		if (latency->memory_node == node->node)
			terminal_paragraph(
				&page->terminal, STYLE_PLAIN, 2,
				page_printf(page, "Latency from node %" PRIu64 ": %s.",
					    latency->cpu_node,
					    units_time((double)latency->ps / PS_PER_NS).text));
}

static bool belongs_in_summary(const struct memory *memory)
{
	const struct memory_use *use = &memory->machine.use;

	return memory->peaks.nodes.count || use->upi_pct >= NOTABLE_UPI_PCT ||
	       fmax(use->total_bytes_per_s, use->read_bytes_per_s) >= NOTABLE_BYTES_PER_S;
}

static void write_use(struct page *page, const struct memory *memory)
{
	bool has_use = memory_use_is_known(&memory->machine.use);

	if (!has_use && isnan(memory->machine.peak_bytes_per_s))
		return;
	if (memory->estimated_from)
		terminal_heading(&page->terminal, "Memory",
				 page_printf(page, "reads of the recorded threads only, from %s",
					     memory->estimated_from));
	else
		terminal_heading(
			&page->terminal, "Memory",
			!has_use ? NULL
			: isnan(memory->machine.use.upi_bytes_per_s)
				? "DRAM traffic of all programs and devices"
				: "DRAM traffic of all programs and devices; UPI: between sockets");
	if (has_use)
		write_places(page, memory);
	write_limits(page, memory);
	write_room(page, memory);
}

void text_memory(struct page *page)
{
	const struct memory *memory = page->report->memory;

	if (!memory || !(page->full || page->live_rows || belongs_in_summary(memory)))
		return;
	write_use(page, memory);
	if (!page->full)
		return;
	write_series(page, &memory->machine);
	write_times(page, memory);
	write_nodes(page, memory);
	array_each(node, &memory->peaks.nodes)
		write_node_peak(page, &memory->peaks, node);
}
