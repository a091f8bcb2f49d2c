#include "present/top/frame.h"

#include <time.h>

#include "base/clock.h"
#include "present/text_parts.h"

#define PRINTED_ROWS 64

static void write_title(struct page *page)
{
	const struct run *run = &page->report->run;
	time_t end = (time_t)((run->unix_time_ns + run->from_ns + run->duration_ns) / NS_PER_S);
	char clock[16] = "";
	struct tm local;

	if (localtime_r(&end, &local))
		strftime(clock, sizeof(clock), "%T", &local);
	terminal_put(&page->terminal, STYLE_BOLD, page_printf(page, "whystall %s", clock));
	terminal_put(&page->terminal, STYLE_DIM,
		     page_printf(page, "  the last %.1f s of %s%s", seconds(run->duration_ns),
				 run->pid ? page_printf(page, "%" PRIu64 ", ", run->pid) : "",
				 run->command));
	terminal_end_line(&page->terminal);
}

static void write_lesser_findings(struct page *page)
{
	if (page->terminal.is_tight)
		return;
	if (page->verdict->findings.count > 1)
		terminal_space(&page->terminal);
	text_other_findings(page);
}

/* The whole report has the reasons. */
static void write_unavailable(struct page *page)
{
	const char *list = NULL;

	array_each(entry, &page->report->unavailable)
		list = page_printf(page, "%s%s %s", list ?: "", list ? "," : "", entry->what);
	if (!list)
		return;
	terminal_space(&page->terminal);
	terminal_put(&page->terminal, STYLE_BOLD, "Not measured:");
	terminal_put(&page->terminal, STYLE_PLAIN, list);
	terminal_end_line(&page->terminal);
}

/* clang-format off */
static void (*const sections[])(struct page *) = {
	write_title,
	text_verdict,
	text_live_pollers,
	text_ports,
	text_pipelines,
	text_nics,
	text_napi,
	text_cpu,
	text_pci,
	text_io,
	text_memory,
	text_threads,
	text_functions,
	write_lesser_findings,
	write_unavailable,
};
/* clang-format on */

void frame_write(const struct terminal *terminal, const struct report *report,
		 const struct verdict *verdict, struct frame_layout layout)
{
	struct page page = { *terminal, report, verdict, .live_rows = layout.most_rows };

	page.terminal.is_tight = layout.is_tight;
	for (size_t i = 0; i < LENGTH(sections); i++)
		sections[i](&page);
	terminal_free(&page.terminal);
}

void frame_print(FILE *out, const struct report *report, const struct verdict *verdict)
{
	struct terminal terminal;

	terminal_init(&terminal, out);
	frame_write(&terminal, report, verdict, (struct frame_layout){ .most_rows = PRINTED_ROWS });
	fputc('\n', out);
}

void frame_print_programs(FILE *out, const struct report *report)
{
	struct page page = { .report = report, .live_rows = PRINTED_ROWS };

	terminal_init(&page.terminal, out);
	page.terminal.is_tight = true;
	text_census(&page);
	terminal_end_line(&page.terminal);
	terminal_paragraph(
		&page.terminal, STYLE_DIM, 0,
		"Watch any program with -p PID, a NIC with --nic IFACE, or the whole system "
		"with -a.");
	terminal_free(&page.terminal);
}
