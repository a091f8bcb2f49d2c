#include "collect/dpdk/events.h"

#include <errno.h>

#define WHAT "DPDK event ports"
#define SEARCHES_PER_AGE 2

static void search(struct events *events, struct collection *collection,
		   const struct memory *memory, const char *version)
{
	const struct event_layout *layout = event_layout_for(version);
	struct maps maps = { 0 };
	struct error why;

	if (!layout) {
		error_set(&why, ENOTSUP, "they are counted in DPDK 21.11 to 26.07, and this is %s",
			  *version ? version : "of unknown version");
		if (!*version)
			error_remedy(&why,
				     "start it without --no-telemetry, which tells the version");
	} else if (maps_read(&maps, memory->pid, &why) == 0) {
		event_table_find(&events->table, layout, memory, &maps, &why);
	}
	source_unavailable(collection, WHAT, memory->pid, events->table.layout ? NULL : &why);
	maps_free(&maps);
}

void events_tick(struct events *events, struct collection *collection,
		 const struct dpdk_probe *probe, const char *version)
{
	uint64_t now_ns = clock_now_ns();
	struct error why;

	if (!events->table.layout && now_ns >= events->due_ns) {
		events->first_ns = events->first_ns ?: now_ns;
		events->due_ns = now_ns + (now_ns - events->first_ns) / SEARCHES_PER_AGE;
		search(events, collection, probe->memory, version);
	}
	if (!events->table.layout || event_probe_tend(probe, &events->table))
		return;
	error_set(&why, EBUSY,
		  "a device's dequeue function has changed, and could not safely be wrapped again");
	error_remedy(&why, "restart the program to have them counted");
	source_unavailable(collection, WHAT, probe->memory->pid, &why);
}
