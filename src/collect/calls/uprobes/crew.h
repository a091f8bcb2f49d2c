/* Keeps uprobes on the threads of one process, as they come and go and as far as there is room. */
#pragma once

#include "base/table.h"
#include "collect/calls/uprobes/closer.h"

/* Every probe at an address is visited at each hit there, and takes milliseconds to remove. */
#define CREW_MAX_EVENTS 256

struct crew {
	pid_t pid;
	struct call_board *board;
	struct closer *closer;
	bool keeps_arguments;
	ARRAY(struct uprobe_plan) plans; /* append to it, and update */

	/* What has kept counts from being exact. */
	uint64_t lost_records;
	uint64_t late_threads;
	bool was_too_deep;
	struct error failure; /* the latest reason why a thread went without; empty if none did */

	/* Private. */
	struct table members;
	size_t events;
	size_t ring_bytes;
	bool has_started;
};

/* Probes the threads that lack probes, running ones first. Returns how many threads there are. */
size_t crew_update(struct crew *crew);

/* Posts the calls made since the last time, and lets go of the threads that have ended. */
void crew_read(struct crew *crew);

static inline bool crew_is_empty(const struct crew *crew)
{
	return crew->events == 0;
}

/* Reads for the last time, and starts to remove the probes. It may be called again. */
void crew_dismiss(struct crew *crew);
