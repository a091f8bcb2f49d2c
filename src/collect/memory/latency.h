/* The time of a load that misses every cache, by following a chain of pointers. */
#pragma once

#include "collect/memory/buffer.h"

struct chain {
	void **next;
	uint64_t ps; /* of a link, as last followed */
};

/* Lays a chain in the buffer, from the CPU given. */
int chain_lay(struct chain *chain, const struct buffer *buffer, int cpu, struct error *err);

/* Goes on from where the last call stopped, so that it meets no line that is in a cache. */
int chain_follow(struct chain *chain, int cpu, struct error *err);
