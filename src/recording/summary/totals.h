/* Samples and waits, summed by their kind, by who they are of, and by stack. */
#pragma once

#include "base/array.h"
#include "base/numbering.h"
#include "recording/reader.h"

#define TOTAL_KIND_BITS 3

struct kept_total {
	uint64_t key; /* see total_key() */
	uint64_t count, truncated, amount;
};

/* The stack is its id in the store. */
static inline uint64_t total_key(enum total_kind kind, uint32_t who, uint32_t stack)
{
	return (uint64_t)stack << 32 | (uint32_t)(who << TOTAL_KIND_BITS) | kind;
}

static inline enum total_kind total_kind(const struct kept_total *total)
{
	return total->key & ((1 << TOTAL_KIND_BITS) - 1);
}

static inline uint32_t total_who(const struct kept_total *total)
{
	return (uint32_t)total->key >> TOTAL_KIND_BITS;
}

static inline uint32_t total_stack(const struct kept_total *total)
{
	return total->key >> 32;
}

static inline void total_add(struct kept_total *sum, const struct kept_total *more)
{
	sum->count += more->count;
	sum->truncated += more->truncated;
	sum->amount += more->amount;
}

typedef ARRAY(struct kept_total) total_array;

#define TOTALS_AT_ONCE 128

/* Zeroed, it is empty. */
struct totals {
	total_array of_stacks; /* by the stack's id; some have no count */
	total_array others;
	struct numbering numbers; /* of the others */
};

/* The totals do not fit in a cache. Added many at once, their misses overlap. */
void totals_add(struct totals *totals, const struct kept_total *more, size_t count);
void totals_add_all(struct totals *totals, const struct totals *more);
void totals_free(struct totals *totals);
