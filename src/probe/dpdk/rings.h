/* Recognising an rte_ring in another process's memory, and reading it. */
#pragma once

#include "probe/dpdk/zones.h"

#define RING_MOST_HEADER_BYTES 768

struct ring_layout {
	const char *name;
	size_t line_bytes;
	size_t producer, consumer; /* where each end's head and tail are */
	size_t header_bytes;
};

struct found_ring {
	const struct ring_layout *layout;
	uint64_t address;
	uint64_t entry; /* of its zone */
	uint32_t capacity;
};

/* The tails count entries since the ring was made, and wrap. */
struct ring_state {
	uint32_t enqueued;
	uint32_t dequeued;
	uint32_t used;
};

/* The ring's name if the zone is named as a ring's, or NULL. */
const char *ring_zone_name(const struct zone *zone);

/*
 * Returns 0, -ENOTSUP if no known layout fits, or -EAGAIN if several do, as with a very small ring
 * that was never used. *usual is the layout of the program's other rings, or NULL, and is kept up.
 */
int ring_recognise(struct found_ring *ring, const struct memory *memory, const struct zone *zone,
		   const struct ring_layout **usual);

/* How much of it, from its start, ring_decode() needs. */
size_t ring_read_bytes(const struct found_ring *ring);

/* Returns false if the bytes are no longer that ring's. */
bool ring_decode(const struct found_ring *ring, const void *bytes, struct ring_state *state);

/* The 32-bit word that every enqueue, or every dequeue, writes. */
uint64_t ring_tail_address(const struct found_ring *ring, bool of_consumer);

/* Whether its name is one that DPDK's libraries and drivers give to rings of their own. */
bool ring_is_of_library(const char *name);

typedef ARRAY(uint64_t) address_list;

/* Appends the addresses of the rings that are queues of net_ring's ports. */
void rings_of_ports(address_list *rings, const struct memory *memory, const zone_list *zones);
