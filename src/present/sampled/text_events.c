/* The text report's further events: where each happens, and contended cache lines. */
#include "analyze/sampled/events.h"
#include "present/text_parts.h"

#define SUMMARY_FUNCTIONS 3
#define FULL_FUNCTIONS 15
#define SUMMARY_LINES 1
#define FULL_LINES 10
#define SUMMARY_ACCESSES 4
#define FULL_ACCESSES 16

static const char *say_title(struct page *page, const struct sampled_event_record *about)
{
	if (about->purpose == SAMPLED_FOR_MMIO)
		return "MMIO reads by function";
	if (*about->node)
		return page_printf(page, "Where it is %s", about->node);
	return page_printf(page, "%s by function", about->name);
}

static const char *say_note(struct page *page, const struct event_profile *event)
{
	const struct sampled_event_record *about = &event->about;
	const char *more = "";

	if (about->purpose == SAMPLED_FOR_MMIO)
		more = "; uncached loads, each of which waits for its device";
	else if (about->purpose == SAMPLED_FOR_BOTTLENECK && !*about->node)
		more = "; no top-down node stood out";
	return page_printf(page, "%s %s%s samples%s",
			   units_count(event->profile.root.total.samples).text,
			   about->precise ? "precise " : "", about->name, more);
}

/* A register is read by a tiny inlined function, whose caller is the one worth naming. */
static const char *say_function(struct page *page, const struct function *function)
{
	if (function->inlined && function->callers.count)
		return page_printf(page, "%s (inlined in %s%s)", function->name,
				   function->callers.items[0]->function->name,
				   function->callers.count > 1 ? " and others" : "");
	return function->name;
}

static void write_event(struct page *page, const struct event_profile *event)
{
	const struct profile *profile = &event->profile;
	size_t shown =
		page_rows(page, profile_hot_count(profile), SUMMARY_FUNCTIONS, FULL_FUNCTIONS);
	struct grid grid = { .alignment = "rrnnn" };

	terminal_heading(&page->terminal, say_title(page, &event->about), say_note(page, event));
	if (shown)
		grid_row(&grid, "share", "events", "function", "module", "hottest line");
	for (size_t i = 0; i < shown; i++) {
		const struct function *function = profile->functions.items[i];

		grid_row(&grid, units_percent(profile_pct(profile, function->self)).text,
			 units_count(function->self.amount).text, say_function(page, function),
			 function->module, text_hottest_line(page, function));
	}
	grid_print(&grid, &page->terminal);
}

void text_events(struct page *page)
{
	if (!page->report->event_profiles)
		return;
	table_each(struct event_profile, event, &page->report->event_profiles->by_id)
		if (event_is_listed(event) && event->about.purpose != SAMPLED_FOR_SHARING &&
		    event != page->report->event_profiles->chosen)
			write_event(page, event);
}

static void write_line(struct page *page, const struct sharing *sharing,
		       const struct cache_line *line)
{
	size_t shown = page_rows(page, line->accesses.count, SUMMARY_ACCESSES, FULL_ACCESSES);
	struct grid grid = { .alignment = "rrrrnn" };

	terminal_paragraph(
		&page->terminal, STYLE_BOLD, 2,
		page_printf(
			page, "0x%" PRIx64 " %s: %s of HITM, %s", line->address,
			*line->variable ? line->variable : "(no name)",
			units_percent(percent(line->counts.hitm, sharing->counts.hitm)).text,
			line->kind == SHARING_UNKNOWN
				? "its other user was not sampled"
				: page_printf(page, "%s sharing", sharing_kind_name(line->kind))));
	grid_row(&grid, "offset", "loads", "HITM", "stores", "thread", "function");
	for (size_t i = 0; i < shown; i++) {
		const struct line_access *access = line->accesses.items[i];

		grid_row(&grid, page_printf(page, "0x%02x", access->offset),
			 units_count(access->counts.loads).text,
			 units_count(access->counts.hitm).text,
			 units_count(access->counts.stores).text,
			 page_printf(page, "%s (%" PRIu64 ")", access->thread->name,
				     access->thread->tid),
			 say_function(page, access->function));
	}
	page_grid(page, &grid, shown, line->accesses.count);
}

void text_cache_lines(struct page *page)
{
	const struct event_profiles *events = page->report->event_profiles;

	if (!events || !events->sharing.counts.loads ||
	    (!page->full && !events->sharing.contended.count))
		return;

	const struct sharing *sharing = &events->sharing;

	terminal_heading(
		&page->terminal, "Contended cache lines",
		page_printf(page,
			    "%s of %s sampled loads were HITM: they found the line modified in "
			    "another core's cache",
			    units_count(sharing->counts.hitm).text,
			    units_count(sharing->counts.loads).text));
	for (size_t i = 0; i < page_rows(page, sharing->contended.count, SUMMARY_LINES, FULL_LINES);
	     i++)
		write_line(page, sharing, sharing->contended.items[i]);
}
