/* The text report's costs, capacities and load over time, for pollers and CPUs that receive. */
#include "analyze/napi/napi.h"
#include "present/text_parts.h"

#define TREND_STEPS 8

const char *page_load(struct page *page, const struct headroom *headroom)
{
	const struct bounds *pct = &headroom->load_pct;

	if (!(pct->high > pct->low))
		return page_percent(page, pct->best);
	return page_printf(page, "%.0f%% (%.0f-%.0f)", pct->best, floor(pct->low), ceil(pct->high));
}

void page_note_declined(struct page *page, struct grid *grid, const struct headroom *headroom)
{
	if (headroom->declined)
		grid_note(grid, page_printf(page, "no load is given: %s", headroom->declined));
}

/* The highest load in each of a few equal parts of the run. */
static const char *say_trend(struct page *page, const headroom_series *series)
{
	size_t steps = series->count < TREND_STEPS ? series->count : TREND_STEPS;
	const char *text = "";

	for (size_t step = 0, next = 0; step < steps; step++) {
		double most_pct = NAN;

		for (; next < (step + 1) * series->count / steps; next++)
			most_pct = fmax(most_pct, series->items[next].load_pct.best);
		text = page_printf(page, "%s%s%s", text, step ? " " : "",
				   isnan(most_pct) ? "-" : page_printf(page, "%.0f", most_pct));
	}
	return text;
}

static const char *say_capacity(struct page *page, const struct bounds *pps)
{
	if (pps->low == pps->high)
		return page_figure(page, units_scaled(pps->best, "pps"));
	return page_printf(page, "%s to %s", units_scaled(pps->low, "pps").text,
			   units_scaled(pps->high, "pps").text);
}

static void add_core(struct page *page, struct grid *grid, const char *name,
		     const struct headroom *headroom, const headroom_series *series)
{
	if (!headroom_has_capacity(headroom))
		return;
	if (!grid->cells.count)
		grid_row(grid, "core", "a packet", "a burst", "capacity", "load over time, %");
	grid_row(grid, name, units_time(headroom->packet_ns.best).text,
		 units_time(headroom->burst_ns.best).text,
		 say_capacity(page, &headroom->capacity_pps), say_trend(page, series));
}

void text_headroom(struct page *page)
{
	const struct report *report = page->report;
	struct grid grid = { .alignment = "lrrrl" };

	if (!page->full)
		return;
	array_each(poller, &report->dpdk.pollers)
		add_core(page, &grid,
			 page_printf(page, "%s (%" PRIu64 ")", (*poller)->thread->name,
				     (*poller)->thread->tid),
			 &(*poller)->headroom, &(*poller)->headroom_series);
	for (size_t i = 0; report->napi && i < report->napi->cpus.count; i++) {
		const struct napi_cpu *cpu = report->napi->cpus.items[i];

		if (cpu->serves_queue)
			add_core(page, &grid, page_printf(page, "CPU %" PRIu64, cpu->cpu),
				 &cpu->headroom, &cpu->headroom_series);
	}
	if (!grid.cells.count)
		return;
	terminal_heading(&page->terminal, "Headroom",
			 "a burst costs its own time, and a packet's time for each packet in it");
	grid_print(&grid, &page->terminal);
}
