#include "symbols/ranges.h"

#include <search.h>
#include <stdlib.h>

#include "base/alloc.h"

/* Ranges that overlap compare equal. Those in the tree never do, so they are ordered. */
static int compare(const void *left, const void *right)
{
	const struct range *a = left, *b = right;

	return (a->start >= b->end) - (a->end <= b->start);
}

static struct range *find_overlap(const struct ranges *ranges, const struct range *range)
{
	struct range **node = tfind(range, &ranges->tree, compare);

	return node ? *node : NULL;
}

static void insert(struct ranges *ranges, struct range range)
{
	struct range *kept = alloc_resize(NULL, 1, sizeof(*kept));

	*kept = range;
	*(struct range **)alloc_check(tsearch(kept, &ranges->tree, compare)) = kept;
}

static void make_way(struct ranges *ranges, struct range *old, const struct range *new)
{
	struct range tail = *old;

	tail.start = new->end;
	if (old->start < new->start) {
		old->end = new->start;
		if (tail.start < tail.end)
			insert(ranges, tail);
	} else if (tail.start < tail.end) {
		*old = tail;
	} else {
		tdelete(old, &ranges->tree, compare);
		free(old);
	}
}

void ranges_add(struct ranges *ranges, struct range range)
{
	if (range.start >= range.end)
		return;
	for (struct range *old; (old = find_overlap(ranges, &range));)
		make_way(ranges, old, &range);
	insert(ranges, range);
	ranges->recent = NULL;
}

static void add_node(const void *node, VISIT visit, void *ranges)
{
	if (visit == postorder || visit == leaf)
		ranges_add(ranges, **(struct range *const *)node);
}

void ranges_add_all(struct ranges *ranges, const struct ranges *from)
{
	twalk_r(from->tree, add_node, ranges);
}

const struct range *ranges_at(struct ranges *ranges, uint64_t address)
{
	const struct range *recent = ranges->recent;

	if (!recent || address < recent->start || address >= recent->end) {
		struct range point = { .start = address, .end = address + 1 };

		ranges->recent = point.end ? find_overlap(ranges, &point) : NULL;
	}
	return ranges->recent;
}

void ranges_free(struct ranges *ranges)
{
	tdestroy(ranges->tree, free);
	*ranges = (struct ranges){ 0 };
}
