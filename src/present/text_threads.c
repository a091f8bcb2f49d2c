/* The text report's threads. */
#include <sys/param.h>

#include "present/text_parts.h"

#define SUMMARY_THREADS 4
#define LIVE_THREADS 16
#define FULL_THREADS 40
#define NOTICEABLE_PCT 25

/* The summary has no room for threads beside timed calls, and beside pollers only for busy ones. */
static bool belongs(const struct page *page, const struct thread *thread)
{
	if (!thread->time.watched_ns)
		return false;
	if (page->full)
		return true;
	/* One that never woke is only noise beside a busier one. */
	if (!page->live_rows && !thread->time.running_ns &&
	    page->report->threads.active.items[0]->time.running_ns)
		return false;
	if (!page->report->dpdk.pollers.count)
		return !page->report->calls.functions.count;
	return !thread->poller &&
	       percent(thread->time.running_ns, page->report->run.duration_ns) >= NOTICEABLE_PCT;
}

static void add_thread(struct page *page, struct grid *grid, const struct thread *thread)
{
	const struct thread_time *time = &thread->time;

	grid_row(grid, thread->name, page_number(page, thread->tid), page_number(page, thread->cpu),
		 units_percent(thread_running_pct(time)).text,
		 units_percent(thread_runnable_pct(thread, time)).text,
		 units_percent(thread_blocked_pct(time)).text,
		 units_count(time->voluntary_switches + time->involuntary_switches).text,
		 thread->has_migrations ? units_count(time->migrations).text : "-");
}

/* Another profiler's samples do not say how threads were scheduled. */
static void write_sampled_threads(struct page *page)
{
	const struct report *report = page->report;
	size_t count = report->threads.active.count;
	size_t shown = page_rows(page, count, SUMMARY_THREADS, FULL_THREADS);
	struct grid grid = { .alignment = "rrrl" };

	terminal_heading(&page->terminal, "Threads",
			 "shares of the profile; --thread chooses some");
	grid_row(&grid, "share", "samples", "tid", "thread");
	for (size_t i = 0; i < shown; i++) {
		const struct thread *thread = report->threads.active.items[i];

		grid_row(&grid, units_percent(profile_pct(&report->profile, thread->sampled)).text,
			 units_count(thread->sampled.samples).text, page_number(page, thread->tid),
			 thread->name);
	}
	page_grid(page, &grid, shown, count);
}

void text_threads(struct page *page)
{
	struct grid grid = { .alignment = "lrrrrrrr" };
	size_t count = 0, shown = 0;

	array_each(thread, &page->report->threads.active)
		count += belongs(page, *thread);
	if (page->report->run.target_kind == TARGET_IMPORT &&
	    page->report->threads.active.count > 1)
		write_sampled_threads(page);
	if (!count)
		return;
	terminal_heading(&page->terminal,
			 page->full || !page->report->dpdk.pollers.count ? "Threads"
									 : "Other busy threads",
			 "runnable: waiting for a CPU; blocked: asleep");
	grid_row(&grid, "thread", "tid", "cpu", "running", "runnable", "blocked", "switches",
		 "migrations");

	size_t most = page_rows(page, page->live_rows ? MIN(count, LIVE_THREADS) : count,
				SUMMARY_THREADS, FULL_THREADS);

	array_each(thread, &page->report->threads.active) {
		if (belongs(page, *thread) && shown < most) {
			add_thread(page, &grid, *thread);
			shown++;
		}
	}
	page_grid(page, &grid, shown, count);
}
