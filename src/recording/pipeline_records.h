/*
 * The records of DPDK's rings and mempools. record.h has their rules. A primary process and its
 * secondaries share these, so all of theirs carry one pid: that of the first one seen.
 */
#pragma once

#include <stdint.h>

#include "recording/counts.h"

enum ring_kind {
	RING_OF_PROGRAM = 0,
	RING_OF_PORT = 1,    /* a queue of net_ring */
	RING_OF_LIBRARY = 2, /* such as a hash table's free slots */
};

/* Description, keyed by pid and name. A mempool's own ring has none. */
struct ring_record {
	uint64_t pid;
	const char *name;
	uint64_t capacity;
	uint64_t kind;
};

struct ring_counts_record {
	uint64_t pid;
	const char *name;
	uint64_t enqueued;
	uint64_t dequeued;
	struct counts used_plus_one; /* the entries in it at each read, in order of time */
	/* Only if it is merged, when the above has the last read alone. */
	struct counts reads_by_used; /* by the buckets of base/histogram.h */
	uint64_t used_sum, used_most;
};

enum ring_end {
	RING_FEEDS = 0,
	RING_DRAINS = 1,
	RING_ENDS
};

/* Description, keyed by all its fields: the thread was seen to move that end of the ring. */
struct ring_thread_record {
	uint64_t pid;
	const char *name;
	uint64_t end;
	uint64_t tid;
};

enum mempool_flag {
	MEMPOOL_OF_MBUFS = 1 << 0,
	MEMPOOL_TRANSPARENT_HUGE = 1 << 1, /* most of its small pages have been merged */
};

/* Description, keyed by pid and name. */
struct mempool_record {
	uint64_t pid;
	const char *name;
	uint64_t size; /* in objects */
	uint64_t cache_size;
	uint64_t object_bytes; /* with header and padding */
	uint64_t page_bytes;   /* of the memory that holds the objects; 0 if unknown */
	uint64_t flags;
};

/* The free objects at one moment. */
struct mempool_counts_record {
	uint64_t pid;
	const char *name;
	uint64_t shared;	       /* that any core can take */
	struct counts cached_plus_one; /* by lcore; 0 for a cache that was never used */
	/* Only if it is merged, when the above are of the last moment. They include the caches. */
	uint64_t free_first, free_least, free_most, free_sum;
};
