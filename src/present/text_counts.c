/* The text report's events and metrics that the user asked for by name. */
#include "analyze/cpu/cpu.h"
#include "analyze/sampled/events.h"
#include "present/text_parts.h"

#define SUMMARY_ROWS 12
#define INDENT 2
#define FULL_ROWS 100
#define LARGEST_COUNT 1e19

static void write_events(struct page *page, const struct cpu *cpu)
{
	struct grid grid = { .alignment = "lrrr" };
	size_t shown = page_rows(page, cpu->events.count, SUMMARY_ROWS, FULL_ROWS);

	terminal_heading(&page->terminal, "Events",
			 "scaled up where they were counted for part of the time");
	grid_row(&grid, "event", "count", "rate", "counted");
	for (const struct event_total *total = cpu->events.items; total < cpu->events.items + shown;
	     total++)
		grid_row(&grid,
			 total->core_type
				 ? page_printf(page, "%s/%s/", total->core_type, total->event)
				 : total->event,
			 total->count < LARGEST_COUNT
				 ? units_count((uint64_t)round(total->count)).text
				 : "-",
			 units_scaled(total->per_s, "/s").text,
			 units_percent(total->coverage_pct).text);
	page_grid(page, &grid, shown, cpu->events.count);
	if (page->report->run.target_kind == TARGET_IMPORT ||
	    report_event_for(page->report, SAMPLED_ON_REQUEST))
		return;
	terminal_paragraph(
		&page->terminal, STYLE_PLAIN, INDENT,
		"'whystall record --sample EVENT' shows in which functions one happens.");
}

static void write_metrics(struct page *page, const struct cpu *cpu)
{
	struct grid grid = { .alignment = "lrlr" };
	size_t shown = page_rows(page, cpu->metrics.count, SUMMARY_ROWS, FULL_ROWS);

	terminal_heading(&page->terminal, "Metrics", "from the files of --metrics");
	grid_row(&grid, "metric", "value", "unit", "counted");
	for (const struct metric_result *result = cpu->metrics.items;
	     result < cpu->metrics.items + shown; result++)
		grid_row(&grid, result->metric->name,
			 page_printf(page, "%.4g", result->estimate.value),
			 result->metric->unit ?: "",
			 units_percent(result->estimate.coverage_pct).text);
	page_grid(page, &grid, shown, cpu->metrics.count);
}

void text_counts(struct page *page)
{
	const struct cpu *cpu = page->report->cpu;

	if (cpu && cpu->events.count &&
	    (page->full || page->report->run.target_kind != TARGET_IMPORT))
		write_events(page, cpu);
	if (cpu && cpu->metrics.count)
		write_metrics(page, cpu);
}
