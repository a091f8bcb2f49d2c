#include "base/numbering.h"

#include "base/alloc.h"

#define LEAST_CAPACITY 64

void numbering_grow(struct numbering *numbering)
{
	struct numbering old = *numbering;

	numbering->capacity = 2 * old.capacity ?: LEAST_CAPACITY;
	numbering->slots = alloc_zeroed(numbering->capacity, sizeof(*numbering->slots));
	for (size_t i = 0; i < old.capacity; i++)
		if (old.slots[i].number_plus_one)
			*numbering_slot(numbering, old.slots[i].key) = old.slots[i];
	free(old.slots);
}

void numbering_free(struct numbering *numbering)
{
	free(numbering->slots);
	*numbering = (struct numbering){ 0 };
}
