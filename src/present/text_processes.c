/* The text report's processes, where there are several. */
#include "present/text_parts.h"

#define SUMMARY_PROCESSES 4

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
			 process->command);
		shown++;
	}
	page_grid(page, &grid, shown, count);
}
