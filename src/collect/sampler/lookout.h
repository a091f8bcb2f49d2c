/* Looks for a program's sleeping threads, and queues what it sees for the worker to unwind. */
#pragma once

#include "collect/perf/queue.h"
#include "collect/sampler/sleeper.h"
#include "collect/source.h"

#define SIGHTING_STACK_BYTES (58 * 1024)

/* A thread seen asleep. If it has not run since its last sighting, this ends before `registers`. */
struct sighting {
	struct perf_event_header header;
	pid_t pid;
	pid_t tid;
	uint64_t time_ns;
	uint64_t span_ns; /* since the look before */
	uint64_t switches;
	struct registers registers;
	char kernel_calls[SLEEPER_KERNEL_CALLS_BYTES];
	char stack[]; /* up to the record's end */
};

struct lookout;

struct lookout *lookout_new(struct collection *collection);

/* Accepts NULL. */
void lookout_free(struct lookout *lookout);

/* Looks at the next threads, as many as a few milliseconds allow. */
void lookout_tick(struct lookout *lookout);

/* Takes a last look at every thread, to account for the time since the one before. */
void lookout_conclude(struct lookout *lookout);

/* These two are for the reading thread. A sighting is valid until the next is asked for. */
const struct sighting *lookout_next(struct lookout *lookout);

/* Has every thread's stack read afresh, even if it has not run. */
void lookout_forget(struct lookout *lookout);
