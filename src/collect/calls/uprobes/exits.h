/*
 * Where to catch the end of a function's calls.
 *
 * The kernel's return probe swaps the return address for its own, which ends a program that throws
 * an exception through the call or switches stacks during it. Probes on the return instructions
 * change nothing, so they are used wherever all of those can be found.
 */
#pragma once

#include "symbols/loaded.h"

#define EXITS_MAX 16

struct exits {
	uint64_t offsets[EXITS_MAX]; /* of the return instructions, within the file */
	size_t count;		     /* 0 for a return probe */
};

/* Fails with -ENOTSUP, and the reason, if neither way is safe. */
int exits_find(struct exits *exits, struct search *search, const struct found_function *function,
	       struct error *err);

enum arm64_flow {
	ARM64_GOES_ON, /* calls included */
	ARM64_RETURNS,
	ARM64_BRANCHES, /* or may, by *distance bytes */
	ARM64_JUMPS_INDIRECTLY,
};

enum arm64_flow arm64_flow(uint32_t instruction, int64_t *distance);
