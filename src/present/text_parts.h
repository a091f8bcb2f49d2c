/* The sections of the text report. Each prints nothing if it has nothing to say. */
#pragma once

#include <inttypes.h>

#include "present/terminal.h"
#include "present/text.h"

struct page {
	struct terminal terminal;
	const struct report *report;
	const struct verdict *verdict;
	bool full;
	size_t live_rows; /* in `top`, the most that a table shows; otherwise 0 */
};

#define page_printf(page, ...) terminal_printf(&(page)->terminal, __VA_ARGS__)

/* How many of count rows to show. */
static inline size_t page_rows(const struct page *page, size_t count, size_t in_summary,
			       size_t in_full)
{
	size_t limit = page->live_rows ?: page->full ? in_full : in_summary;

	return count < limit ? count : limit;
}

/* A figure's text, kept for as long as the page. One that is NAN is a dash. */
static inline const char *page_figure(struct page *page, struct figure figure)
{
	return page_printf(page, "%s", figure.text);
}

static inline const char *page_percent(struct page *page, double pct)
{
	return page_figure(page, units_percent(pct));
}

static inline const char *page_number(struct page *page, uint64_t number)
{
	return page_printf(page, "%" PRIu64, number);
}

/* "parse.c:12", or empty. */
const char *text_hottest_line(struct page *page, const struct function *function);

/* Its name, with a ? if it is inferred. */
const char *page_cause(struct page *page, const struct attribution *why);

/* Prints the grid, and says how many of count rows it left out. */
void page_grid(struct page *page, struct grid *grid, size_t shown, size_t count);

/* A row of the shares of polls that took 0, 1, 2-3, 4-7 and so on packets. */
void page_batch_row(struct page *page, struct grid *grid, const char *name, struct counts batches);

/* Says what would name the profile's nameless functions, and perhaps each module's share. */
void page_modules(struct page *page, const struct profile *profile, bool lists_them);

/* "42% (37-48)", or a dash. */
const char *page_load(struct page *page, const struct headroom *headroom);
/* Says under the last row why it has no load, if there is a reason. */
void page_note_declined(struct page *page, struct grid *grid, const struct headroom *headroom);

void text_verdict(struct page *page);
void text_other_findings(struct page *page);
void text_live_pollers(struct page *page);
void text_headroom(struct page *page);
void text_abilities(struct page *page);
void text_processes(struct page *page);
void text_phases(struct page *page);
void text_scaling(struct page *page);
void text_squeeze(struct page *page);
void text_census(struct page *page);
void text_setup(struct page *page);
bool text_poller_cpus(struct page *page);	 /* returns whether there are any pollers */
const char *text_setup_gists(struct page *page); /* "device IRQs, deep C-states", or NULL */
void text_audit_finding(struct terminal *terminal, const struct finding *finding);
void text_pollers(struct page *page);
void text_queues(struct page *page);
void text_ports(struct page *page);
void text_pipelines(struct page *page);
void text_gaps(struct page *page);
void text_nics(struct page *page);
void text_batches(struct page *page);
void text_napi(struct page *page);
void text_cpu(struct page *page);
void text_counts(struct page *page);
void text_pci(struct page *page);
bool text_pci_tree(struct page *page); /* returns whether there was one to draw */
void text_io(struct page *page);
void text_calls(struct page *page);
void text_memory(struct page *page);
void text_threads(struct page *page);
void text_functions(struct page *page);
void text_events(struct page *page);
void text_cache_lines(struct page *page);
void text_waits(struct page *page);
void text_callers(struct page *page);
void text_call_tree(struct page *page);
void text_unavailable(struct page *page);
