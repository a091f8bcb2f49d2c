/* The text report's functions: hottest, bottom-up with callers, top-down, and where they wait. */
#include "present/text_parts.h"

#define SUMMARY_FUNCTIONS 5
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

static struct figure share(const struct profile *profile, struct weight weight)
{
	return units_percent(profile_pct(profile, weight));
}

static size_t count_hot(const struct profile *profile)
{
	size_t count = 0;

	while (count < profile->functions.count && profile->functions.items[count]->self.samples)
		count++;
	return count;
}

static const char *function_label(struct page *page, const struct function *function)
{
	return function->inlined ? page_printf(page, "%s (inlined)", function->name)
				 : function->name;
}

static const char *hottest_line(struct page *page, const struct function *function)
{
	if (!function->lines.count)
		return "";

	const struct source_line *line = function->lines.items[0];
	return page_printf(page, "%s:%" PRIu64, basename(line->file), line->line);
}

static const char *say_sampling(struct page *page)
{
	const struct report *report = page->report;
	const struct sampling *sampling = &report->sampling;

	return page_printf(
		page,
		"%s %s samples at %" PRIu64 " Hz, %s lost, %s cut short; total includes callees",
		units_count(report->profile.root.total.samples).text, sampling->event ?: "CPU",
		sampling->hz, units_count(sampling->lost_samples).text,
		units_count(report->profile.truncated_stacks).text);
}

void text_functions(struct page *page)
{
	const struct profile *profile = &page->report->profile;
	size_t shown = page_rows(page, count_hot(profile), SUMMARY_FUNCTIONS, FULL_FUNCTIONS);
	struct grid grid = { .alignment = "rrnnn" };
	bool has_lines = false;

	if (!shown)
		return;
	for (size_t i = 0; i < shown; i++)
		has_lines |= profile->functions.items[i]->lines.count > 0;
	terminal_heading(&page->terminal, "Hottest functions", say_sampling(page));
	grid_row(&grid, "self", "total", "function", "module", has_lines ? "hottest line" : "");
	for (size_t i = 0; i < shown; i++) {
		const struct function *function = profile->functions.items[i];

		grid_row(&grid, share(profile, function->self).text,
			 share(profile, function->total).text, function_label(page, function),
			 function->module, hottest_line(page, function));
	}
	grid_print(&grid, &page->terminal);
}

/* Follows the chain for as long as there is only one way to have come. */
static const char *say_callers(struct page *page, const struct function *function)
{
	const char *chain = page_printf(page, "  < %s", function->name);

	for (int step = 1; step < CALLER_CHAIN && function->callers.count == 1; step++) {
		function = function->callers.items[0]->function;
		chain = page_printf(page, "%s < %s", chain, function->name);
	}
	return chain;
}

void text_callers(struct page *page)
{
	const struct profile *profile = &page->report->profile;
	size_t shown = page_rows(page, count_hot(profile), 0, FUNCTIONS_WITH_CALLERS);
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
	return node && profile_pct(&view->page->report->profile, node->total) >= view->least_pct;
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
	const struct profile *profile = &view->page->report->profile;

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
	const struct call_node *root = &page->report->profile.root;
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

/* From where it left the program: the kernel's frames are much the same for every wait. */
static const char *say_wait(struct page *page, const struct call_node *node)
{
	const char *chain = NULL;

	while (node->function->kernel && node->parent->function)
		node = node->parent;
	for (; node->function && (!chain || strlen(chain) < page->terminal.columns);
	     node = node->parent)
		chain = chain ? page_printf(page, "%s < %s", chain, node->function->name)
			      : node->function->name;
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
