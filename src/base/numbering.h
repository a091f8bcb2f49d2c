/*
 * Gives 64-bit keys the numbers 0, 1, 2 and on, as they come. It is asked several times for each
 * sample, for which table.h is too slow. Zeroed, it is empty.
 */
#pragma once

#include <stdint.h>
#include <stdlib.h>

struct numbered_key {
	uint64_t key;
	uint32_t number_plus_one;
};

struct numbering {
	struct numbered_key *slots;
	size_t capacity; /* a power of two, and at least twice the count */
	size_t count;
};

void numbering_grow(struct numbering *numbering);

static inline size_t numbering_hash(uint64_t key)
{
	return (key ^ key >> 29) * UINT64_C(0x9e3779b97f4a7c15) >> 32;
}

/* Fetches what numbering_of() will soon need into the cache. */
static inline void numbering_expect(const struct numbering *numbering, uint64_t key)
{
	if (numbering->slots)
		__builtin_prefetch(
			&numbering->slots[numbering_hash(key) & (numbering->capacity - 1)]);
	/* Or gcc takes this function to have no effect, and leaves out its calls. */
	__asm__ volatile("");
}

static inline struct numbered_key *numbering_slot(const struct numbering *numbering, uint64_t key)
{
	for (size_t at = numbering_hash(key);; at++) {
		struct numbered_key *slot = &numbering->slots[at & (numbering->capacity - 1)];

		if (!slot->number_plus_one || slot->key == key)
			return slot;
	}
}

static inline size_t numbering_of(struct numbering *numbering, uint64_t key)
{
	if (2 * numbering->count >= numbering->capacity)
		numbering_grow(numbering);

	struct numbered_key *slot = numbering_slot(numbering, key);
	if (!slot->number_plus_one)
		*slot = (struct numbered_key){ key, ++numbering->count };
	return slot->number_plus_one - 1;
}

void numbering_free(struct numbering *numbering);
