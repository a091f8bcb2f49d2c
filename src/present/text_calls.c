/* The text report's timed calls. */
#include "base/histogram.h"
#include "present/text_parts.h"

#define SUMMARY_FUNCTIONS 4
#define FULL_FUNCTIONS 50
#define FUNCTIONS_IN_DETAIL 5
#define SUMMARY_CAUSES 3
#define SUMMARY_WORST 3
#define FULL_WORST 15
#define BAR_COLUMNS 40

/* Histogram rows start at 1, 2 and 5 times each power of ten. */
#define ROW_COUNT 36

static const char *say_method(struct page *page, const struct timed_function_record *about)
{
	const char *text = "cost not measured";

	if (about->cost_ps)
		text = page_printf(page, "timing adds %s a call, and an empty one reads %s",
				   units_time(about->cost_ps / 1e3).text,
				   units_time(about->floor_ps / 1e3).text);
	if (about->method == CALL_UPROBE)
		return page_printf(page, "by uprobes: %s", text);
	if (about->method == CALL_PATCHED && page->full && about->stack_argument_bytes)
		return page_printf(page, "%s; %" PRIu64 " bytes of stack arguments are carried",
				   text, about->stack_argument_bytes);
	return text;
}

static void write_percentiles(struct page *page)
{
	const struct calls *calls = &page->report->calls;
	size_t count = calls->functions.count,
	       shown = page_rows(page, count, SUMMARY_FUNCTIONS, FULL_FUNCTIONS);
	struct grid grid = { .alignment = "nrrrrrrrr" };

	terminal_heading(&page->terminal, "Timed calls",
			 say_method(page, &calls->functions.items[0]->about));
	grid_row(&grid, "function", "calls", "p50", "p99", "p99.9", "p99.99", "max", "slow",
		 "over");
	for (size_t i = 0; i < shown; i++) {
		const struct timed_function *function = calls->functions.items[i];
		const struct latency *latency = &function->latency;

		grid_row(&grid, function->about.name, units_count(latency->count).text,
			 units_time(latency->p50_ns).text, units_time(latency->p99_ns).text,
			 units_time(latency->p999_ns).text, units_time(latency->p9999_ns).text,
			 units_time(latency->max_ns).text, units_count(latency->slow).text,
			 units_time(function->threshold_ns ? function->threshold_ns : NAN).text);
	}
	page_grid(page, &grid, shown, count);
	for (size_t i = 0; i < shown; i++) {
		const struct timed_function_record *about = &calls->functions.items[i]->about;

		if (*about->note)
			terminal_paragraph(&page->terminal, STYLE_PLAIN, 2,
					   page_printf(page, "%s: %s", about->name, about->note));
	}
}

static void heading_for(struct page *page, const char *title, const struct timed_function *function,
			const char *note)
{
	if (page->report->calls.functions.count > 1)
		title = page_printf(page, "%s of %s", title, function->about.name);
	terminal_heading(&page->terminal, title, note);
}

static double row_start_ns(int row)
{
	static const int steps[] = { 1, 2, 5 };
	int decade = row / (int)LENGTH(steps);

	return steps[row % LENGTH(steps)] * pow(10, decade);
}

static void write_histogram(struct page *page, const struct timed_function *function)
{
	uint64_t rows[ROW_COUNT] = { 0 };
	int first = ROW_COUNT, last = 0;
	struct grid grid = { .alignment = "rrl" };

	for (unsigned bucket = 0; bucket < function->sum.durations.count; bucket++) {
		if (!function->sum.durations.items[bucket])
			continue;
		while (last + 1 < ROW_COUNT &&
		       row_start_ns(last + 1) <= function_ns(function, histogram_floor(bucket)))
			last++;
		rows[last] += function->sum.durations.items[bucket];
		first = first < last ? first : last;
	}
	heading_for(page, "Durations", function, "bars are logarithmic, so that rare calls show");
	grid_row(&grid, "from", "calls", "");
	for (int row = first; row <= last; row++) {
		size_t length = (size_t)ceil(BAR_COLUMNS * log1p(rows[row]) /
					     log1p(function->latency.count));

		grid_row(&grid, units_time(row_start_ns(row)).text, units_count(rows[row]).text,
			 memset(arena_alloc(&page->terminal.scratch, length + 1), '#', length));
	}
	grid_print(&grid, &page->terminal);
}

static size_t rank_by_time(const struct timed_function *function, const struct cause_total *total)
{
	size_t rank = 1;

	array_each(other, &function->causes)
		rank += other->lost_ns > total->lost_ns;
	return rank;
}

static void write_causes(struct page *page, const struct timed_function *function)
{
	struct grid grid = { .alignment = "lrrrrrl" };
	size_t shown = 0;

	heading_for(
		page, "Causes", function,
		!function->outliers_dropped
			? "commonest first; time lost is beyond the median"
			: page_printf(page,
				      "of the slow calls that were kept; %s more were only counted",
				      units_count(function->outliers_dropped).text));
	grid_row(&grid, "cause", "calls", "time lost", "share", "rank", "longest", "usual culprit");
	array_each(total, &function->causes) {
		size_t rank = rank_by_time(function, total);

		if (!page->full && shown >= SUMMARY_CAUSES && rank > 1)
			continue;
		grid_row(&grid, cause_name(total->cause), units_count(total->count).text,
			 units_time(total->lost_ns).text,
			 units_percent(percent(total->lost_ns, function->lost_ns)).text,
			 page_number(page, rank), units_time(total->longest_ns).text,
			 total->culprit);
		shown++;
	}
	page_grid(page, &grid, shown, function->causes.count);
}

static const char *say_origin(struct page *page, const struct outlier *outlier)
{
	const struct frame *caller = outlier_caller(outlier);
	const char *text = caller ? page_printf(page, "from %s", caller->function) : "";

	if (caller && caller->line)
		text = page_printf(page, "%s (%s:%" PRIu64 ")", text, basename(caller->file),
				   caller->line);
	if (outlier->why.event_count)
		text = page_printf(page, "%s; kernel %s, entry and exit about %s", text,
				   units_time(outlier->why.handler_ns).text,
				   units_time(outlier->why.entry_exit_ns).text);
	for (size_t i = 0; outlier->call.flags & SLOW_CALL_HAS_ARGUMENTS && i < SLOW_CALL_ARGUMENTS;
	     i++)
		text = page_printf(page, "%s%s 0x%" PRIx64, text, i ? "" : "; arguments",
				   counts_at(outlier->call.arguments, i));
	return text + strspn(text, "; ");
}

const char *page_cause(struct page *page, const struct attribution *why)
{
	return page_printf(page, "%s%s", cause_name(why->cause),
			   why->observed || why->cause == CAUSE_UNEXPLAINED ? "" : "?");
}

static void write_worst(struct page *page, const struct timed_function *function)
{
	size_t shown = page_rows(page, function->worst.count, SUMMARY_WORST, FULL_WORST);
	struct grid grid = { .alignment = "rrrrll" };

	heading_for(page, "Worst calls", function, "a ? marks a cause that is inferred");
	grid_row(&grid, "took", "at", "tid", "call", "cause", "detail");
	for (size_t i = 0; i < shown; i++) {
		const struct outlier *outlier = function->worst.items[i];
		const struct attribution *why = &outlier->why;

		grid_row(&grid, units_time(outlier->duration_ns).text,
			 page_printf(page, "%.4f s",
				     timeline_seconds(&page->report->timeline, outlier->start_ns)),
			 page_number(page, outlier->call.tid),
			 page_number(page, outlier->call.index), page_cause(page, why),
			 why->detail);
		if (page->full)
			grid_note(&grid, say_origin(page, outlier));
	}
	grid_print(&grid, &page->terminal);
}

static void write_gaps(struct page *page, const struct timed_function *function)
{
	struct grid grid = { .alignment = "rrrrl" };
	bool marked = false;

	heading_for(page, "Latency by preceding gap", function,
		    "the time since the thread's last call ended");
	grid_row(&grid, "gap from", "calls", "mean", "slow", "");
	array_each(gap, &function->gaps) {
		bool starts = !marked && 2 * gap->from_ns > function->cold_gap_ns + 1;

		grid_row(&grid, units_time(gap->from_ns).text, units_count(gap->calls).text,
			 units_time(gap->mean_ns).text,
			 units_percent(percent(gap->slow, gap->calls)).text,
			 starts ? "cold from here" : "");
		marked |= starts;
	}
	grid_print(&grid, &page->terminal);
}

static void write_counters(struct page *page, const struct timed_function *function)
{
	struct grid grid = { .alignment = "lrr" };

	heading_for(page, "Counters", function,
		    "mean in one call; slow calls that entered the kernel are left out");
	grid_row(&grid, "event", "usual call", "slow call");
	array_each(counter, &function->counters)
		grid_row(&grid, counter->name, units_scaled(counter->usual, "").text,
			 units_scaled(counter->slow, "").text);
	grid_print(&grid, &page->terminal);
}

void text_calls(struct page *page)
{
	const struct calls *calls = &page->report->calls;

	if (calls->functions.count)
		write_percentiles(page);
	for (size_t i = 0; i < page_rows(page, calls->functions.count, 1, FUNCTIONS_IN_DETAIL);
	     i++) {
		const struct timed_function *function = calls->functions.items[i];

		if (function->latency.count && (page->full || !function->outliers.count))
			write_histogram(page, function);
		if (function->outliers.count) {
			write_causes(page, function);
			write_worst(page, function);
		}
		if (page->full && function->gaps.count)
			write_gaps(page, function);
		if (page->full && function->counters.count)
			write_counters(page, function);
	}
}
