/* Recognising an rte_mempool in another process's memory, and counting its free objects. */
#pragma once

#include "probe/dpdk/rings.h"

enum pool_store {
	STORE_UNKNOWN, /* a NIC's own allocator, say: what is free cannot be read */
	STORE_RING,
	STORE_STACK,
};

struct found_pool {
	uint64_t address;
	uint32_t size;
	uint32_t cache_size;
	uint64_t object_bytes;
	uint64_t first_object;
	bool of_mbufs;

	enum pool_store store;
	struct found_ring ring;
	uint64_t stack, stack_entry;
	size_t stack_length; /* where in it that is */

	uint64_t caches;
	size_t cache_count;
	size_t cache_bytes;
};

/* The start of one core's cache, up to and with its first object in any layout. */
struct pool_cache {
	uint32_t size;
	uint32_t flush_threshold;
	uint32_t length;
	uint32_t rest[31];
};

/* The pool's name if the zone holds one, or NULL. Its objects' zones are named much alike. */
const char *pool_zone_name(const struct memory *memory, const struct zone *zone);

/* Returns 0, -EAGAIN while it is being filled, or -ENOTSUP. *usual is as for ring_recognise(). */
int pool_recognise(struct found_pool *pool, const struct memory *memory, const zone_list *zones,
		   const struct zone *zone, const struct ring_layout **usual);

/* What pool_decode() needs: at most RING_MOST_HEADER_BYTES. */
struct stretch pool_store_stretch(const struct found_pool *pool);

/* The free objects that are in no cache. Returns false if the bytes are no longer the pool's. */
bool pool_decode(const struct found_pool *pool, const void *bytes, uint32_t *shared);

bool pool_cache_was_used(const struct pool_cache *cache);
