/*
 * From the ticks of a processor's counter to RECORDING_CLOCK. The two drift apart by a microsecond
 * a second against any rate that can be measured quickly, so pairs of readings are taken at every
 * tick, and a time is interpolated between the pairs on either side of it.
 */
#pragma once

#include <stddef.h>
#include <stdint.h>

#define TIMEBASE_POINTS 256

struct time_point {
	uint64_t ticks;
	uint64_t ns;
};

struct timebase {
	uint64_t ticks_per_s;

	/* Private. */
	uint64_t (*read_ticks)(void);
	struct time_point points[TIMEBASE_POINTS]; /* in order; the older, the sparser */
	size_t count;
};

/* Takes two milliseconds. For ticks that are RECORDING_CLOCK's own ns, pass clock_now_ns. */
void timebase_init(struct timebase *timebase, uint64_t (*read_ticks)(void));

/* Takes a pair of readings. Do so after getting the ticks to be converted. */
void timebase_advance(struct timebase *timebase);

/* Ticks from before the first pair or after the last get that pair's time. */
uint64_t timebase_ns(const struct timebase *timebase, uint64_t ticks);

uint64_t timebase_span_ns(const struct timebase *timebase, uint64_t ticks);
uint64_t timebase_span_ticks(const struct timebase *timebase, uint64_t ns);
