/* Puts perf stat's counts as counter records. */
#pragma once

#include "import/perf/stat_run.h"

struct stat_groups {
	struct import *import;
	struct table ids; /* by description */
	struct arena memory;
};

/* The counts of one place in one interval, in the file's order. */
struct stat_row {
	const struct stat_count *counts;
	size_t count;
	struct place place;
	uint64_t end_ns;
	uint64_t span_ns;
	char mode;    /* the run's own: see struct stat_event */
	bool of_cpus; /* as in struct stat_run */
};

void stat_groups_put(struct stat_groups *groups, const struct stat_row *row);
void stat_groups_free(struct stat_groups *groups);
