/* Has a process's event ports counted, once it has an event device. */
#pragma once

#include "collect/source.h"
#include "probe/dpdk/event_probe.h"

/* Zeroed at first. */
struct events {
	struct event_table table;
	uint64_t first_ns, due_ns; /* of the searches for it */
};

/* version is DPDK's, or empty while that is not known. */
void events_tick(struct events *events, struct collection *collection,
		 const struct dpdk_probe *probe, const char *version);
