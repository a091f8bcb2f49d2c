/* What a burst of packets costs, fitted to the polls that were timed. Needs no recording. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* One queue's polls. Each array is indexed by the packets that a poll returned. */
struct batch_times {
	const uint64_t *polls;
	const uint64_t *timed_polls;
	const uint64_t *timed_ns;
	size_t sizes;
};

/* A burst of n packets takes burst_ns + n * packet_ns. */
struct cost_line {
	double burst_ns;
	double packet_ns;
};

enum cost_case {
	COST_LOW, /* for a full burst */
	COST_BEST,
	COST_HIGH,
	COST_CASES
};

struct cost {
	bool fitted; /* if not, only empty_ns is known */
	double empty_ns;
	double timing_ns;
	struct cost_line lines[COST_CASES];
	double log_corrections[COST_CASES]; /* of each line at full bursts, from timing some */
	double timed_bursts;

	/* From cost_note_pace(). */
	double pace_squares;
	double pace_weight;
	double paces;
};

/* The timed polls that returned packets, in some part of the run. */
struct timed_bursts {
	uint64_t bursts;
	uint64_t packets;
	uint64_t ns;
};

/* What timing added to each timed poll of a thread, which spent polled_ns on all these queues. */
double cost_of_timing_ns(const struct batch_times *queues, size_t count, double polled_ns);

struct cost cost_fit(const struct batch_times *times, double timing_ns);

/* How long these bursts took, over how long the best line says. Near 1 if they are few. */
double cost_pace(const struct cost *cost, struct timed_bursts timed);

/* Give it each interval of the run, to learn how far the machine's speed wandered. */
void cost_note_pace(struct cost *cost, struct timed_bursts timed);

/* The factor on a line for what the fit cannot see: under 1 for the low one, over 1 for the high.
 */
double cost_margin(const struct cost *cost, enum cost_case which);
