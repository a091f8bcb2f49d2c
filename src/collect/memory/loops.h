/* The loops that move memory, in each set of instructions that this CPU has. */
#pragma once

#include <stddef.h>

#include "recording/memory_records.h"

#define LOOP_STREAMS 4
#define LOOP_CHOICES 4

struct loop {
	/* Goes through so many bytes, a multiple of 4096, of each stream that it uses. */
	void (*run)(char *a, char *b, char *c, char *d, size_t bytes);
	unsigned streams;
	const char *instructions;
};

/* Those worth trying here, since which is fastest varies even with the threads. Returns how many.
 */
size_t loops_for(enum traffic traffic, struct loop loops[LOOP_CHOICES]);
