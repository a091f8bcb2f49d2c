#include "probe/dpdk/pools.h"

#include <errno.h>
#include <sys/param.h>

#include "probe/gather.h"

#define MOST_LCORES 2048

/* How struct rte_mempool starts, from 19.11 to 26.07. */
struct pool_start {
	char name[ZONE_NAME_BYTES];
	uint64_t store;
	uint64_t config;
	uint64_t zone;
	uint32_t flags;
	int32_t socket;
	uint32_t size;
	uint32_t cache_size;
	uint32_t element_bytes;
	uint32_t header_bytes;
	uint32_t trailer_bytes;
	uint32_t private_bytes;
	int32_t driver;
	uint64_t caches;
	uint32_t populated;
	uint64_t first_object; /* its header */
};

/* struct rte_mempool_cache is one cache line and its slots. RTE_MAX_LCORE of them follow the pool.
 */
static const struct cache_layout {
	size_t line_bytes;
	size_t slots_per_object; /* of RTE_MEMPOOL_CACHE_MAX_SIZE */
} cache_layouts[] = {
	{ 64, 2 }, /* 22.11 to 26.07 */
	{ 128, 2 },
	{ 64, 3 }, /* 19.11 to 22.07 */
	{ 128, 3 },
};

/* RTE_MEMPOOL_CACHE_MAX_SIZE is 512 unless it was changed. */
#define LEAST_CACHE_MAX 32
#define MOST_CACHE_MAX 8192

/* Where an mbuf points to its pool, from the object's header, which debug builds make longer. */
static const size_t mbuf_pool_offsets[] = {
	24 + 72, /* 19.11 to 20.08 */
	32 + 72,
	24 + 56, /* 20.11 to 26.07 */
	32 + 56,
};

#define MBUF_BYTES 128

/* How struct rte_stack starts. Its length is in the next cache line. */
struct stack_start {
	char name[ZONE_NAME_BYTES];
	uint64_t zone;
	uint32_t capacity;
	uint32_t flags;
};

#define STACK_LOCK_FREE 1
#define STACK_LENGTH 4
#define LOCK_FREE_STACK_LENGTH 16

static bool read_start(struct pool_start *start, const struct memory *memory,
		       const struct zone *zone)
{
	const char *name = zone_named(zone, "MP_");

	return name && memory_read(memory, zone->is.address, start, sizeof(*start)) == 0 &&
	       strncmp(start->name, name, sizeof(start->name)) == 0;
}

const char *pool_zone_name(const struct memory *memory, const struct zone *zone)
{
	struct pool_start start;

	return read_start(&start, memory, zone) ? zone_named(zone, "MP_") : NULL;
}

static bool has_caches_of(const struct found_pool *pool, const struct memory *memory)
{
	uint32_t sizes[MOST_LCORES];
	piece_list pieces = { 0 };

	for (size_t i = 0; i < pool->cache_count; i++)
		gather_add(&pieces, pool->caches + i * pool->cache_bytes, &sizes[i],
			   sizeof(*sizes));

	bool all = gather(memory, &pieces) == 0;
	for (size_t i = 0; i < pool->cache_count; i++)
		all &= sizes[i] == pool->cache_size;
	array_free(&pieces);
	return all;
}

static bool find_caches(struct found_pool *pool, const struct memory *memory, uint64_t room)
{
	if (!pool->cache_size)
		return room == 0;
	/* Smallest first, since a multiple of the right size fits too. */
	for (size_t most = LEAST_CACHE_MAX; most <= MOST_CACHE_MAX; most *= 2) {
		for (size_t i = 0; i < LENGTH(cache_layouts); i++) {
			const struct cache_layout *layout = &cache_layouts[i];

			pool->cache_bytes = layout->line_bytes +
					    most * layout->slots_per_object * sizeof(uint64_t);
			pool->cache_count = room / pool->cache_bytes;
			if (room && room % pool->cache_bytes == 0 && pool->cache_size <= most &&
			    pool->cache_count <= MOST_LCORES && has_caches_of(pool, memory))
				return true;
		}
	}
	return false;
}

static bool holds_mbufs(const struct found_pool *pool, const struct pool_start *start,
			const struct memory *memory)
{
	if (!start->private_bytes || start->element_bytes < MBUF_BYTES)
		return false;
	for (size_t i = 0; i < LENGTH(mbuf_pool_offsets); i++)
		if (memory_holds(memory, start->first_object + mbuf_pool_offsets[i], &pool->address,
				 sizeof(pool->address)))
			return true;
	return false;
}

static bool find_stack(struct found_pool *pool, const struct memory *memory,
		       const struct zone *zone)
{
	/* The pool takes three lines of 64 bytes or two of 128, unless it keeps statistics. */
	uint64_t pool_bytes = pool->caches - pool->address;
	struct stack_start start;

	if ((pool_bytes != 192 && pool_bytes != 256) ||
	    memory_read(memory, zone->is.address, &start, sizeof(start)) < 0 ||
	    start.zone != zone->entry || start.capacity != pool->size)
		return false;
	pool->stack = zone->is.address;
	pool->stack_entry = zone->entry;
	pool->stack_length =
		(pool_bytes == 192 ? 64 : 128) +
		(start.flags & STACK_LOCK_FREE ? LOCK_FREE_STACK_LENGTH : STACK_LENGTH);
	return true;
}

int pool_recognise(struct found_pool *pool, const struct memory *memory, const zone_list *zones,
		   const struct zone *zone, const struct ring_layout **usual)
{
	struct pool_start start;

	if (!read_start(&start, memory, zone) || start.zone != zone->entry)
		return -ENOTSUP;
	if (!start.caches || start.populated < start.size)
		return -EAGAIN;

	uint64_t ahead = start.caches - zone->is.address;
	*pool = (struct found_pool){
		.address = zone->is.address,
		.size = start.size,
		.cache_size = start.cache_size,
		.object_bytes =
			(uint64_t)start.header_bytes + start.element_bytes + start.trailer_bytes,
		.first_object = start.first_object,
		.caches = start.caches,
	};
	if (!start.size || start.populated != start.size || ahead < sizeof(start) ||
	    ahead > zone->is.bytes || start.private_bytes > zone->is.bytes - ahead ||
	    !find_caches(pool, memory, zone->is.bytes - ahead - start.private_bytes))
		return -ENOTSUP;
	pool->of_mbufs = holds_mbufs(pool, &start, memory);

	const struct zone *store = zone_at(zones, start.store);
	if (store && ring_zone_name(store)) {
		int rc = ring_recognise(&pool->ring, memory, store, usual);

		pool->store = STORE_RING;
		return rc == 0 && pool->ring.capacity < pool->size ? -ENOTSUP : rc;
	}
	if (store && zone_named(store, "STK_") && find_stack(pool, memory, store))
		pool->store = STORE_STACK;
	return 0;
}

struct stretch pool_store_stretch(const struct found_pool *pool)
{
	if (pool->store == STORE_RING)
		return (struct stretch){ pool->ring.address,
					 pool->ring.address + ring_read_bytes(&pool->ring) };
	return (struct stretch){ pool->stack, pool->stack + pool->stack_length + sizeof(uint32_t) };
}

bool pool_decode(const struct found_pool *pool, const void *bytes, uint32_t *shared)
{
	struct stack_start stack;
	struct ring_state ring;

	if (pool->store == STORE_RING) {
		bool intact = ring_decode(&pool->ring, bytes, &ring);

		*shared = MIN(ring.used, pool->size);
		return intact;
	}
	memcpy(&stack, bytes, sizeof(stack));
	memcpy(shared, (const char *)bytes + pool->stack_length, sizeof(*shared));
	return stack.zone == pool->stack_entry && *shared <= pool->size;
}

bool pool_cache_was_used(const struct pool_cache *cache)
{
	/* An object's pointer stays behind when it is taken. */
	for (size_t i = 0; i < LENGTH(cache->rest); i++)
		if (cache->rest[i])
			return true;
	return cache->length;
}
