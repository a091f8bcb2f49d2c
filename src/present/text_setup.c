/* The audit of the set-up: one line in a summary, and a section in a report and in `check`. */
#include "analyze/setup.h"
#include "present/text_parts.h"

#define MOST_ROWS 64

const char *text_setup_gists(struct page *page)
{
	const char *list = NULL;

	array_each(finding, &page->verdict->findings)
		if ((*finding)->setup_gist)
			list = page_printf(page, "%s%s%s", list ?: "", list ? ", " : "",
					   (*finding)->setup_gist);
	return list;
}

static const char *say_shields(struct page *page, const struct setup *setup, uint64_t cpu)
{
	const char *list =
		page_printf(page, "%s%s%s", CPU_ISSET(cpu, &setup->isolated) ? ", tasks" : "",
			    CPU_ISSET(cpu, &setup->tickless) ? ", tick" : "",
			    CPU_ISSET(cpu, &setup->without_rcu) ? ", RCU" : "");

	return *list ? list + strlen(", ") : "nothing";
}

static const char *say_sibling(struct page *page, const struct cpu_setup *sibling)
{
	if (!sibling)
		return "-";
	return page_printf(page, "%" PRIu64 ", %s busy", sibling->is.cpu,
			   units_percent(cpu_setup_busy_pct(sibling)).text);
}

static const char *say_idle_state(struct page *page, const struct cpu_setup_record *cpu)
{
	if (!*cpu->idle_state)
		return cpu->knows_idle_states ? "none" : "-";
	return page_printf(page, "%s, %" PRIu64 " us", cpu->idle_state, cpu->idle_exit_us);
}

static void add_row(struct page *page, struct grid *grid, const struct seated_poller *poller)
{
	const struct thread *thread = poller->thread;
	const struct cpu_setup *cpu = poller->cpu;
	const char *tid = page_number(page, thread->tid);

	if (!cpu) {
		grid_row(grid, thread->name, tid,
			 poller->is_pinned ? page_number(page, thread->cpu) : "any", "-", "-", "-",
			 "-", "-");
		return;
	}
	grid_row(grid, thread->name, tid, page_number(page, thread->cpu),
		 say_sibling(page, poller->busiest_sibling),
		 say_shields(page, page->report->setup, thread->cpu),
		 isnan(cpu->irqs_per_s) ? "-" : page_printf(page, "%.0f", cpu->irqs_per_s),
		 *cpu->is.governor ? cpu->is.governor : "-", say_idle_state(page, &cpu->is));
}

bool text_poller_cpus(struct page *page)
{
	const struct setup *setup = page->report->setup;
	struct grid grid = { .alignment = "nrrllrll" };

	if (!setup || !setup->pollers.count)
		return false;

	size_t shown = page_rows(page, setup->pollers.count, 0, MOST_ROWS);
	terminal_heading(
		&page->terminal, "Pollers' CPUs",
		setup->is_check ? "a thread that never sleeps is taken to poll; IRQs: devices' only"
				: "IRQs: devices' only, over the whole recording");
	grid_row(&grid, "thread", "tid", "cpu", "SMT sibling", "isolated from", "IRQs/s",
		 "governor", "deepest C-state");
	for (size_t i = 0; i < shown; i++)
		add_row(page, &grid, &setup->pollers.items[i]);
	page_grid(page, &grid, shown, setup->pollers.count);
	return true;
}

void text_setup(struct page *page)
{
	if (!page->full)
		return;
	text_poller_cpus(page);
	if (!text_setup_gists(page))
		return;
	terminal_heading(&page->terminal, "Set-up", "risks, whose cost was not measured");
	array_each(finding, &page->verdict->findings)
		if ((*finding)->setup_gist)
			text_audit_finding(&page->terminal, *finding);
}
