/* Work that is measured in CPU time, so that planted shares hold on a busy machine. */
#pragma once

#include <time.h>

/* A function that keeps its name, its body and its place in its caller's stack. */
#if __has_attribute(noipa)
#define PLANTED __attribute__((noipa))
#else
#define PLANTED __attribute__((noinline))
#endif
#define NO_TAIL_CALL() __asm__ volatile("" ::: "memory")

static inline double cpu_ms(void)
{
	struct timespec now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return now.tv_sec * 1e3 + now.tv_nsec / 1e6;
}

static inline __attribute__((always_inline)) void burn(double ms)
{
	for (double end = cpu_ms() + ms; cpu_ms() < end;) {
		for (volatile int i = 0; i < 100000; i++)
			continue;
	}
}
