/* Searching an array whose items begin with a uint64_t address and are sorted by it. */
#pragma once

#include <stdint.h>

#include "base/array.h"

static inline int compare_addresses(const void *a, const void *b)
{
	return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

static inline const void *sorted_floor(const char *items, size_t count, size_t size,
				       uint64_t address)
{
	size_t low = 0;

	while (low < count) {
		size_t middle = low + (count - low) / 2;

		if (compare_addresses(items + middle * size, &address) <= 0)
			low = middle + 1;
		else
			count = middle;
	}
	return low ? items + (low - 1) * size : NULL;
}

/* The last item at or before the address, or NULL. */
#define array_floor(array, address) \
	sorted_floor((const char *)(array)->items, (array)->count, array_item_size(array), address)
