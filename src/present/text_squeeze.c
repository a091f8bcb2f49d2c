/* The text report's experiments. */
#include "analyze/squeeze.h"
#include "present/text_parts.h"

#define SUMMARY_LANES 8

static const char *say_pps(struct page *page, double pps)
{
	return page_figure(page, units_scaled(pps, "pps"));
}

static const char *say_result(struct page *page, const struct squeezed *lane)
{
	struct bounds capacity = lane->capacity_pps, following = lane->following;

	if (lane->outcome == SQUEEZE_MEASURED)
		return page_printf(page, "capacity %s to %s; the median hold took %s",
				   say_pps(page, capacity.low), say_pps(page, capacity.high),
				   units_time(lane->spin_ns).text);
	if (!isnan(following.best))
		return page_printf(page, "following %.2f (%.2f to %.2f) at %s a packet",
				   following.best, following.low, following.high,
				   units_time(lane->delay_ns).text);
	return lane->outcome == SQUEEZE_TOO_FEW_TRIALS ? "too few useful trials"
						       : "too little traffic for the budget";
}

static void add_lane(struct page *page, struct grid *grid, const struct squeezed *lane)
{
	bool has_capacity = !isnan(lane->capacity_pps.best);

	grid_row(grid, page_number(page, lane->said.place),
		 squeeze_experiment_name(lane->said.experiment),
		 page_printf(page, "%" PRIu64 "/%" PRIu64, lane->useful_trials, lane->trials),
		 say_pps(page, lane->pps), say_pps(page, lane->capacity_pps.best),
		 has_capacity ? units_time(lane->ns_per_packet).text : "-",
		 has_capacity ? units_percent(lane->load_pct.best).text : "-");
	grid_note(grid, say_result(page, lane));
}

static const char *say_limits(struct page *page, const struct squeeze_record *said)
{
	const char *unread = said->ring_packets ? "" : "; ring size unknown";

	if (!(said->flags & SQUEEZE_SEES_DROPS))
		unread = page_printf(page, "%s; drops unknown", unread);
	return page_printf(page, "at most %s and %" PRIu64 " packets a trial%s",
			   units_time(said->budget_ns).text, said->most_packets, unread);
}

void text_squeeze(struct page *page)
{
	const struct squeeze *squeeze = page->report->squeeze;
	size_t count = squeeze ? table_count(&squeeze->lanes) : 0, shown = 0;
	struct grid grid = { .alignment = "llrrrrr" };

	if (!count)
		return;
	terminal_heading(&page->terminal, "Squeeze", say_limits(page, &squeeze->said));
	grid_row(&grid, squeeze->said.pid ? "tid" : "cpu", "experiment", "trials", "rate",
		 "capacity", "per packet", "load");
	table_each(struct squeezed, lane, &squeeze->lanes) {
		if (shown < page_rows(page, count, SUMMARY_LANES, count)) {
			add_lane(page, &grid, lane);
			shown++;
		}
	}
	page_grid(page, &grid, shown, count);
}
