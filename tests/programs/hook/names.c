/* Functions that the compiler inlines, clones and splits, and calls of every kind. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "opaque.h"

#define CALLS 100

static volatile int sink;

static inline __attribute__((always_inline)) void only_inlined(int value)
{
	sink += value;
}

inline __attribute__((always_inline)) void also_inlined(int value)
{
	sink ^= value;
}
extern void also_inlined(int value);

/* Every caller passes the same factor. */
static __attribute__((noinline)) void cloned(int value, int factor)
{
	sink += value * factor;
}

OPAQUE void original(void)
{
	sink++;
}
void alias(void) __attribute__((alias("original")));

__attribute__((cold)) OPAQUE void rarely(void)
{
	sink--;
}

OPAQUE void pointed_to(int value)
{
	sink += value;
}

OPAQUE void last(void)
{
	sink++;
}

OPAQUE void dispatch(void (**table)(int), int value)
{
	if (value == 1) {
		rarely();
		sink = 0;
	}
	(*table)(12345);
	sink += getppid();
	last();
}

int main(int argc, char **argv)
{
	static void (*volatile outline)(int) = also_inlined;
	void (*table[])(int) = { pointed_to };

	for (int i = 0; i < CALLS; i++) {
		only_inlined(i);
		also_inlined(i);
		outline(i);
		cloned(i, 3);
		alias();
		dispatch(table, i);
		sink += strspn(argv[0] + i % 2, argv[argc - 1]) + (int)tan(i);
	}
	return argc > 1 ? (int)strtol(argv[1], NULL, 10) : 0;
}
