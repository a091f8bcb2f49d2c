/* Prints the nanoseconds that a round of a loop takes, bare and then with a region around it. */
#include <stdio.h>
#include <time.h>
#include <whystall.h>

#define ROUNDS 2000000

static volatile long sink;

static __attribute__((noinline, aligned(64))) void bare(void)
{
	for (long i = 0; i < ROUNDS; i++)
		sink = i;
}

static __attribute__((noinline, aligned(64))) void marked(void)
{
	for (long i = 0; i < ROUNDS; i++) {
		WHYSTALL_BEGIN(round);
		sink = i;
		WHYSTALL_END(round);
	}
}

static double time_ns(void (*loop)(void))
{
	struct timespec start, end;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &start);
	loop();
	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &end);
	return ((end.tv_sec - start.tv_sec) * 1e9 + (end.tv_nsec - start.tv_nsec)) / ROUNDS;
}

int main(void)
{
	printf("%f\n", time_ns(bare));
	printf("%f\n", time_ns(marked));
	return 0;
}
