/* How fast some CPUs can move a buffer. */
#pragma once

#include "collect/memory/buffer.h"
#include "collect/memory/team.h"

/* Touches every page from these CPUs. */
int bandwidth_fill(const struct buffer *buffer, const cpu_list *cpus, struct error *err);

/*
 * Fills in the bandwidth and instructions for the result's traffic and threads, which run on the
 * first CPUs of the list. It takes about as long as it is given.
 */
int bandwidth_measure(struct memory_peak_record *result, const struct buffer *buffer,
		      const cpu_list *cpus, uint64_t budget_ns, struct error *err);
