/* All that one hook adds to the target, as it lies there. */
#pragma once

#include "probe/patch/hook.h"
#include "probe/patch/plan.h"
#include "probe/patch/relocate.h"

#define PATCH_MAX_BYTES 15

/* A change to code. It is one instruction, so no thread can be inside it when it is undone. */
struct patch {
	uint64_t address;
	uint8_t original[PATCH_MAX_BYTES];
	uint8_t replacement[PATCH_MAX_BYTES];
	uint16_t length;
};

/* Once written, only the site's number changes: a thread may be in here at any later time. */
struct slot {
	uint8_t thunk[EMITTED_MAX_BYTES]; /* where the patch leads */
	uint8_t onward[48];		  /* what the hook calls: the moved instructions */
	struct hook_site site;
	uint64_t bypass;    /* the address of the stub's flags */
	struct patch patch; /* for whoever has to undo it */
};

/* The target's addresses that every slot refers to. */
struct slot_context {
	uint64_t hook_entry;
	uint64_t host;
	uint64_t bypass;
};

/*
 * Builds the slot for this address, and says where in it each moved instruction went. Returns
 * false if something is out of reach from there.
 */
bool slot_build(struct slot *slot, uint64_t address, const struct plan *plan,
		const struct slot_context *context, uint64_t moved_to[PLAN_MAX_MOVED]);
