/* The text report's functions: hottest, bottom-up with callers, top-down, and where they wait. */
#include <sys/param.h>

#include "analyze/sampled/events.h"
#include "analyze/sampled/figures.h"
#include "present/names.h"
#include "present/text_parts.h"

#define SUMMARY_FUNCTIONS 5
#define FUNCTIONS_BESIDE_POLLERS 3
#define LIVE_FUNCTIONS 12
#define FULL_FUNCTIONS 25
#define FUNCTIONS_WITH_CALLERS 10
#define CALLERS_EACH 3
#define CALLER_CHAIN 4
#define TREE_LEAST_PCT 2
#define TREE_COARSEST_PCT 16
#define TREE_MOST_ROWS 60
#define TREE_MOST_INDENT 30
#define SUMMARY_WAITS 3
#define FULL_WAITS 10
#define LONGEST_WHOLE_NAME 48
#define FLAT_PROFILE_PCT 50

static const struct profile *shown_profile(const struct page *page)
{
	return report_shown_event(page->report).profile;
}

static struct figure share(const struct profile *profile, struct weight weight)
{
	return units_percent(profile_pct(profile, weight));
}

static const char *function_name(struct page *page, const struct function *function)
{
	char *name = page_printf(page, "%s", function->name);

	if (strlen(name) > LONGEST_WHOLE_NAME)
		name_fold_templates(name);
	return name;
}

static const char *function_label(struct page *page, const struct function *function)
{
	return page_printf(page, "%s%s", function_name(page, function),
			   function->inlined ? " (inlined)" : "");
}

const char *text_hottest_line(struct page *page, const struct function *function)
{
	if (!function->lines.count)
		return "";

	const struct source_line *line = function->lines.items[0];
	return page_printf(page, "%s:%" PRIu64, basename(line->file), line->line);
}

static const char *say_sampling(struct page *page)
{
	struct shown_event event = report_shown_event(page->report);
	const struct sampling *sampling = &page->report->sampling;
	struct figure samples = units_count(event.profile->root.total.samples);

	if (!event.name)
		return page_printf(page, "%s samples; total includes callees", samples.text);
	return page_printf(page, "%s %s samples%s, %s lost, %s cut short; total includes callees%s",
			   samples.text, event.name,
			   event.is_main && sampling->hz
				   ? page_printf(page, " at %" PRIu64 " Hz", sampling->hz)
				   : "",
			   units_count(sampling->lost_samples).text,
			   units_count(event.profile->truncated_stacks).text,
			   profile_has_ipc(event.profile) ? "; IPC and top-down are of its own code"
							  : "");
}

/* A row of the table of functions, whose columns depend on what was measured. */
struct row {
	const char *cells[GRID_MAX_COLUMNS];
	char alignment[GRID_MAX_COLUMNS + 1];
	size_t count;
};

static void add_cell(struct row *row, char alignment, const char *text)
{
	row->alignment[row->count] = alignment;
	row->cells[row->count++] = text;
}

struct columns {
	bool ipc, stalled;
	bool nodes[FUNCTION_NODES];
	bool lines;
};

/* By function_nodes. The time that a sibling thread took says nothing about a function. */
static const char *const node_headings[FUNCTION_NODES] = { "retire", "bad", "front",
							   "back",   NULL,  "mem" };

static struct columns choose_columns(const struct page *page, const struct profile *profile,
				     size_t shown)
{
	struct columns columns = { 0 };

	for (size_t i = 0; i < shown; i++) {
		const struct function *function = profile->functions.items[i];

		columns.ipc |= !isnan(function_ipc(function));
		columns.stalled |= !isnan(function_stalled_pct(function));
		columns.lines |= function->lines.count > 0;
		for (size_t node = 0; node < FUNCTION_NODES && page->full; node++)
			columns.nodes[node] |=
				node_headings[node] && !isnan(function_node_pct(function, node));
	}
	return columns;
}

static struct row heading_row(const struct columns *columns)
{
	struct row row = { 0 };

	add_cell(&row, 'r', "self");
	add_cell(&row, 'r', "total");
	if (columns->ipc)
		add_cell(&row, 'r', "IPC");
	if (columns->stalled)
		add_cell(&row, 'r', "cycles stalled");
	for (size_t node = 0; node < FUNCTION_NODES; node++)
		if (columns->nodes[node])
			add_cell(&row, 'r', node_headings[node]);
	add_cell(&row, 'n', "function");
	add_cell(&row, 'n', "module");
	add_cell(&row, 'n', columns->lines ? "hottest line" : "");
	return row;
}

static const char *say_whole_pct(struct page *page, double pct)
{
	return isnan(pct) ? "" : page_printf(page, "%.0f%%", pct);
}

static struct row function_row(struct page *page, const struct columns *columns,
			       const struct function *function)
{
	const struct profile *profile = shown_profile(page);
	struct row row = { 0 };

	add_cell(&row, 'r', page_figure(page, share(profile, function->self)));
	add_cell(&row, 'r', page_figure(page, share(profile, function->total)));
	if (columns->ipc)
		add_cell(&row, 'r',
			 isnan(function_ipc(function))
				 ? ""
				 : page_printf(page, "%.2f", function_ipc(function)));
	if (columns->stalled)
		add_cell(&row, 'r', say_whole_pct(page, function_stalled_pct(function)));
	for (size_t node = 0; node < FUNCTION_NODES; node++)
		if (columns->nodes[node])
			add_cell(&row, 'r', say_whole_pct(page, function_node_pct(function, node)));
	add_cell(&row, 'n', function_label(page, function));
	add_cell(&row, 'n', function->module);
	add_cell(&row, 'n', text_hottest_line(page, function));
	return row;
}

void text_functions(struct page *page)
{
	const struct profile *profile = shown_profile(page);
	size_t count = profile_hot_count(profile);
	size_t shown = page_rows(page, page->live_rows ? MIN(count, LIVE_FUNCTIONS) : count,
				 page->report->dpdk.pollers.count ? FUNCTIONS_BESIDE_POLLERS
								  : SUMMARY_FUNCTIONS,
				 FULL_FUNCTIONS);
	struct weight listed = { 0 };
	struct columns columns = choose_columns(page, profile, shown);
	struct row heading = heading_row(&columns);
	struct grid grid = { .alignment = heading.alignment };

	if (!shown)
		return;
	terminal_heading(&page->terminal, "Hottest functions", say_sampling(page));
	grid_add(&grid, heading.cells);
	for (size_t i = 0; i < shown; i++) {
		grid_add(&grid, function_row(page, &columns, profile->functions.items[i]).cells);
		weight_add(&listed, profile->functions.items[i]->self);
	}
	grid_print(&grid, &page->terminal);
	if (!page->live_rows)
		page_modules(page, profile,
			     page->full || profile_pct(profile, listed) < FLAT_PROFILE_PCT);
}

/* Follows the chain for as long as there is only one way to have come. */
static const char *say_callers(struct page *page, const struct function *function)
{
	const char *chain = page_printf(page, "  < %s", function_name(page, function));

	for (int step = 1; step < CALLER_CHAIN && function->callers.count == 1; step++) {
		function = function->callers.items[0]->function;
		chain = page_printf(page, "%s < %s", chain, function_name(page, function));
	}
	return chain;
}

void text_callers(struct page *page)
{
	const struct profile *profile = shown_profile(page);
	size_t shown = page_rows(page, profile_hot_count(profile), 0, FUNCTIONS_WITH_CALLERS);
	struct grid grid = { .alignment = "rrl" };

	if (!shown)
		return;
	terminal_heading(&page->terminal, "Bottom-up",
			 "each hot function, and how its total divides among its callers");
	grid_row(&grid, "self", "total", "function < caller");
	for (size_t i = 0; i < shown; i++) {
		const struct function *function = profile->functions.items[i];

		grid_row(&grid, share(profile, function->self).text,
			 share(profile, function->total).text, function_label(page, function));
		for (size_t k = 0; k < function->callers.count && k < CALLERS_EACH; k++) {
			const struct caller *caller = function->callers.items[k];

			grid_row(&grid, "", share(profile, caller->total).text,
				 say_callers(page, caller->function));
		}
	}
	grid_print(&grid, &page->terminal);
}

struct tree_view {
	struct page *page;
	struct grid grid;
	double least_pct;
};

static bool is_shown(const struct tree_view *view, const struct call_node *node)
{
	return node && profile_pct(shown_profile(view->page), node->total) >= view->least_pct;
}

static size_t count_rows(const struct tree_view *view, const struct call_node *node)
{
	size_t rows = 0;

	for (node = node->first_child; is_shown(view, node); node = node->next_sibling)
		rows += 1 + count_rows(view, node);
	return rows;
}

static void add_callees(struct tree_view *view, const struct call_node *node, int depth)
{
	const struct profile *profile = shown_profile(view->page);

	for (node = node->first_child; is_shown(view, node); node = node->next_sibling) {
		if (view->grid.cells.count > 2 * TREE_MOST_ROWS * strlen(view->grid.alignment))
			return;
		grid_row(&view->grid, share(profile, node->total).text,
			 node->self.samples ? share(profile, node->self).text : "",
			 page_printf(view->page, "%*s%s",
				     depth < TREE_MOST_INDENT ? depth : TREE_MOST_INDENT, "",
				     function_label(view->page, node->function)));
		add_callees(view, node, depth + 1);
	}
}

void text_call_tree(struct page *page)
{
	const struct call_node *root = &shown_profile(page)->root;
	struct tree_view view = { page, { .alignment = "rrl" }, TREE_LEAST_PCT };

	if (!page->full || !root->first_child)
		return;
	while (view.least_pct < TREE_COARSEST_PCT && count_rows(&view, root) > TREE_MOST_ROWS)
		view.least_pct *= 2;
	terminal_heading(&page->terminal, "Top-down",
			 page_printf(page,
				     "the call tree, down to %g%%; 'whystall export' has all of it",
				     view.least_pct));
	grid_row(&view.grid, "total", "self", "function");
	add_callees(&view, root, 0);
	grid_print(&view.grid, &page->terminal);
}

static const char *say_wait(struct page *page, const struct call_node *node)
{
	const char *chain = NULL;

	for (node = profile_wait_call(node);
	     node->function && (!chain || strlen(chain) < page->terminal.columns);
	     node = node->parent)
		chain = chain ? page_printf(page, "%s < %s", chain,
					    function_name(page, node->function))
			      : function_name(page, node->function);
	return chain;
}

void text_waits(struct page *page)
{
	const struct profile *waits = &page->report->waits;
	size_t in_summary = page->verdict->decisive->limit == LIMIT_BLOCKED ? SUMMARY_WAITS : 0;
	size_t shown = page_rows(page, waits->stacks.count, in_summary, FULL_WAITS);
	struct grid grid = { .alignment = "rrl" };

	if (!shown)
		return;
	terminal_heading(&page->terminal, "Where it waits", "time asleep, summed over threads");
	grid_row(&grid, "share", "time", "function < caller");
	for (size_t i = 0; i < shown; i++) {
		const struct call_node *node = waits->stacks.items[i];

		grid_row(&grid, share(waits, node->self).text, units_time(node->self.amount).text,
			 say_wait(page, node));
	}
	grid_print(&grid, &page->terminal);
}
