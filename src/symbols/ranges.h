/* Address ranges in which a newcomer replaces whatever it overlaps. A zeroed set is empty. */
#pragma once

#include <stdint.h>

struct range {
	uint64_t start;
	uint64_t end;
	uint64_t origin; /* the address of its owner's offset 0, which survives trimming */
	void *owner;
};

struct ranges {
	void *tree;
	const struct range *recent;
};

/* Ignores an empty or reversed range. */
void ranges_add(struct ranges *ranges, struct range range);
void ranges_add_all(struct ranges *ranges, const struct ranges *from);

/* NULL if there is none. The result lasts until the next change. */
const struct range *ranges_at(struct ranges *ranges, uint64_t address);
void ranges_free(struct ranges *ranges);
