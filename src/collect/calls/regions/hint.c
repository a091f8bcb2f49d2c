#include <errno.h>

#include "collect/calls/regions/regions.h"
#include "probe/regions/sites.h"

struct hint {
	struct collection *collection;
	int ticks;
};

/* Late enough for a launched program to have been loaded, behind a wrapper too. */
#define TICK_TO_LOOK_AT 2

static void mention(struct collection *collection, const struct region_sites *sites)
{
	char *names = region_sites_names(sites);
	struct error why;

	error_set(&why, ENOENT, "the program marks %s, but regions are timed only on request",
		  names);
	error_remedy(&why, "record with --call NAME, or --call '*' for all of them");
	source_unavailable(collection, "marked regions", 0, &why);
	free(names);
}

static void hint_tick(void *state, uint64_t now_ns __attribute__((unused)))
{
	struct hint *hint = state;
	struct region_sites sites = { 0 };
	struct memory memory;
	struct error ignored;

	if (++hint->ticks != TICK_TO_LOOK_AT ||
	    memory_open(&memory, hint->collection->target->pid, &ignored) < 0)
		return;
	region_sites_read(&sites, &memory);
	memory_close(&memory);
	if (sites.list.count)
		mention(hint->collection, &sites);
	region_sites_free(&sites);
}

static int hint_open(void **state, struct collection *collection,
		     struct error *err __attribute__((unused)))
{
	if (collection->options.calls.count || !target_is_program(collection->target))
		return 0;

	struct hint *hint = alloc_zeroed(1, sizeof(*hint));

	hint->collection = collection;
	*state = hint;
	return 0;
}

const struct source region_hint_source = { .open = hint_open, .tick = hint_tick, .close = free };
