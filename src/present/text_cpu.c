/* The text report's IPC and top-down: of the whole, by place and over time. */
#include "analyze/cpu/cpu.h"
#include "present/text_parts.h"

#define FULL_PLACES 40
#define FULL_INTERVALS 12
#define INDENT 2
#define BAR_COLUMNS 20

static const char *say_real(struct page *page, int decimals, double value)
{
	return isnan(value) ? "-" : page_printf(page, "%.*f", decimals, value);
}

static const char *say_headline(struct page *page, const struct cpu *cpu)
{
	const struct cpu_figures *whole = &cpu->whole;
	const char *text = "";

	if (!isnan(whole->ipc))
		text = page_printf(page, ", IPC %.2f", whole->ipc);
	if (!isnan(whole->ipc) && cpu->model)
		text = page_printf(page, "%s on a core %u wide", text, cpu->model->width);
	if (!isnan(whole->ghz))
		text = page_printf(page, "%s, %.2f GHz", text, whole->ghz);
	if (!isnan(whole->cycles_per_packet))
		text = page_printf(page, "%s, %.0f cycles and %s instructions a packet", text,
				   whole->cycles_per_packet,
				   say_real(page, 0, whole->instructions_per_packet));
	if (whole->core_type)
		text = page_printf(page, "%s, on %s", text, whole->core_type);
	if (cpu->mode)
		text = page_printf(page, "%s, %s code only", text, cpu->mode);
	if (whole->coverage_pct < 100)
		text = page_printf(page, "%s, counted for %s of the time", text,
				   units_percent(whole->coverage_pct).text);
	return *text ? text + strlen(", ") : text;
}

static void write_line(struct page *page, const char *text)
{
	if (!*text)
		return;
	terminal_paragraph(&page->terminal, STYLE_PLAIN, INDENT, text);
}

static void write_level_1(struct page *page, const struct tree *tree)
{
	const char *text = "";

	array_each(node, &tree->nodes)
		if (node->metric->level == 1)
			text = page_printf(page, "%s%s%s %s", text, *text ? ", " : "",
					   node->metric->name, units_percent(node->pct).text);
	write_line(page, text);
}

static void write_tree(struct page *page, const struct tree *tree)
{
	static const char bar[BAR_COLUMNS + 1] = "####################";
	struct grid grid = { .alignment = "lrrll" };

	if (!tree->nodes.count)
		return;
	terminal_heading(&page->terminal, "Top-down analysis",
			 "shares of the core's slots; from level 3, of its cycles");
	grid_row(&grid, "node", "share", "counted", "", "");
	array_each(node, &tree->nodes) {
		const struct metric *metric = node->metric;

		grid_row(&grid,
			 page_printf(page, "%*s%s", (int)(INDENT * (metric->level - 1)), "",
				     metric->name),
			 units_percent(node->pct).text, units_percent(node->coverage_pct).text,
			 bar + BAR_COLUMNS - lround(node->pct * BAR_COLUMNS / 100),
			 node == tree->bottleneck ? "<== bottleneck"
			 : node->on_path	  ? "<=="
						  : "");
	}
	grid_print(&grid, &page->terminal);
	array_each(node, &tree->nodes)
		if (node->on_path && *(node->metric->description ?: ""))
			write_line(page, page_printf(page, "%s: %s", node->metric->name,
						     node->metric->description));
}

static const char *say_place(struct page *page, const struct cpu_figures *figures)
{
	uint64_t id = figures->place.id;

	switch (figures->place.kind) {
	case PLACE_THREAD:
		return page_printf(page, "%s (%" PRIu64 ")", figures->name, id);
	case PLACE_CPU:
		return page_printf(page, "CPU %" PRIu64, id);
	case PLACE_CORE:
		return page_printf(page, "socket %" PRIu64 " core %" PRIu64,
				   id / PLACE_CORES_PER_SOCKET, id % PLACE_CORES_PER_SOCKET);
	case PLACE_SOCKET:
		return page_printf(page, "socket %" PRIu64, id);
	case PLACE_RUN:
		return page_printf(page, "run %" PRIu64 ": %s", id, figures->name ?: "");
	default:
		return figures->core_type ?: "";
	}
}

#define FIGURE_COLUMNS 9

static void cells_of(struct page *page, const struct cpu_figures *figures, const char **cells)
{
	static const char *const nodes[] = { "retiring", "bad_speculation", "frontend_bound",
					     "backend_bound", "memory_bound" };

	*cells++ = say_real(page, 2, figures->ipc);
	*cells++ = say_real(page, 2, figures->ghz);
	for (size_t i = 0; i < LENGTH(nodes); i++)
		*cells++ = page_percent(page, tree_pct(&figures->tree, nodes[i]));
	*cells++ = page_percent(page, figures->llc_miss_pct);
	*cells = say_real(page, 0, figures->cycles_per_packet);
}

/* Shows every step'th of the list, and only the columns that some row fills. */
static void write_list(struct page *page, const cpu_figure_list *list, size_t step, bool is_series)
{
	static const char *const titles[FIGURE_COLUMNS] = {
		"IPC",	   "GHz",    "retiring",   "bad spec",	    "frontend",
		"backend", "memory", "LLC misses", "cycles/packet",
	};
	struct grid grid = { 0 };
	const char *cells[FIGURE_COLUMNS], *row[GRID_MAX_COLUMNS] = { is_series ? "from" : "" };
	size_t kept[FIGURE_COLUMNS], columns = 0, shown = 0;
	bool filled[FIGURE_COLUMNS] = { 0 };

	array_each(figures, list) {
		cells_of(page, figures, cells);
		for (size_t i = 0; i < FIGURE_COLUMNS; i++)
			filled[i] |= strcmp(cells[i], "-") != 0;
	}
	for (size_t i = 0; i < FIGURE_COLUMNS; i++) {
		if (filled[i]) {
			kept[columns++] = i;
			row[columns] = titles[i];
		}
	}
	grid.alignment = page_printf(page, "l%.*s", (int)columns, "rrrrrrrrr");
	grid_add(&grid, row);
	for (size_t i = 0; i < list->count && shown < FULL_PLACES; i += step, shown++) {
		const struct cpu_figures *figures = &list->items[i];

		cells_of(page, figures, cells);
		row[0] = is_series ? page_printf(page, "%.1f s", seconds(figures->place.id))
				   : say_place(page, figures);
		for (size_t column = 0; column < columns; column++)
			row[column + 1] = cells[kept[column]];
		grid_add(&grid, row);
	}
	page_grid(page, &grid, shown, list->count);
}

void text_cpu(struct page *page)
{
	const struct cpu *cpu = page->report->cpu;

	if (!cpu || !cpu_is_measured(&cpu->whole))
		return;
	if (!page->full || *say_headline(page, cpu))
		terminal_heading(&page->terminal, "CPU", "IPC: instructions a cycle");
	write_line(page, say_headline(page, cpu));
	if (!page->full) {
		write_level_1(page, &cpu->whole.tree);
		return;
	}
	if (cpu->core_types.count > 1)
		write_list(page, &cpu->core_types, 1, false);
	if (cpu->places.count)
		write_list(page, &cpu->places, 1, false);
	write_tree(page, &cpu->whole.tree);
	if (cpu->intervals.count < 2 || cpu_place(page->report, PLACE_RUN, 1) ||
	    (page->report->run.target_kind == TARGET_IMPORT &&
	     cpu->intervals.count == cpu->places.count))
		return;
	terminal_heading(&page->terminal, "CPU over time", NULL);
	write_list(page, &cpu->intervals, (cpu->intervals.count - 1) / FULL_INTERVALS + 1, true);
}
