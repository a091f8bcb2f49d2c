/* The text report's gaps between polls. */
#include "analyze/gaps/gaps.h"
#include "present/text_parts.h"

#define SUMMARY_GAPS 3
#define FULL_GAPS 10

static const char *say_packets(struct page *page, double packets)
{
	return isnan(packets) ? "-" : page_figure(page, units_count(llround(packets)));
}

static const char *say_where(struct page *page, struct whereabouts where)
{
	if (!where.function)
		return "";
	return page_printf(page, " in %s%s%s", where.function, where.caller ? " from " : "",
			   where.caller ?: "");
}

static const char *say_meanwhile(struct page *page, const struct gap *gap)
{
	const char *text = gap->where.function
				   ? page_printf(page, "; was%s", say_where(page, gap->where))
				   : "";

	array_each(other, &gap->bystanders)
		text = page_printf(
			page, "%s; %s (%" PRIu64 ") ran%s%s%s", text, other->thread->name,
			other->thread->tid, isnan(other->running_ns) ? "" : " for ",
			isnan(other->running_ns) ? "" : units_time(other->running_ns).text,
			say_where(page, other->where));
	if (gap->other_pollers)
		text = page_printf(page, "%s; %zu other poller%s stopped too", text,
				   gap->other_pollers, gap->other_pollers > 1 ? "s" : "");
	return text + strspn(text, "; ");
}

static void write_worst(struct page *page, const struct gaps *gaps)
{
	size_t shown = page_rows(page, gaps->worst.count, SUMMARY_GAPS, FULL_GAPS);
	struct grid grid = { .alignment = "rrrrrll" };

	terminal_heading(&page->terminal, "Worst gaps between polls",
			 "packets that arrived meanwhile, and were lost; ? is inferred");
	grid_row(&grid, "lasted", "at", "tid", "arrived", "lost", "cause", "detail");
	for (size_t i = 0; i < shown; i++) {
		const struct gap *gap = gaps->worst.items[i];
		const char *meanwhile = say_meanwhile(page, gap);

		grid_row(
			&grid, units_time(gap->duration_ns).text,
			page_printf(page, "%.4f s",
				    timeline_seconds(&page->report->timeline, gap->window.from_ns)),
			page_number(page, gap->thread->tid),
			say_packets(page, gap->arrived_packets),
			say_packets(page, gap->lost_packets), page_cause(page, &gap->why),
			gap->why.detail);
		if (page->full && *meanwhile)
			grid_note(&grid, meanwhile);
	}
	grid_print(&grid, &page->terminal);
}

static void write_causes(struct page *page, const struct gaps *gaps)
{
	struct grid grid = { .alignment = "lrrrl" };

	terminal_heading(&page->terminal, "Causes of gaps", "commonest first");
	grid_row(&grid, "cause", "gaps", "time lost", "longest", "usual culprit");
	array_each(total, &gaps->causes)
		grid_row(&grid, cause_name(total->cause), units_count(total->count).text,
			 units_time(total->lost_ns).text, units_time(total->longest_ns).text,
			 total->culprit);
	grid_print(&grid, &page->terminal);
}

static void write_rings(struct page *page, const struct gaps *gaps)
{
	struct grid grid = { .alignment = "lrrrrr" };
	size_t count = 0;

	array_each(port, &gaps->ports)
		count += port->needed_packets > 0;
	if (!count)
		return;
	terminal_heading(&page->terminal, "Rx rings against gaps",
			 "needed: by the worst gap; ? is a size worked out from the drops");
	grid_row(&grid, "port", "ring", "fills in", "needed", "missed", "in gaps");
	array_each(port, &gaps->ports)
		if (port->needed_packets > 0)
			grid_row(&grid, page_number(page, port->port->port),
				 page_printf(page, "%s%s", say_packets(page, port->ring_packets),
					     port->ring_source == RING_FITTED ? "?" : ""),
				 units_time(port->fill_ns).text,
				 say_packets(page, port->needed_packets),
				 units_count(port->port->counts.stats.rx_missed).text,
				 units_percent(port_explained_pct(port)).text);
	grid_print(&grid, &page->terminal);
}

void text_gaps(struct page *page)
{
	const struct gaps *gaps = page->report->gaps;

	if (!gaps || !(page->full || gaps->worst.items[0]->lost_packets > 0))
		return;
	write_worst(page, gaps);
	if (!page->full)
		return;
	write_causes(page, gaps);
	write_rings(page, gaps);
}
