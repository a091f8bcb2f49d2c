/*
 * perf empties each CPU's buffer in turn, so a sample can be written before the mapping that it
 * falls in. Records wait here until nothing earlier can still come: whatever is older than the
 * newest record of one round has been written by the end of the next.
 */
#pragma once

#include "import/perf_data/sample.h"

struct perf_waiting {
	uint64_t time_ns, number;
	struct perf_record record;
	struct perf_sample sample; /* if it is one */
	char body[];
};

/* Zero it, and set the first two. */
struct perf_order {
	void (*deliver)(void *context, const struct perf_waiting *waiting);
	void *context;

	ARRAY(struct perf_waiting *) waiting;
	uint64_t bytes, count, newest_ns, settled_ns;
};

/* Takes a record of the kernel's. Returns false if it is damaged. */
bool perf_order_add(struct perf_order *order, const struct perf_file *file,
		    struct perf_record record);
void perf_order_end_round(struct perf_order *order);

/* Delivers the rest, and frees. */
void perf_order_finish(struct perf_order *order);
