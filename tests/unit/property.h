/*
 * Tests of what must hold for any input. Each runs with the seeds from 1 on, and prints each one
 * first. WHYSTALL_SEED=17 runs that seed alone, and WHYSTALL_SEED=1-5000 all of those.
 */
#pragma once

#include <stdio.h>
#include <stdlib.h>

#include "unit.h"

#include "base/array.h"

static inline void property_run(void (*check)(void), unsigned seeds)
{
	char *chosen = getenv("WHYSTALL_SEED");
	unsigned long first = chosen ? strtoul(chosen, &chosen, 10) : 1;
	unsigned long last = !chosen ? seeds : *chosen ? strtoul(chosen + 1, NULL, 10) : first;

	assert_true(first <= last);
	for (unsigned long seed = first; seed <= last; seed++) {
		print_message("WHYSTALL_SEED=%lu\n", seed);
		srandom(seed);
		check();
	}
}

#define PROPERTY(name, seeds)                      \
	static void name##_holds(void);            \
	TEST(name)                                 \
	{                                          \
		property_run(name##_holds, seeds); \
	}                                          \
	static void name##_holds(void)

#define ANY_OF(list) ((list)[any_below(LENGTH(list))])

static inline uint64_t any_bits(void)
{
	uint64_t bits = 0;

	for (int part = 0; part < 3; part++)
		bits = bits << 31 ^ (uint64_t)random();
	return bits;
}

static inline uint64_t any_below(uint64_t limit)
{
	return any_bits() % limit;
}

/* As likely to have few bits as many, up to these. */
static inline uint64_t any_of_bits(unsigned most)
{
	unsigned shift = 64 - most + any_below(most);

	return any_bits() >> shift;
}

/* From 0 up to 1. */
static inline double any_share(void)
{
	return (double)random() / ((double)RAND_MAX + 1);
}
