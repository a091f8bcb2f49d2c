/*
 * How far a host's clock is ahead of ours. The host reads its clock between our asking and our
 * hearing, which bounds the offset whatever the delays each way. A burst of questions narrows the
 * bounds. Raw clocks drift apart steadily, so over a run the offset stays between what the first
 * burst and the latest allow. The estimate is the middle of that, and the error half its width.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct offset_bounds {
	int64_t least_ns, most_ns;
};

/* A zeroed one knows nothing. */
struct clock_offset {
	struct offset_bounds first, latest, burst;
	unsigned answers; /* in this burst */
	unsigned bursts;  /* that are complete */
};

/* Returns whether the burst wants another question. */
bool offset_take(struct clock_offset *offset, uint64_t asked_ns, uint64_t host_ns,
		 uint64_t heard_ns);

struct offset_estimate {
	int64_t ahead_ns;
	uint64_t error_ns;
};

struct offset_estimate offset_estimate(const struct clock_offset *offset);
