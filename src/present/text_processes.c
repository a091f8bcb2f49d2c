/* The text report's processes, where there are several, and the list that `check` gives. */
#include "analyze/census.h"
#include "base/privilege.h"
#include "present/text_parts.h"

#define SUMMARY_PROCESSES 4
#define CENSUS_INDENT 11

static const char *say_role(struct page *page, const struct process_record *process)
{
	const struct dpdk_program *program = dpdk_program(&page->report->dpdk, process->pid);

	if (process->brought_by)
		return page_printf(page, "secondary, came with %" PRIu64, process->brought_by);
	return program && program->role ? dpdk_role_name(program->role) : "-";
}

void text_processes(struct page *page)
{
	const struct table *processes = &page->report->processes;
	size_t count = table_count(processes), shown = 0;
	struct grid grid = { .alignment = "lll" };

	if (count < 2)
		return;
	terminal_heading(&page->terminal, "Processes", "each with its descendants");
	grid_row(&grid, "pid", "DPDK role", "command");
	table_each(struct process_record, process, processes) {
		if (shown == page_rows(page, count, SUMMARY_PROCESSES, count))
			break;
		grid_row(&grid, page_number(page, process->pid), say_role(page, process),
			 *process->container ? page_printf(page, "[%s] %s", process->container,
							   process->command)
					     : process->command);
		shown++;
	}
	page_grid(page, &grid, shown, count);
}

static const char *say_program(struct page *page, const struct dpdk_program *program,
			       const char *container)
{
	const char *text = *program->version ? page_printf(page, "DPDK %s", program->version)
					     : "DPDK of unknown version";

	if (program->role)
		text = page_printf(page, "%s, %s", text, dpdk_role_name(program->role));
	if (program->primary_pid)
		text = page_printf(page, "%s of %" PRIu64, text, program->primary_pid);
	if (*program->file_prefix)
		text = page_printf(page, "%s, file prefix %s", text, program->file_prefix);
	return *container ? page_printf(page, "%s, in %s", text, container) : text;
}

static void write_indented(struct page *page, const char *label, enum style style, const char *text)
{
	terminal_put(&page->terminal, STYLE_PLAIN,
		     page_printf(page, "  %-*s", CENSUS_INDENT - 2, label));
	terminal_put(&page->terminal, style, text);
	terminal_end_line(&page->terminal);
}

void text_census(struct page *page)
{
	const struct report *report = page->report;
	struct terminal *terminal = &page->terminal;

	if (!census_was_taken(report))
		return;
	terminal_heading(terminal, "DPDK programs", NULL);
	table_each(struct process_record, process, &report->processes) {
		const struct dpdk_program *program = dpdk_program(&report->dpdk, process->pid);

		write_indented(page, page_number(page, process->pid), STYLE_PLAIN,
			       process->command);
		terminal_paragraph(terminal, STYLE_DIM, CENSUS_INDENT,
				   say_program(page, program, process->container));
		write_indented(page, "", STYLE_BOLD,
			       census_command(page->live_rows ? "top" : "record", program).text);
	}
	if (!census_is_whole(report))
		terminal_wrap(terminal, STYLE_PLAIN, 2,
			      "Only this container's can be seen. For others, start it "
			      "with " PRIVILEGE_PID_SETTING ".");
	else if (!table_count(&report->processes))
		terminal_wrap(terminal, STYLE_PLAIN, 2, "None is running.");
	else
		return;
	terminal_end_line(terminal);
}
