/*
 * What uprobes add to a call on this machine, found by probing a function of our own. It depends
 * on the instruction that the entry's probe displaces: the kernel emulates a few, and runs any
 * other in a single step, which takes a second trap.
 */
#pragma once

#include "collect/calls/uprobes/closer.h"

struct uprobe_cost {
	uint64_t added_ps; /* 0 if it could not be measured */
	uint64_t floor_ps; /* what an empty function reads */
};

/* A zeroed one has measured nothing yet. */
struct uprobe_costs {
	struct uprobe_cost by_kind[2][2];
};

/* For a function with these first four bytes. Each kind takes some milliseconds, once. */
struct uprobe_cost uprobe_cost(struct uprobe_costs *costs, uint32_t first_bytes,
			       const struct exits *exits, struct closer *closer);
