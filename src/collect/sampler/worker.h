/* The thread that turns the kernel's records into the recording's. It alone uses the symbols. */
#pragma once

#include "collect/perf/watch.h"
#include "collect/source.h"

struct worker;

/* Samples since the start, and those among them that a shallow copy would barely have held. */
struct stack_depths {
	uint64_t samples;
	uint64_t deep_samples;
};

/* Without a watch it records waits only. */
int worker_start(struct worker **out, struct collection *collection, struct perf_queue *queue,
		 const struct perf_watch *watch, struct error *err);

/* Leaves the tick's work for the next time that the queue is published. */
void worker_tick(struct worker *worker, bool records_missed);

struct stack_depths worker_depths(const struct worker *worker);

/* Waits until the queue has ended and been read, and frees. Accepts NULL. */
void worker_finish(struct worker *worker);
