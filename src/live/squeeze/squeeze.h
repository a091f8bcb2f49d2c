/* The controller of `whystall squeeze`: look, plan, and then order one trial after another. */
#pragma once

#include "base/clock.h"
#include "live/squeeze/gauge.h"
#include "live/squeeze/limits.h"
#include "recording/writer.h"

#define SQUEEZE_ROUND_NS (5 * NS_PER_MS)
#define SQUEEZE_BASELINE_NS (100 * NS_PER_MS)

struct squeeze_request {
	pid_t pid; /* or else a NIC */
	const char *nic;
	uint64_t budget_ns;
	enum experiment experiment; /* none lets the baseline choose */
};

struct lane_plan {
	struct squeeze_lane_record said;
	double spin_ns; /* in one trial, at the baseline's rate */
	bool backlogged;

	/* Private. */
	size_t lane;
	bool ordered;
	double lead_in_share; /* of a slice */
	uint64_t due_ns;
	uint64_t put_ns;
	uint64_t put_packets;
};

struct squeezer {
	struct squeeze_record said;
	ARRAY(struct lane_plan) plans;
	struct gauge gauge;

	/* Private. */
	struct drop_guard guard;
	bool started, in_trials;
	uint64_t displaced_packets;
	uint64_t earlier_upstream_drops; /* before the first trial */
};

/* Watches for a moment, adding no latency, and makes the plans. Close it even after an error. */
int squeezer_open(struct squeezer *squeezer, const struct squeeze_request *request,
		  struct error *err);

/* A recorder's companion, which carries out the plans of the squeezer that is its context. */
uint64_t squeezer_step(void *context, struct writer *writer);

void squeezer_close(struct squeezer *squeezer);

/* For each packet, in a trial of delay. */
static inline double squeeze_delay_ns(double pps)
{
	return DELAY_SHARE * NS_PER_S / pps;
}
