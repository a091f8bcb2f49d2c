#include "recording/summary/totals.h"

#include <sys/param.h>

static void add_some(struct totals *totals, const struct kept_total *more, size_t count)
{
	size_t places[TOTALS_AT_ONCE];

	for (size_t i = 0; i < count; i++)
		if (total_kind(&more[i]) != TOTAL_OF_STACK)
			numbering_expect(&totals->numbers, more[i].key);
	for (size_t i = 0; i < count; i++) {
		if (total_kind(&more[i]) == TOTAL_OF_STACK) {
			places[i] = total_stack(&more[i]);
			__builtin_prefetch(array_slot(&totals->of_stacks, places[i]));
		} else {
			places[i] = numbering_of(&totals->numbers, more[i].key);
			__builtin_prefetch(array_slot(&totals->others, places[i]));
		}
	}
	for (size_t i = 0; i < count; i++) {
		struct kept_total *total = total_kind(&more[i]) == TOTAL_OF_STACK
						   ? &totals->of_stacks.items[places[i]]
						   : &totals->others.items[places[i]];

		total->key = more[i].key;
		total_add(total, &more[i]);
	}
}

void totals_add(struct totals *totals, const struct kept_total *more, size_t count)
{
	for (size_t done = 0; done < count; done += TOTALS_AT_ONCE)
		add_some(totals, more + done, MIN(count - done, TOTALS_AT_ONCE));
}

void totals_add_all(struct totals *totals, const struct totals *more)
{
	totals_add(totals, more->of_stacks.items, more->of_stacks.count);
	totals_add(totals, more->others.items, more->others.count);
}

void totals_free(struct totals *totals)
{
	array_free(&totals->of_stacks);
	array_free(&totals->others);
	numbering_free(&totals->numbers);
}
