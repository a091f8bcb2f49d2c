/* The thread that moves records from the kernel's rings into a queue, in order of time. */
#pragma once

#include "base/error.h"
#include "collect/perf/queue.h"
#include "collect/perf/ring.h"

struct perf_drain;

/* How much of a sample is worth keeping. */
typedef size_t perf_sample_bytes_fn(void *context, const struct perf_ring *ring, uint64_t position);

/* Records dropped since the start. */
struct perf_losses {
	uint64_t in_kernel;
	uint64_t in_queue;
};

/* The thread sleeps until a ring is filling up or it is asked to flush. */
int perf_drain_start(struct perf_drain **out, struct perf_queue *queue,
		     perf_sample_bytes_fn *sample_bytes, void *context, struct error *err);

/*
 * Maps the event's ring and drains it until the event's thread exits. Returns a number above 0 for
 * the ring. fd stays the caller's, who may close it: the mapping keeps the event alive.
 */
int perf_drain_add(struct perf_drain *drain, int fd, size_t ring_bytes, struct error *err);

/* Each empties what it unmaps. The ring may have gone already. */
void perf_drain_remove(struct perf_drain *drain, int number);
void perf_drain_clear(struct perf_drain *drain);

/* Has the rings emptied and the queue published, without waiting for that. */
void perf_drain_flush(struct perf_drain *drain);

struct perf_losses perf_drain_losses(const struct perf_drain *drain);

/* Empties the rings once more and ends the queue. */
void perf_drain_stop(struct perf_drain *drain);

/* Stops too, if need be. Accepts NULL. */
void perf_drain_free(struct perf_drain *drain);
