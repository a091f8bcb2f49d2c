/* The place in the program's own code from which hooks call their functions. */
#pragma once

#include "probe/memory.h"
#include "symbols/loaded.h"

#define HOST_BYTES 6

/*
 * Finds the host, and writes it if no whystall has yet. The address is 0 if there is none and the
 * program has no exceptions that would need one.
 */
int host_prepare(uint64_t *address, const struct memory *memory, struct search *search,
		 struct error *err);
