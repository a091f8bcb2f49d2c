/* Getting stopped threads out of instructions that are about to be overwritten. */
#pragma once

#include "base/array.h"
#include "probe/pause.h"

/* The start of such an instruction, other than a patch's first. */
struct detour {
	uint64_t from;
	uint64_t to;	   /* its moved copy, or 0 if a thread cannot go on from there */
	bool *is_occupied; /* set if a thread has to stay */
};

typedef ARRAY(struct detour) detour_list;

/* Moves threads, and the places that their signal handlers will return to. Sorts the list. */
void evacuate(const struct pause *pause, detour_list *detours);
