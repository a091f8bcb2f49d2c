#pragma once

#include <stddef.h>
#include <stdint.h>

/* Counts by index. Trailing zeros are not stored. */
struct counts {
	const uint64_t *items;
	size_t count;
};

static inline uint64_t counts_at(struct counts counts, size_t index)
{
	return index < counts.count ? counts.items[index] : 0;
}

static inline uint64_t counts_sum_from(struct counts counts, size_t first)
{
	uint64_t sum = 0;

	for (size_t i = first; i < counts.count; i++)
		sum += counts.items[i];
	return sum;
}
