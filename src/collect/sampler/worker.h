/* The thread that turns the kernel's records into the recording's. It alone uses the symbols. */
#pragma once

#include "collect/sampler/lookout.h"
#include "collect/sampler/sides.h"
#include "collect/sampler/tops.h"

struct worker;

/* Samples since the start, and those among them that a shallow copy would barely have held. */
struct stack_depths {
	uint64_t samples;
	uint64_t deep_samples;
};

/* Either the sides' watch or the lookout may be NULL. Both are read when the queue is published. */
int worker_start(struct worker **out, struct sides *sides, struct perf_queue *queue,
		 struct lookout *lookout, struct tops *tops, struct error *err);

/* Says that news of mappings may have been missed. */
void worker_doubt(struct worker *worker);

struct stack_depths worker_depths(const struct worker *worker);

/* Waits until the queue has ended and been read, and frees. Accepts NULL. */
void worker_finish(struct worker *worker);
