/*
 * Each read takes a few cache lines from the cores that use them, which then miss once. So rings
 * that are not in use are read only at ticks, and of a pool's caches only those that are.
 */
#include "collect/pipelines/levels.h"

#include <sys/param.h>

/* The tails have 32 bits, which the fastest ring goes through in a few seconds. */
#define LONGEST_GAP_NS (2 * NS_PER_S)

/* In each tick, so many pools are searched for caches that have come into use. */
#define POOLS_SEARCHED 2

static bool is_moving(const struct watched_ring *ring)
{
	return ring->kind == RING_OF_PROGRAM &&
	       (ring->moving[RING_FEEDS] || ring->moving[RING_DRAINS]);
}

static bool wants_glance(const struct watched_ring *ring)
{
	return is_moving(ring) && ring->reads + 1 < MOST_READS_PER_TICK;
}

static void ask_ring(struct inventory *inventory, struct watched_ring *ring)
{
	gather_add(&inventory->pieces, ring->found.address, ring->bytes,
		   ring_read_bytes(&ring->found));
}

/* Returns false, having dropped it, if it has been freed. */
static bool take_ring(struct inventory *inventory, struct watched_ring *ring, uint64_t now_ns)
{
	struct ring_state state;

	if (!ring_decode(&ring->found, ring->bytes, &state)) {
		inventory_drop_ring(inventory, ring);
		return false;
	}

	int32_t enqueued = (int32_t)(state.enqueued - ring->last.enqueued);
	int32_t dequeued = (int32_t)(state.dequeued - ring->last.dequeued);

	/* A tail that goes back was reset. */
	if (!ring->read_ns || now_ns - ring->read_ns > LONGEST_GAP_NS || enqueued < 0 ||
	    dequeued < 0) {
		ring->since_ns = now_ns;
		ring->moved[RING_FEEDS] = ring->moved[RING_DRAINS] = ring->reads = 0;
	} else {
		ring->moved[RING_FEEDS] += enqueued;
		ring->moved[RING_DRAINS] += dequeued;
		ring->used_plus_one[ring->reads++] = state.used + UINT64_C(1);
	}
	ring->last = state;
	ring->read_ns = now_ns;
	return true;
}

static void put_ring(struct inventory *inventory, struct watched_ring *ring)
{
	struct record record = {
		.type = RECORD_RING_COUNTS,
		.time_ns = ring->read_ns,
		.span_ns = ring->read_ns - ring->since_ns,
		.ring_counts = { inventory->pid,
				 ring->name,
				 ring->moved[RING_FEEDS],
				 ring->moved[RING_DRAINS],
				 { ring->used_plus_one, ring->reads } },
	};

	if (ring->reads)
		writer_put(inventory->collection->writer, &record);
	for (size_t end = 0; end < RING_ENDS; end++) {
		/* One that has only just been found may be in use, if it ever was. */
		ring->moving[end] = ring->reads ? ring->moved[end] : ring->last.dequeued;
		ring->moved[end] = 0;
	}
	ring->since_ns = ring->read_ns;
	ring->reads = 0;
}

static void ask_pool(struct inventory *inventory, struct watched_pool *pool, bool all_caches)
{
	const struct found_pool *found = &pool->found;
	struct stretch store = pool_store_stretch(found);

	if (pool->caches.count < found->cache_count) {
		(void)array_extend(&pool->caches, found->cache_count);
		all_caches = true;
	}
	gather_add(&inventory->pieces, store.start, pool->bytes, store.end - store.start);
	for (size_t i = 0; i < pool->caches.count; i++) {
		struct watched_cache *cache = &pool->caches.items[i];

		if (cache->used || all_caches)
			gather_add(&inventory->pieces, found->caches + i * found->cache_bytes,
				   &cache->bytes,
				   cache->used ? offsetof(struct pool_cache, rest)
					       : sizeof(cache->bytes));
	}
}

static void put_pool(struct inventory *inventory, struct watched_pool *pool, uint64_t now_ns)
{
	ARRAY(uint64_t) cached = { 0 };
	uint32_t shared;
	bool intact = pool_decode(&pool->found, pool->bytes, &shared);

	for (size_t i = 0; i < pool->caches.count; i++) {
		struct watched_cache *cache = &pool->caches.items[i];

		intact &= cache->bytes.size == pool->found.cache_size &&
			  cache->bytes.length <= pool->found.cache_bytes / sizeof(uint64_t);
		cache->used |= pool_cache_was_used(&cache->bytes);
		if (cache->used)
			*array_slot(&cached, i) = cache->bytes.length + UINT64_C(1);
	}

	struct record record = {
		.type = RECORD_MEMPOOL_COUNTS,
		.time_ns = now_ns,
		.mempool_counts = { inventory->pid,
				    pool->name,
				    shared,
				    { cached.items, cached.count } },
	};
	if (intact)
		writer_put(inventory->collection->writer, &record);
	else
		inventory_drop_pool(inventory, pool);
	array_free(&cached);
}

bool levels_tick(struct inventory *inventory)
{
	size_t turn = inventory->ticks++ * POOLS_SEARCHED;

	table_each(struct watched_ring, ring, &inventory->rings)
		ask_ring(inventory, ring);
	table_each(struct watched_pool, pool, &inventory->pools) {
		bool searched = turn++ % table_count(&inventory->pools) < POOLS_SEARCHED;

		if (pool->found.store != STORE_UNKNOWN)
			ask_pool(inventory, pool, searched);
	}

	uint64_t now_ns = clock_now_ns();
	if (gather(&inventory->memory, &inventory->pieces) < 0)
		return false;
	table_each(struct watched_ring, ring, &inventory->rings)
		if (take_ring(inventory, ring, now_ns))
			put_ring(inventory, ring);
	table_each(struct watched_pool, pool, &inventory->pools)
		if (pool->found.store != STORE_UNKNOWN)
			put_pool(inventory, pool, now_ns);
	return true;
}

bool levels_are_moving(const struct inventory *inventory)
{
	table_each(struct watched_ring, ring, &inventory->rings)
		if (is_moving(ring))
			return true;
	return false;
}

void levels_glance(struct inventory *inventory)
{
	table_each(struct watched_ring, ring, &inventory->rings)
		if (wants_glance(ring))
			ask_ring(inventory, ring);

	uint64_t now_ns = clock_now_ns();
	if (!inventory->pieces.count || gather(&inventory->memory, &inventory->pieces) < 0)
		return;
	table_each(struct watched_ring, ring, &inventory->rings)
		if (wants_glance(ring))
			take_ring(inventory, ring, now_ns);
}
