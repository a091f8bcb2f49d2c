/* Counters that are on the PMU together, and are read together as what accrued since last time. */
#pragma once

#include <linux/perf_event.h>
#include <stdint.h>
#include <sys/types.h>

#include "base/error.h"

#define GROUP_MAX_EVENTS 16

struct group_reading {
	uint64_t enabled_ns;
	uint64_t running_ns;
	uint64_t values[GROUP_MAX_EVENTS]; /* raw: multiplexing is not made up for */
};

struct counter_group {
	size_t count;
	int fds[GROUP_MAX_EVENTS];
	struct group_reading last;
};

/*
 * Opens attrs as they are, but for their size, read format and being disabled, and starts them
 * unless the first has enable_on_exec. The first leads. Leaves nothing open after an error.
 */
int counter_group_open(struct counter_group *group, const struct perf_event_attr *attrs,
		       size_t count, pid_t tid, int cpu, struct error *err);

/* While it is paused, neither of its times runs. */
void counter_group_pause(const struct counter_group *group);
void counter_group_resume(const struct counter_group *group);

/* Returns 0 or a negative errno. */
int counter_group_read(struct counter_group *group, struct group_reading *accrued);

/* Accepts a zeroed group. */
void counter_group_close(struct counter_group *group);
