/* Prints the nanoseconds that a call of an empty function takes, in the median batch. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>
#include <time.h>

#include "opaque.h"

#define CALLS_PER_BATCH 20000

/* uftrace patches no function of under six bytes. */
OPAQUE void empty(void)
{
	__asm__ volatile(".nops 6");
}

static double now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

OPAQUE double time_batch(void)
{
	double start_ns = now_ns();

	for (int i = 0; i < CALLS_PER_BATCH; i++)
		empty();
	return (now_ns() - start_ns) / CALLS_PER_BATCH;
}

static int compare(const void *a, const void *b)
{
	return (*(const double *)a > *(const double *)b) -
	       (*(const double *)a < *(const double *)b);
}

/* The argument lowers the number of batches, for tools that make a call slow. */
int main(int argc, char **argv)
{
	double batches[201];
	size_t count = sizeof(batches) / sizeof(batches[0]);

	if (argc > 1)
		count = MIN(count, strtoul(argv[1], NULL, 10));
	for (size_t i = 0; i < count; i++)
		batches[i] = time_batch();
	qsort(batches, count, sizeof(batches[0]), compare);
	printf("%.2f\n", batches[count / 2]);
	return 0;
}
