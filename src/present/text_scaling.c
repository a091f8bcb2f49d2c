#include "analyze/scaling/scaling.h"
#include "present/text_parts.h"

#define BAR_COLUMNS 30
#define SUMMARY_CURVES 1

static const char *say_rate(struct page *page, const struct curve *curve, double rate)
{
	const char *unit = rate_unit_name(curve->unit);

	return *unit ? page_figure(page, units_scaled(rate, unit))
		     : page_printf(page, "%.4g", rate);
}

static const char *add_ceiling(struct page *page, const char *list, const struct curve *curve,
			       const char *name, struct band band)
{
	if (isnan(band.low))
		return list;
	list = page_printf(page, "%s%s %s %s", list ?: "  Ceilings", list ? ";" : ":", name,
			   say_rate(page, curve, band.low));
	return band.high > band.low
		       ? page_printf(page, "%s to %s", list, say_rate(page, curve, band.high))
		       : list;
}

static void write_ceilings(struct page *page, const struct curve *curve)
{
	const struct scaling_run *top = curve->peak->median_run;
	const char *list = NULL;

	list = add_ceiling(page, list, curve, "offered", (struct band){ top->offered, NAN });
	list = add_ceiling(page, list, curve, "link", top->ceilings.link);
	list = add_ceiling(page, list, curve, "PCIe", top->ceilings.pcie);
	list = add_ceiling(page, list, curve, "PCIe if forwarding", top->ceilings.pcie_forwarding);
	if (!list)
		return;
	terminal_put(&page->terminal, STYLE_PLAIN, " ");
	terminal_paragraph(&page->terminal, STYLE_DIM, 2, list);
}

static const char *say_note(struct page *page, const struct curve *curve,
			    const struct scaling_point *point)
{
	const struct scaling_run *run = point->median_run;
	const char *note = run->summary ? limit_name(run->limit) : "";

	if (point->runs > 1)
		note = page_printf(page, "%s%s%zu runs", note, *note ? ", " : "", point->runs);
	if (point == curve->plateau)
		note = page_printf(page, "%s%slevels off", note, *note ? ", " : "");
	return note;
}

static void write_curve(struct page *page, const struct curve *curve)
{
	static const char bar[BAR_COLUMNS + 1] = "##############################";
	struct grid grid = { .alignment = "rrrrll" };

	terminal_heading(&page->terminal,
			 *curve->name ? page_printf(page, "Scaling of %s", curve->name) : "Scaling",
			 "efficiency: per core, against the first row");
	grid_row(&grid, "cores", "rate", "per core", "efficiency", "", "");
	array_each(point, &curve->points) {
		double share = fmax(ratio(point->rate, curve->peak->rate), 0);

		grid_row(&grid, page_number(page, point->cores), say_rate(page, curve, point->rate),
			 say_rate(page, curve, point_per_core(point)),
			 page_printf(page, "%.0f%%", point->efficiency_pct),
			 bar + BAR_COLUMNS - lround(fmin(share, 1) * BAR_COLUMNS),
			 say_note(page, curve, point));
	}
	grid_print(&grid, &page->terminal);
	write_ceilings(page, curve);
}

void text_scaling(struct page *page)
{
	const struct scaling *scaling = page->report->scaling;
	size_t count = scaling ? scaling->curves.count : 0;

	for (size_t i = 0; i < page_rows(page, count, SUMMARY_CURVES, count); i++)
		write_curve(page, scaling->curves.items[i]);
}
