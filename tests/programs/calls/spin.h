/* Taking a known time without making a call, so that a function's callees are its own. */
#pragma once

#include <stdint.h>
#include <time.h>

#define TIMED __attribute__((noipa))
#define CALIBRATION_NS 2000000

static uint64_t ticks_per_us;

static inline uint64_t now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC_RAW, &now);
	return now.tv_sec * UINT64_C(1000000000) + now.tv_nsec;
}

/* Tries again if it was held up between two readings. */
static inline void read_both(uint64_t *ticks, uint64_t *ns)
{
	do {
		*ticks = __builtin_ia32_rdtsc();
		*ns = now_ns();
	} while (__builtin_ia32_rdtsc() - *ticks > 10000);
}

static inline void spin_calibrate(void)
{
	uint64_t first_ticks, first_ns, ticks, ns;

	read_both(&first_ticks, &first_ns);
	nanosleep(&(struct timespec){ .tv_nsec = CALIBRATION_NS }, NULL);
	read_both(&ticks, &ns);
	ticks_per_us = (ticks - first_ticks) * 1000 / (ns - first_ns);
}

static inline __attribute__((always_inline)) void spin(uint64_t ns)
{
	if (!ns)
		return;

	uint64_t end = __builtin_ia32_rdtsc() + ns * ticks_per_us / 1000;

	while (__builtin_ia32_rdtsc() < end)
		;
}
