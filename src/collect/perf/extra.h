/* A group of further events, which write into the rings that a watch already has. */
#pragma once

#include <sched.h>

#include "collect/perf/watch.h"

#define PERF_EXTRA_MAX_EVENTS 4

struct perf_extra {
	struct perf_event_attr attrs[PERF_EXTRA_MAX_EVENTS]; /* the first leads */
	size_t count;
	cpu_set_t cpus; /* that can count them; empty for all */

	ARRAY(int) fds; /* count for each place */
};

/*
 * Opens it, disabled, on the threads that there are now; their offspring inherit it. With at_exec
 * it enables itself when a launched program starts. Leaves nothing open after an error.
 */
int perf_extra_open(struct perf_extra *extra, struct perf_watch *watch, bool at_exec,
		    struct error *err);

void perf_extra_enable(const struct perf_extra *extra, bool enabled);

/* It can be opened again. */
void perf_extra_close(struct perf_extra *extra);
