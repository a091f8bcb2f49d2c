/* The text report's outline, and its sections in prose. */
#include <sys/param.h>

#include "present/text_parts.h"

#define LABEL_COLUMNS 9
#define SUMMARY_FINDINGS 2
#define MOST_TOGETHER 64

/* Where to find what this page leaves out. */
static const char *say_where(const struct page *page)
{
	if (page->live_rows)
		return "the whole report";
	return page->full ? "'whystall report --json'" : "'whystall report'";
}

void page_grid(struct page *page, struct grid *grid, size_t shown, size_t count)
{
	grid_print(grid, &page->terminal);
	if (shown == count)
		return;
	terminal_put(&page->terminal, STYLE_DIM,
		     page_printf(page, "  and %zu more in %s", count - shown, say_where(page)));
	terminal_end_line(&page->terminal);
}

static void write_title(struct page *page)
{
	const struct run *run = &page->report->run;
	const char *span = page_figure(page, units_time(run->duration_ns));
	size_t processes = table_count(&page->report->processes);

	if (run->duration_ns != run->recorded_ns)
		span = page_printf(page, "%.2f to %.2f s", seconds(run->from_ns),
				   seconds(run->from_ns + run->duration_ns));
	if (run->target_kind == TARGET_IMPORT && run->duration_ns == run->recorded_ns)
		span = "the figures";
	terminal_put(&page->terminal, STYLE_DIM,
		     page_printf(page, "whystall: %s%s of %s%s%s", span,
				 report_is_complete(page->report) ? "" : " (incomplete)",
				 run->all_threads ? "" : "chosen threads of ",
				 processes > 1
					 ? page_printf(page, "%zu processes, the first ", processes)
					 : "",
				 *run->command ? run->command : "an unknown program"));
	terminal_end_line(&page->terminal);
	if (!run->saved.trigger)
		return;
	terminal_paragraph(
		&page->terminal, STYLE_DIM, 0,
		page_printf(page, "Saved because %s, shortly before %.1f s.", run->saved.detail,
			    timeline_seconds(&page->report->timeline, run->saved.trigger_ns)));
}

static void write_labelled(struct page *page, const char *label, const char *text)
{
	terminal_put(&page->terminal, STYLE_BOLD, label);
	terminal_paragraph(&page->terminal, STYLE_PLAIN, LABEL_COLUMNS, text);
}

static const char *say_value(struct page *page, const struct evidence *evidence)
{
	if (strcmp(evidence->unit, "%") == 0)
		return page_percent(page, evidence->value);
	if (strcmp(evidence->unit, "ns") == 0)
		return page_figure(page, units_time(evidence->value));
	if (strcmp(evidence->unit, "pps") == 0 || strcmp(evidence->unit, "B/s") == 0 ||
	    strcmp(evidence->unit, "b/s") == 0 || strcmp(evidence->unit, "Hz") == 0)
		return page_figure(page, units_scaled(evidence->value, evidence->unit));
	if (strcmp(evidence->unit, "CPUs") == 0)
		return page_printf(page, "%.3g CPUs", evidence->value);
	if (!*evidence->unit && evidence->value < 10)
		return page_printf(page, "%.3g", evidence->value);
	return page_printf(page, "%.*f%s%s", evidence->value != floor(evidence->value),
			   evidence->value, *evidence->unit && *evidence->unit != '/' ? " " : "",
			   evidence->unit);
}

static void write_evidence(struct page *page, const struct finding *finding)
{
	const char *list = NULL;

	array_each(evidence, &finding->evidence)
		list = page_printf(page, "%s%s %s %s", list ?: "Evidence", list ? "," : ":",
				   evidence->name, say_value(page, evidence));
	if (!list || !page->full)
		return;
	terminal_paragraph(&page->terminal, STYLE_DIM, LABEL_COLUMNS, list);
}

static void write_ruled_out(struct page *page, const struct finding *finding)
{
	const char *list = NULL;

	array_each(what, &finding->ruled_out)
		list = page_printf(page, "%s%s %s", list ?: "Ruled out", list ? ";" : ":", *what);
	if (list)
		write_labelled(page, "", page_printf(page, "%s.", list));
}

void text_verdict(struct page *page)
{
	const struct finding *decisive = page->verdict->decisive;
	struct terminal *terminal = &page->terminal;
	enum style style = decisive->limit == LIMIT_NONE      ? STYLE_GOOD
			   : decisive->limit == LIMIT_UNKNOWN ? STYLE_WARNING
							      : STYLE_BAD;

	terminal_space(terminal);
	terminal_put(terminal, STYLE_BOLD, "Verdict");
	terminal_wrap(terminal, style, LABEL_COLUMNS, limit_name(decisive->limit));
	terminal_paragraph(terminal, STYLE_PLAIN, LABEL_COLUMNS,
			   decisive->limit == LIMIT_UNKNOWN
				   ? page_printf(page, "- %s", decisive->summary)
				   : page_printf(page, "(%s) - %s",
						 confidence_name(decisive->confidence),
						 decisive->summary));
	write_evidence(page, decisive);
	if (terminal->is_tight) {
		terminal_put(terminal, STYLE_BOLD,
			     page_printf(page, "%-*s", LABEL_COLUMNS, "Next"));
		terminal_put(terminal, STYLE_PLAIN, decisive->advice);
		terminal_end_line(terminal);
		return;
	}
	write_ruled_out(page, decisive);
	write_labelled(page, "Next", decisive->advice);
}

static bool repeats_advice(const struct verdict *verdict, size_t index)
{
	for (size_t i = 0; i < index; i++)
		if (strcmp(verdict->findings.items[i]->advice,
			   verdict->findings.items[index]->advice) == 0)
			return true;
	return false;
}

void text_other_findings(struct page *page)
{
	const char *gists = text_setup_gists(page);
	size_t count = 0;

	array_each(finding, &page->verdict->findings)
		count += *finding != page->verdict->decisive && !(*finding)->setup_gist;

	size_t shown = page_rows(page, count, SUMMARY_FINDINGS, count);

	for (size_t i = 1; i <= shown; i++) {
		const struct finding *finding = page->verdict->findings.items[i];

		/* A summary has room for the advice on only the first. */
		write_labelled(
			page, "Also",
			repeats_advice(page->verdict, i) || (!page->full && i > 1)
				? finding->summary
				: page_printf(page, "%s %s", finding->summary, finding->advice));
		write_evidence(page, finding);
	}
	if (shown < count)
		write_labelled(
			page, "Also",
			page_printf(page, "%zu more in %s.", count - shown, say_where(page)));
	if (gists)
		write_labelled(page, "Set-up",
			       page_printf(page, "Risks: %s (see %s).", gists,
					   page->full ? "below" : say_where(page)));
}

/* One reason is given once, and in a summary so is one remedy. */
static bool go_together(const struct page *page, const struct unavailable *a,
			const struct unavailable *b)
{
	return strcmp(a->why, b->why) == 0 ||
	       (!page->full && *a->remedy && strcmp(a->remedy, b->remedy) == 0);
}

void text_unavailable(struct page *page)
{
	const struct unavailable *entries = page->report->unavailable.items;
	size_t count = page->report->unavailable.count;
	struct terminal *terminal = &page->terminal;
	bool *is_told = arena_alloc(&terminal->scratch, count + 1);

	if (count)
		terminal_heading(terminal, "Not measured", NULL);
	for (size_t i = 0; i < count; i++) {
		const char *what = entries[i].what;

		if (is_told[i])
			continue;
		for (size_t later = i + 1; later < MIN(count, i + MOST_TOGETHER); later++) {
			if (is_told[later] || !go_together(page, &entries[i], &entries[later]))
				continue;
			what = page_printf(page, "%s, %s", what, entries[later].what);
			is_told[later] = true;
		}
		terminal_wrap(terminal, STYLE_PLAIN, 2, page_printf(page, "%s:", what));
		terminal_paragraph(terminal, STYLE_PLAIN, 4,
				   page_printf(page, "%s%s%s", entries[i].why,
					       *entries[i].remedy ? "; " : "", entries[i].remedy));
	}
}

static const char *say_probe(struct page *page, const struct probe_record *probe)
{
	const char *stop = "no thread was stopped";

	if (probe->stopped_tid == PROBE_ALL_THREADS)
		stop = page_printf(page, "its threads stopped for %s",
				   units_time(probe->stopped_ns).text);
	else if (probe->stopped_tid)
		stop = page_printf(page, "thread %" PRIu64 " stopped for %s", probe->stopped_tid,
				   units_time(probe->stopped_ns).text);
	return page_printf(page, "Wrote %s into process %" PRIu64 "; %s.", probe->what, probe->pid,
			   stop);
}

static void write_cost(struct page *page)
{
	const struct report *report = page->report;
	const char *text = "Overhead not estimated.";

	if (report->run.target_kind == TARGET_IMPORT)
		return;
	if (!isnan(report->overhead.total_pct))
		text = page_printf(page, "Estimated overhead: %s of a busy thread.",
				   units_percent(report->overhead.total_pct).text);
	array_each(probe, &report->probes)
		text = page_printf(page, "%s %s", text, say_probe(page, probe));
	if (report->set_watchpoints)
		text = page_printf(page, "%s Set hardware watchpoints on rings.", text);
	terminal_end_line(&page->terminal);
	terminal_paragraph(&page->terminal, STYLE_DIM, 0, text);
}

/* clang-format off */
static void (*const sections[])(struct page *) = {
	write_title,
	text_verdict,
	text_other_findings,
	text_phases,
	text_scaling,
	text_squeeze,
	text_processes,
	text_pollers,
	text_queues,
	text_ports,
	text_pipelines,
	text_gaps,
	text_nics,
	text_batches,
	text_napi,
	text_headroom,
	text_pci,
	text_io,
	text_calls,
	text_cpu,
	text_memory,
	text_counts,
	text_threads,
	text_functions,
	text_events,
	text_cache_lines,
	text_waits,
	text_callers,
	text_call_tree,
	text_setup,
	text_unavailable,
	write_cost,
};
/* clang-format on */

void text_peak_write(FILE *out, const struct report *report)
{
	struct page page = { .report = report, .full = true };

	terminal_init(&page.terminal, out);
	terminal_put(&page.terminal, STYLE_BOLD, report->machine.cpu_model);
	terminal_end_line(&page.terminal);
	text_memory(&page);
	text_unavailable(&page);
	terminal_free(&page.terminal);
}

void text_report_draw(const struct terminal *terminal, const struct report *report,
		      const struct verdict *verdict, enum detail detail)
{
	struct page page = { *terminal, report, verdict, .full = detail == DETAIL_FULL };

	for (size_t i = 0; i < LENGTH(sections); i++)
		sections[i](&page);
	terminal_free(&page.terminal);
}

void text_report_write(FILE *out, const struct report *report, const struct verdict *verdict,
		       enum detail detail)
{
	struct terminal terminal;

	terminal_init(&terminal, out);
	text_report_draw(&terminal, report, verdict, detail);
}
