/* Spins for argv[1] milliseconds of CPU time in main > outer > middle > inner. */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#define ROUNDS 1000000

static volatile unsigned long sink;

static __attribute__((noinline)) void inner(void)
{
	for (int round = 0; round < ROUNDS; round++)
		sink++;
}

/* The work after each call keeps it from becoming a jump. */
static __attribute__((noinline)) void middle(void)
{
	inner();
	sink++;
}

static __attribute__((noinline)) void outer(void)
{
	middle();
	sink++;
}

int main(int argc, char **argv)
{
	if (argc != 2)
		return 2;

	clock_t end = strtol(argv[1], NULL, 10) * (CLOCKS_PER_SEC / 1000);

	puts("ready");
	fflush(stdout);
	while (clock() < end)
		outer();
	return 0;
}
