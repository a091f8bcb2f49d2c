/* The rings and mempools that one DPDK program has at present, with its secondaries. */
#pragma once

#include "collect/source.h"
#include "probe/dpdk/pools.h"
#include "probe/gather.h"

#define MOST_READS_PER_TICK 8

/* What writers.c has learned of one end of a ring. */
struct watched_end {
	pid_list users;
	uint64_t surveyed_ns;
	unsigned surveys;
};

struct watched_ring {
	char name[ZONE_NAME_BYTES];
	struct found_ring found;
	enum ring_kind kind;
	bool listed;

	struct watched_end ends[RING_ENDS];

	/* levels.c */
	uint8_t bytes[RING_MOST_HEADER_BYTES];
	struct ring_state last;
	uint64_t read_ns;
	uint64_t since_ns; /* the start of what has not been put yet */
	uint64_t moved[RING_ENDS];
	uint64_t used_plus_one[MOST_READS_PER_TICK];
	size_t reads;
	bool moving[RING_ENDS]; /* in the last tick */
};

struct watched_cache {
	struct pool_cache bytes;
	bool used;
};

struct watched_pool {
	char name[ZONE_NAME_BYTES];
	struct found_pool found;
	bool listed;
	bool described;

	/* levels.c */
	uint8_t bytes[RING_MOST_HEADER_BYTES];
	ARRAY(struct watched_cache) caches;
};

struct inventory {
	struct collection *collection;
	pid_t pid;	      /* in its records */
	struct memory memory; /* borrowed from whichever process still lives */
	uint64_t header;      /* of the list of zones */
	struct table rings;   /* both by name */
	struct table pools;

	/* Private. */
	const struct ring_layout *layout;
	uint32_t zone_count;
	uint64_t due_ns;
	unsigned hurried_looks;
	bool was_incomplete;
	piece_list pieces;
	size_t ticks;
};

/* Looks for rings and pools that have come or gone, if it is time to, and describes them. */
void inventory_update(struct inventory *inventory, uint64_t now_ns);

/* Records that the thread moves that end of the ring. */
void inventory_add_user(struct inventory *inventory, struct watched_ring *ring, enum ring_end end,
			pid_t tid);

/* For one whose memory is no longer what it was. It is looked for again. */
void inventory_drop_ring(struct inventory *inventory, struct watched_ring *ring);
void inventory_drop_pool(struct inventory *inventory, struct watched_pool *pool);

void inventory_free(struct inventory *inventory);
