#include "collect/pipelines/inventory.h"

#include <errno.h>
#include <stdio.h>

#include "collect/pipelines/pages.h"
#include "collect/pipelines/pipelines.h"

#define MOST_RINGS 1024
#define MOST_POOLS 256

/* A change in the number of zones is noticed at once. This is for one that replaces another. */
#define LOOK_INTERVAL_NS (2 * NS_PER_S)
/* So many ticks in a row may look again at what is still being made. */
#define MOST_HURRIED_LOOKS 20

struct look {
	struct inventory *inventory;
	zone_list zones;
	size_t unread_pools; /* which take longest, since every layout is tried */
	struct error missed; /* the first thing that cannot be read */
};

static void miss(struct look *look, const char *kind, const char *name, const char *why)
{
	if (*look->missed.message)
		return;
	error_set(&look->missed, ENOTSUP, "%s '%s' %s", kind, name, why);
	error_remedy(&look->missed, "docs/pipelines.md lists what can be read");
}

static bool is_recognised(struct look *look, int rc, const char *kind, const char *name)
{
	if (rc < 0)
		miss(look, kind, name,
		     rc == -EAGAIN ? "is not in use yet, and cannot be read until it is"
				   : "has a layout that whystall does not know");
	return rc == 0;
}

static void take_pool(struct look *look, const struct zone *zone, const char *name)
{
	struct inventory *inventory = look->inventory;
	struct watched_pool *pool = table_find(&inventory->pools, name, strlen(name));
	struct found_pool found;

	if (pool && pool->found.address != zone->is.address) {
		inventory_drop_pool(inventory, pool);
		pool = NULL;
	}
	if (!pool) {
		if (table_count(&inventory->pools) + look->unread_pools >= MOST_POOLS) {
			miss(look, "mempool", name, "is one too many");
			return;
		}
		if (!is_recognised(look,
				   pool_recognise(&found, &inventory->memory, &look->zones, zone,
						  &inventory->layout),
				   "mempool", name)) {
			look->unread_pools++;
			return;
		}
		pool = table_get(&inventory->pools, name, strlen(name), sizeof(*pool));
		snprintf(pool->name, sizeof(pool->name), "%s", name);
		pool->found = found;
	}
	pool->listed = true;
	if (pool->found.store == STORE_UNKNOWN)
		miss(look, "mempool", name, "keeps its free objects in neither a ring nor a stack");
}

static void take_ring(struct look *look, const struct zone *zone, const char *name)
{
	struct inventory *inventory = look->inventory;
	struct watched_ring *ring = table_find(&inventory->rings, name, strlen(name));
	struct found_ring found;

	/* It is a mempool's own. */
	if (zone_named(zone, "RG_MP_"))
		return;
	if (ring && ring->found.address != zone->is.address) {
		inventory_drop_ring(inventory, ring);
		ring = NULL;
	}
	if (!ring) {
		if (table_count(&inventory->rings) >= MOST_RINGS) {
			miss(look, "ring", name, "is one too many");
			return;
		}
		if (!is_recognised(
			    look,
			    ring_recognise(&found, &inventory->memory, zone, &inventory->layout),
			    "ring", name))
			return;
		ring = table_get(&inventory->rings, name, strlen(name), sizeof(*ring));
		*ring = (struct watched_ring){
			.found = found,
			.kind = ring_is_of_library(name) ? RING_OF_LIBRARY : RING_OF_PROGRAM,
		};
		snprintf(ring->name, sizeof(ring->name), "%s", name);
	}
	ring->listed = true;
}

static void mark_ports(struct look *look)
{
	struct inventory *inventory = look->inventory;
	address_list queues = { 0 };
	bool asked = false;

	table_each(struct watched_ring, ring, &inventory->rings) {
		if (ring->kind != RING_OF_PROGRAM)
			continue;
		if (!asked)
			rings_of_ports(&queues, &inventory->memory, &look->zones);
		asked = true;
		if (strncmp(ring->name, "ETH_RXTX", strlen("ETH_RXTX")) == 0)
			ring->kind = RING_OF_PORT;
		array_each(address, &queues)
			if (*address == ring->found.address)
				ring->kind = RING_OF_PORT;
	}
	array_free(&queues);
}

static struct record ring_description(const struct inventory *inventory,
				      const struct watched_ring *ring)
{
	return (struct record){
		.type = RECORD_RING,
		.time_ns = clock_now_ns(),
		.ring = { inventory->pid, ring->name, ring->found.capacity, ring->kind },
	};
}

/* What DPDK itself notes serves where the kernel cannot be asked. */
static uint64_t zone_page_bytes(const zone_list *zones, uint64_t address)
{
	array_each(zone, zones)
		if (address - zone->is.address < zone->is.bytes)
			return zone->is.page_bytes;
	return 0;
}

static void describe_pools(struct look *look)
{
	struct inventory *inventory = look->inventory;
	page_questions questions = { 0 };
	size_t next = 0;

	table_each(struct watched_pool, pool, &inventory->pools)
		if (!pool->described)
			array_push(&questions)->address = pool->found.first_object;
	pages_ask(inventory->memory.pid, &questions);
	table_each(struct watched_pool, pool, &inventory->pools) {
		if (pool->described || next == questions.count)
			continue;

		const struct page_question *answer = &questions.items[next++];
		const struct found_pool *found = &pool->found;
		struct record record = {
			.type = RECORD_MEMPOOL,
			.time_ns = clock_now_ns(),
			.mempool = { inventory->pid, pool->name, found->size, found->cache_size,
				     found->object_bytes,
				     answer->page_bytes
					     ?: zone_page_bytes(&look->zones, answer->address),
				     (found->of_mbufs ? MEMPOOL_OF_MBUFS : 0) |
					     (answer->merged ? MEMPOOL_TRANSPARENT_HUGE : 0) },
		};

		writer_put(inventory->collection->writer, &record);
		pool->described = true;
	}
	array_free(&questions);
}

static void take_zones(struct look *look)
{
	struct inventory *inventory = look->inventory;
	const char *name;

	array_each(zone, &look->zones)
		if ((name = pool_zone_name(&inventory->memory, zone)))
			take_pool(look, zone, name);
	table_each(struct watched_pool, pool, &inventory->pools) {
		if (pool->listed)
			pool->listed = false;
		else
			inventory_drop_pool(inventory, pool);
	}
	array_each(zone, &look->zones)
		if ((name = ring_zone_name(zone)))
			take_ring(look, zone, name);
	array_each(zone, &look->zones)
		if (zone_named(zone, "rte_eventdev_data_"))
			inventory->collection->found_event_device = true;
	mark_ports(look);
	table_each(struct watched_ring, ring, &inventory->rings) {
		struct record record = ring_description(inventory, ring);

		if (!ring->listed) {
			inventory_drop_ring(inventory, ring);
			continue;
		}
		writer_put(inventory->collection->writer, &record);
		ring->listed = false;
	}
	describe_pools(look);
}

void inventory_update(struct inventory *inventory, uint64_t now_ns)
{
	uint32_t count = zones_count(&inventory->memory, inventory->header);
	struct look look = { .inventory = inventory };

	if (count == inventory->zone_count && now_ns < inventory->due_ns)
		return;
	if (count != inventory->zone_count)
		inventory->hurried_looks = 0;
	inventory->zone_count = count;
	if (zones_read(&look.zones, &inventory->memory, inventory->header))
		take_zones(&look);
	array_free(&look.zones);

	/* Seen once, it may only have been half made. */
	bool incomplete = *look.missed.message;
	if (inventory->was_incomplete)
		source_unavailable(inventory->collection, WHAT_SOME_RINGS, inventory->pid,
				   incomplete ? &look.missed : NULL);
	inventory->was_incomplete = incomplete;
	if (incomplete && inventory->hurried_looks++ < MOST_HURRIED_LOOKS)
		inventory->due_ns = now_ns;
	else
		inventory->due_ns = now_ns + LOOK_INTERVAL_NS;
}

static struct record user_description(const struct inventory *inventory,
				      const struct watched_ring *ring, enum ring_end end, pid_t tid)
{
	return (struct record){
		.type = RECORD_RING_THREAD,
		.time_ns = clock_now_ns(),
		.ring_thread = { inventory->pid, ring->name, end, tid },
	};
}

void inventory_add_user(struct inventory *inventory, struct watched_ring *ring, enum ring_end end,
			pid_t tid)
{
	struct record record = user_description(inventory, ring, end, tid);

	array_each(known, &ring->ends[end].users)
		if (*known == tid)
			return;
	*array_push(&ring->ends[end].users) = tid;
	writer_put(inventory->collection->writer, &record);
}

void inventory_drop_ring(struct inventory *inventory, struct watched_ring *ring)
{
	struct record record = ring_description(inventory, ring);

	writer_retire(inventory->collection->writer, &record);
	for (enum ring_end end = 0; end < RING_ENDS; end++) {
		array_each(tid, &ring->ends[end].users) {
			record = user_description(inventory, ring, end, *tid);
			writer_retire(inventory->collection->writer, &record);
		}
		array_free(&ring->ends[end].users);
	}
	table_remove(&inventory->rings, ring);
	inventory->due_ns = 0;
}

void inventory_drop_pool(struct inventory *inventory, struct watched_pool *pool)
{
	struct record record = { .type = RECORD_MEMPOOL,
				 .mempool = { inventory->pid, pool->name } };

	writer_retire(inventory->collection->writer, &record);
	array_free(&pool->caches);
	table_remove(&inventory->pools, pool);
	inventory->due_ns = 0;
}

void inventory_free(struct inventory *inventory)
{
	table_each(struct watched_pool, pool, &inventory->pools)
		array_free(&pool->caches);
	table_each(struct watched_ring, ring, &inventory->rings) {
		array_free(&ring->ends[RING_FEEDS].users);
		array_free(&ring->ends[RING_DRAINS].users);
	}
	table_free(&inventory->pools);
	table_free(&inventory->rings);
	array_free(&inventory->pieces);
}
