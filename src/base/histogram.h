/*
 * Buckets for durations: 32 to each power of two, so a value is known to within 3%. Recordings
 * hold counts by these buckets. Finding one needs no libc, so stubs in the target do it too.
 */
#pragma once

#include <stddef.h>
#include <stdint.h>

#define HISTOGRAM_STEP_BITS 5
#define HISTOGRAM_STEPS (1 << HISTOGRAM_STEP_BITS)
#define HISTOGRAM_BUCKETS (36 * HISTOGRAM_STEPS) /* up to 2^40; the last takes the rest */

static inline unsigned histogram_bucket(uint64_t value)
{
	unsigned shift = 63 - __builtin_clzll(value | HISTOGRAM_STEPS) - HISTOGRAM_STEP_BITS;
	unsigned bucket = shift * HISTOGRAM_STEPS + (unsigned)(value >> shift);

	return bucket < HISTOGRAM_BUCKETS ? bucket : HISTOGRAM_BUCKETS - 1;
}

/* The least value in a bucket. */
static inline uint64_t histogram_floor(unsigned bucket)
{
	unsigned shift = bucket < HISTOGRAM_STEPS ? 0 : bucket / HISTOGRAM_STEPS - 1;

	return (uint64_t)(bucket - shift * HISTOGRAM_STEPS) << shift;
}

static inline double histogram_middle(unsigned bucket)
{
	return (double)(histogram_floor(bucket) + histogram_floor(bucket + 1) - 1) / 2;
}

/* The middle of the bucket that holds this share (0 to 1) of the counts; NAN if there are none. */
double histogram_quantile(const uint64_t *counts, size_t buckets, double share);
