#include "present/text_parts.h"
#include "verdict/phases.h"

static bool verdicts_differ(const struct verdict *verdict)
{
	const struct judged_phase *first = NULL;

	array_each(judged, &verdict->phases) {
		if (judged->phase.is_aside)
			continue;
		first = first ?: judged;
		if (judged->verdict.limit != first->verdict.limit)
			return true;
	}
	return false;
}

static const char *add_figure(struct page *page, const char *list, double value, const char *text,
			      const char *what)
{
	return isnan(value) ? list
			    : page_printf(page, "%s%s%s%s", list, *list ? ", " : "", text, what);
}

static const char *say_figures(struct page *page, const struct throughput *figures)
{
	double lost_pps = figures->lost_pps > 0 ? figures->lost_pps : NAN;
	const char *list = "";

	list = add_figure(page, list, figures->rx_pps, units_scaled(figures->rx_pps, "pps").text,
			  "");
	list = add_figure(page, list, lost_pps, units_scaled(lost_pps, "pps").text, " lost");
	list = add_figure(page, list, figures->slow_calls_per_s,
			  page_printf(page, "%.0f", figures->slow_calls_per_s), " slow calls/s");
	list = add_figure(page, list, figures->cpus, page_printf(page, "%.2f", figures->cpus),
			  " CPUs");
	return add_figure(page, list, figures->ipc, page_printf(page, "IPC %.2f", figures->ipc),
			  "");
}

void text_phases(struct page *page)
{
	const struct verdict *verdict = page->verdict;
	struct grid grid = { .alignment = "rrlll" };

	if (!verdict->phases.count || (!page->full && !verdicts_differ(verdict)))
		return;
	terminal_heading(&page->terminal, "Phases", "in seconds; --from and --to show one alone");
	grid_row(&grid, "from", "to", "phase", "limit", "");
	array_each(judged, &verdict->phases)
		grid_row(&grid, phase_time(judged->phase.from_ns).text,
			 phase_time(judged->phase.to_ns).text, judged->phase.label,
			 limit_name(judged->verdict.limit), say_figures(page, &judged->figures));
	grid_print(&grid, &page->terminal);
}
