/* What to sample with, how often and how deep, given what this machine allows. */
#pragma once

#include "collect/perf/watch.h"
#include "collect/source.h"

/* The most that the kernel will copy, and what is enough for most polling loops. */
#define DEEP_STACK_BYTES 65528
#define SHALLOW_STACK_BYTES (16 * 1024)

struct setting {
	unsigned hz;
	unsigned stack_bytes;
};

struct plan {
	bool cycles;   /* or else cpu-clock */
	bool pinned;   /* it keeps its counter while the counted groups take turns on the rest */
	bool counters; /* they raise samples, if only on some CPUs */
	bool kernel;
	uint64_t sample_cost_ns;
	uint64_t leaf_cost_ns; /* of a sample with no stack; measured only with counters */
	unsigned first_hz;
	unsigned polling_hz; /* once the target turns out to poll */
	struct setting gears[PERF_MAX_GEARS];
	size_t gear_count;
};

/* Tries things out on our own thread, and records what cannot be had. Fails if nothing can.
 * The plan is zeroed, or is an earlier one, whose knowledge of the counters is kept. */
int plan_make(struct plan *plan, struct collection *collection, bool try_cycles, struct error *err);

struct perf_watch_options plan_watch_options(const struct plan *plan);

void plan_ask_for_stacks(const struct plan *plan, struct perf_event_attr *attr,
			 unsigned stack_bytes);

static inline bool plan_may_poll(const struct collection *collection)
{
	return collection->found_dataplane || !target_is_program(collection->target);
}

/* How many samples with no stack can be afforded beside the main event at this rate. */
unsigned plan_leaves_per_s(const struct plan *plan, unsigned hz, bool may_poll);

/* The highest rate at which samples of this cost leave a polling thread nearly all its time. */
unsigned plan_fit_hz(uint64_t sample_cost_ns);
