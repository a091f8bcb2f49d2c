/* What one sample takes from the thread that it interrupts, on this machine. */
#pragma once

#include <linux/perf_event.h>
#include <stdint.h>

#include "base/error.h"

/* How often the event should fire while it is measured, and how much stack it is made to copy. */
#define COST_PERIOD_NS 200000
#define COST_STACK_BYTES (16 * 1024)

/*
 * Samples the calling thread for a few milliseconds. Gives -ENODATA if the event opens but never
 * fires. The cost is 0 if it was too small or too noisy to see.
 */
int cost_measure(const struct perf_event_attr *event, uint64_t *cost_ns, struct error *err);
