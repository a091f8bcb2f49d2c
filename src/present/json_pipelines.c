/* The rings and mempools of the JSON report's dpdk section. */
#include "analyze/pipelines/pipelines.h"
#include "present/json_parts.h"

static void put_ring_level(json_t *object, const struct ring *ring, const struct ring_level *level)
{
	put_figure(object, "mean_used_pct", ring_used_pct(ring, ring_mean_used(level)));
	put_figure(object, "max_used_pct", ring_used_pct(ring, level->used_most));
	put_figure(object, "backed_up_pct", ring_backed_up_pct(level));
	put_figure(object, "enqueued_per_s", ring_per_s(level, RING_FEEDS));
	put_figure(object, "dequeued_per_s", ring_per_s(level, RING_DRAINS));
}

static void put_users(json_t *object, const char *key, const struct ring_users *users)
{
	static const char *const bases[] = {
		[USERS_WATCHED] = "watchpoint",
		[USERS_BY_RATE] = "rate",
		[USERS_BY_ELIMINATION] = "elimination",
	};

	if (users->basis == USERS_UNKNOWN)
		return;

	json_t *list = put_array(object, key);
	array_each(thread, &users->threads) {
		json_t *item = push_object(list);

		put_count(item, "tid", (*thread)->tid);
		put_known_text(item, "name", (*thread)->name);
		put_text(item, "known_by", bases[users->basis]);
	}
}

static void put_ring(json_t *object, const struct ring *ring)
{
	put_count(object, "pid", ring->is.pid);
	put_text(object, "name", ring->is.name);
	put_count(object, "capacity", ring->is.capacity);
	put_text(object, "condition", ring_condition_name(ring));
	put_ring_level(object, ring, &ring->level);
	put_users(object, "fed_by", &ring->users[RING_FEEDS]);
	put_users(object, "drained_by", &ring->users[RING_DRAINS]);

	json_t *intervals = put_array(object, "intervals");
	array_each(level, &ring->series)
		put_ring_level(push_interval(intervals, level->start_ns), ring, level);
}

static void put_pool_level(json_t *object, const struct pool_level *level)
{
	put_figure(object, "free_mean", pool_mean_free(level));
	put_count(object, "free_min", level->free_least);
	put_figure(object, "exhausted_pct", pool_empty_pct(level));
}

static void put_caches(json_t *object, const struct pool *pool)
{
	json_t *list = put_array(object, "caches");

	array_each(plus_one, &pool->cached_plus_one) {
		if (!*plus_one)
			continue;

		json_t *item = push_object(list);
		put_count(item, "lcore", plus_one - pool->cached_plus_one.items);
		put_count(item, "free_last", *plus_one - 1);
	}
}

static void put_pool(json_t *object, const struct pool *pool)
{
	put_count(object, "pid", pool->is.pid);
	put_text(object, "name", pool->is.name);
	put_count(object, "size", pool->is.size);
	put_count(object, "cache_size", pool->is.cache_size);
	put_count(object, "object_bytes", pool->is.object_bytes);
	put_flag(object, "holds_mbufs", pool->is.flags & MEMPOOL_OF_MBUFS);
	put_known_count(object, "page_bytes", pool->is.page_bytes);
	if (!pool->level.reads)
		return;
	put_count(object, "free_first", pool->free_first);
	put_count(object, "free_last", pool->free_last);
	put_pool_level(object, &pool->level);
	if (pool->leak.fall > 0)
		put_figure(object, "leaked_per_s", pool->leak.fall_per_s);
	put_figure(object, "time_left_s", pool_seconds_left(pool));
	put_caches(object, pool);

	json_t *intervals = put_array(object, "intervals");
	array_each(level, &pool->series)
		put_pool_level(push_interval(intervals, level->start_ns), level);
}

void json_put_pipelines(json_t *dpdk, const struct report *report)
{
	if (!report->pipelines)
		return;

	json_t *list = put_array(dpdk, "rings");
	array_each(ring, &report->pipelines->rings)
		put_ring(push_object(list), *ring);
	list = put_array(dpdk, "mempools");
	array_each(pool, &report->pipelines->pools)
		put_pool(push_object(list), *pool);
}
