/* Typed growable arrays. A zeroed array is empty. Growing one moves its items. */
#pragma once

#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"

#define LENGTH(fixed) (sizeof(fixed) / sizeof((fixed)[0]))

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and new names */
#define ARRAY(type)              \
	struct {                 \
		type *items;     \
		size_t count;    \
		size_t capacity; \
	}

#define array_each(item, array)                              \
	for (typeof(*(array)->items) *item = (array)->items; \
	     item && item < (array)->items + (array)->count; item++)
/* NOLINTEND(bugprone-macro-parentheses) */

#define array_item_size(array) sizeof(typeof(*(array)->items))

/* Appends n zeroed items and returns the first. */
#define array_extend(array, n)                                                                   \
	({                                                                                       \
		size_t first_ = (array)->count;                                                  \
		(array)->items = array_grow((array)->items, &(array)->count, &(array)->capacity, \
					    (n), array_item_size(array));                        \
		(array)->items + first_;                                                         \
	})

#define array_push(array) array_extend(array, 1)

/* The item at an index, to which the array grows if it must. */
#define array_slot(array, index)                                                \
	({                                                                      \
		size_t index_ = (index);                                        \
		if (index_ >= (array)->count)                                   \
			(void)array_extend(array, index_ + 1 - (array)->count); \
		(array)->items + index_;                                        \
	})

#define array_sort(array, compare)                                                               \
	((array)->count ? qsort((array)->items, (array)->count, array_item_size(array), compare) \
			: (void)0)

#define array_free(array)                             \
	(free((array)->items), (array)->items = NULL, \
	 (void)((array)->count = (array)->capacity = 0))

/* For comparators: negative, zero or positive, without the overflow of a subtraction. */
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

static inline void *array_grow(void *items, size_t *count, size_t *capacity, size_t n, size_t size)
{
	if (!items || *count + n > *capacity) {
		*capacity = 2 * *count + n;
		items = alloc_resize(items, *capacity, size);
	}
	memset((char *)items + *count * size, 0, n * size);
	*count += n;
	return items;
}
