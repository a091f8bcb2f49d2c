/* Drives all the sources on one tick. The caller owns the clock: it sleeps, and calls again. */
#pragma once

#include "base/clock.h"
#include "collect/source.h"

#define TICK_NS (100 * NS_PER_MS)
/* Samples and the kernel's events reach the recording this much after they happen. */
#define COLLECTOR_LAG_NS (5 * TICK_NS / 2)

struct collector;

int collector_open(struct collector **out, struct target *target, struct writer *writer,
		   const struct collect_options *options, struct error *err);

/* Takes the baselines, anew if need be, and returns the time at which the run starts. */
uint64_t collector_start(struct collector *collector);

/*
 * Lets the held command run, by way of any source that wants to see it first. If one works on it,
 * the run starts over once that is done, and *start_ns becomes that time.
 */
int collector_release(struct collector *collector, struct launch *launch, uint64_t *start_ns,
		      struct error *err);

/* Does whatever is due, and returns when the next thing will be. */
uint64_t collector_advance(struct collector *collector, uint64_t now_ns);

/* The span that the latest tick read. Before the first, it is empty and at the start. */
void collector_last_tick(const struct collector *collector, uint64_t *from_ns, uint64_t *to_ns);

/* Stops measuring and takes the last tick. Returns its time. */
uint64_t collector_stop(struct collector *collector);

/* Accepts NULL. */
void collector_close(struct collector *collector);
