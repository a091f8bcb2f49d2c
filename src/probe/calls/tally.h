/*
 * One thread's counts of one function's calls, and the rule that picks out the slow ones.
 * Needs no libc. Times are in the ticks of whatever clock the caller reads.
 *
 * A call is slow if it takes more than twice the usual time plus a margin. "Usual" is a running
 * estimate of the time that 15 calls in 16 stay under: each call above it raises it by a 16th, and
 * each call below lowers it by a 256th. So a rare outlier barely moves it, a second mode that is
 * common becomes usual, and it follows drift with no help from the collector. It starts low, so
 * that nothing is missed among the first calls; the collector later weeds out those of them that
 * prove ordinary.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/histogram.h"

#define CALL_TALLY_GAPS 40
#define CALL_NO_GAP CALL_TALLY_GAPS /* the group of a thread's first call */
#define CALL_COUNTERS 6

#define CALL_USUAL_FRACTION_BITS 8
#define CALL_USUAL_RISE_BITS 4
#define CALL_USUAL_FALL_BITS 8
#define CALL_TIMES_USUAL 2

/* Where a thread's threshold starts. With usual_ticks 0 it stays at the margin for good. */
struct call_rule {
	uint64_t usual_ticks;
	uint64_t margin_ticks;
};

struct call_gap_group {
	uint32_t calls;
	uint32_t slow_calls;
	uint64_t ticks; /* of all of them */
};

/* These only grow, and wrap. */
struct call_counts {
	uint64_t dropped; /* slow, but the ring had no room */
	uint64_t counted_calls;
	uint64_t counters[CALL_COUNTERS];
	uint64_t slow_ticks[CALL_TALLY_GAPS + 1];
	struct call_gap_group gaps[CALL_TALLY_GAPS + 1];
	uint32_t durations[HISTOGRAM_BUCKETS];
};

struct call_tally {
	uint64_t key; /* see board.h; 0 while it is free */
	uint64_t begun;
	uint64_t last_start;
	uint64_t last_end;
	uint64_t usual; /* in ticks, with a fraction */
	uint64_t margin_ticks;
	uint64_t max_ticks; /* since the collector last took it */
	struct call_counts counts;
} __attribute__((aligned(64)));

/* A call in progress. It belongs in the caller's frame, so that calls can nest. */
struct call_timing {
	uint64_t index;
	uint64_t previous_end; /* 0 for a first call */
	uint64_t start;
};

/* One instruction, so that a signal handler that counts too cannot come between its parts. */
#ifdef __x86_64__
#define call_add(place, amount) \
	__asm__("add %1, %0" : "+m"(place) : "r"((__typeof__(place))(amount)))
#else
#define call_add(place, amount) ((place) += (amount))
#endif

static inline uint64_t call_take_index(struct call_tally *tally)
{
#ifdef __x86_64__
	uint64_t index = 1;

	__asm__("xadd %1, %0" : "+m"(tally->begun), "+r"(index));
	return index;
#else
	return tally->begun++;
#endif
}

static inline uint64_t call_threshold(uint64_t usual, uint64_t margin_ticks)
{
	return (CALL_TIMES_USUAL * usual >> CALL_USUAL_FRACTION_BITS) + margin_ticks;
}

static inline unsigned call_gap_group(const struct call_timing *call)
{
	unsigned group = 63 - __builtin_clzll((call->start - call->previous_end) | 1);

	if (__builtin_expect(group < CALL_TALLY_GAPS && call->previous_end, 1))
		return group;
	return call->previous_end && call->previous_end < call->start ? CALL_TALLY_GAPS - 1
								      : CALL_NO_GAP;
}

/* Follow this with call_start(), once the clock has been read. */
static inline void call_prepare(struct call_tally *tally, struct call_timing *call)
{
	call->index = call_take_index(tally);
	call->previous_end = tally->last_end;
}

static inline void call_start(struct call_tally *tally, struct call_timing *call, uint64_t now)
{
	call->start = now;
	tally->last_start = now;
}

/* Counts the call, and returns whether it was slow: if so, follow with call_board_reserve(). */
static inline bool call_end(struct call_tally *tally, const struct call_timing *call, uint64_t now)
{
	uint64_t ticks = now > call->start ? now - call->start : 0;
	uint64_t usual = tally->usual;
	unsigned group = call_gap_group(call);

	call_add(tally->counts.durations[histogram_bucket(ticks)], 1);
	call_add(tally->counts.gaps[group].calls, 1);
	call_add(tally->counts.gaps[group].ticks, ticks);
	tally->last_end = now;
	if (__builtin_expect(ticks > tally->max_ticks, 0))
		tally->max_ticks = ticks;
	if (__builtin_expect(ticks <= usual >> CALL_USUAL_FRACTION_BITS, 1)) {
		tally->usual = usual - (usual >> CALL_USUAL_FALL_BITS);
		return false;
	}
	tally->usual = usual + (usual >> CALL_USUAL_RISE_BITS);
	if (ticks <= call_threshold(usual, tally->margin_ticks))
		return false;
	call_add(tally->counts.gaps[group].slow_calls, 1);
	call_add(tally->counts.slow_ticks[group], ticks);
	return true;
}
