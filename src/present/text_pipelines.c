/* The text report's rings and mempools. A summary shows only those that matter. */
#include "analyze/pipelines/pipelines.h"
#include "present/text_parts.h"

#define SUMMARY_RINGS 4
#define SUMMARY_POOLS 2
#define FULL_ROWS 40
/* A pool with more than this share free at every read is left out of a summary. */
#define AMPLE_PCT 25
#define HISTORY_STEPS 8

static const char *say_users(struct page *page, const struct ring *ring, enum ring_end end)
{
	const struct ring_users *users = &ring->users[end];

	if (!users->threads.count)
		return ring->is.kind == RING_OF_PROGRAM && ring->level.moved[end] ? "unknown" : "-";

	const struct thread *first = users->threads.items[0];
	const char *name = *first->name ? first->name : page_number(page, first->tid);

	if (users->threads.count > 1)
		return page_printf(page, "%s +%zu", name, users->threads.count - 1);
	return page_printf(page, "%s%s", name, users->basis == USERS_WATCHED ? "" : "?");
}

static void write_rings(struct page *page, const struct pipelines *pipelines)
{
	struct grid grid = { .alignment = "lrrrlll" };
	size_t count = 0, shown = 0;

	array_each(ring, &pipelines->rings)
		count += page->full || page->live_rows || (*ring)->condition >= RING_FLOWING;
	if (!count)
		return;
	terminal_heading(&page->terminal, "Rings",
			 "used: how full, on average; a thread with '?' is inferred, not seen");
	grid_row(&grid, "ring", "capacity", "used", "dequeued", "fed by", "drained by",
		 "condition");
	for (; shown < page_rows(page, count, SUMMARY_RINGS, FULL_ROWS); shown++) {
		const struct ring *ring = pipelines->rings.items[shown];

		grid_row(&grid, page_printf(page, "%s%s", ring->is.name, ring->whose),
			 units_count(ring->is.capacity).text,
			 units_percent(ring_used_pct(ring, ring_mean_used(&ring->level))).text,
			 page_printf(page, "%s/s",
				     units_scaled(ring_per_s(&ring->level, RING_DRAINS), "").text),
			 say_users(page, ring, RING_FEEDS), say_users(page, ring, RING_DRAINS),
			 ring_condition_name(ring));
	}
	page_grid(page, &grid, shown, count);
}

static bool is_short(const struct pool *pool)
{
	return pool->exhausted || pool->leak.fall > 0 ||
	       (pool->level.reads && percent(pool->level.free_least, pool->is.size) < AMPLE_PCT);
}

static const char *say_history(struct page *page, const struct pool *pool)
{
	size_t count = pool->series.count, steps = count < HISTORY_STEPS ? count : HISTORY_STEPS;
	const char *text = "free over time:";

	for (size_t step = 0; step < steps; step++) {
		size_t i = step ? step * (count - 1) / (steps - 1) : 0;

		text = page_printf(page, "%s %s", text,
				   units_count(pool->series.items[i].free_least).text);
	}
	return text;
}

static void add_pool(struct page *page, struct grid *grid, const struct pool *pool)
{
	const char *name = page_printf(page, "%s%s", pool->is.name, pool->whose);

	if (!pool->level.reads) {
		grid_row(grid, name, units_count(pool->is.size).text, "-", "-", "-", "-");
		return;
	}
	grid_row(grid, name, units_count(pool->is.size).text, units_count(pool->free_first).text,
		 units_count(pool->free_last).text, units_count(pool->level.free_least).text,
		 units_count(pool->cached_last).text,
		 pool->exhausted       ? "exhausted"
		 : pool->leak.fall > 0 ? "falling"
				       : "");
	if (is_short(pool) && pool->level.free_least != pool->level.free_most)
		grid_note(grid, say_history(page, pool));
}

static void write_pools(struct page *page, const struct pipelines *pipelines)
{
	struct grid grid = { .alignment = "lrrrrrl" };
	size_t count = 0, shown = 0;

	array_each(pool, &pipelines->pools)
		count += page->full || page->live_rows || is_short(*pool);
	if (!count)
		return;
	terminal_heading(&page->terminal, "Mempools",
			 "free objects; cached: the part of them that is in per-core caches");
	grid_row(&grid, "mempool", "size", "free at first", "at last", "least", "cached", "");
	for (; shown < page_rows(page, count, SUMMARY_POOLS, FULL_ROWS); shown++)
		add_pool(page, &grid, pipelines->pools.items[shown]);
	page_grid(page, &grid, shown, count);
}

void text_pipelines(struct page *page)
{
	if (!page->report->pipelines)
		return;
	write_rings(page, page->report->pipelines);
	write_pools(page, page->report->pipelines);
}
