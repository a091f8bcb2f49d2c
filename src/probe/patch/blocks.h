/*
 * The blocks of slots that whystall has mapped near the target's code. They are never unmapped,
 * the shared area lists them, and each slot says how to undo its patch. So the target itself holds
 * all that a guardian or a later whystall needs.
 */
#pragma once

#include "probe/memory.h"
#include "probe/patch/slot.h"

struct block {
	uint64_t address;
	uint64_t used; /* slots */
};

struct blocks {
	const struct memory *memory;
	struct hook_shared *shared;
	ARRAY(struct block) list;
	struct table slots; /* the address of the latest slot for each patched address */
};

/* Finds what earlier whystalls mapped. */
void blocks_open(struct blocks *blocks, const struct memory *memory, struct hook_shared *shared);
void blocks_close(struct blocks *blocks);

/* The slot that was last used to patch this address, or 0. */
uint64_t blocks_find_slot(const struct blocks *blocks, uint64_t patched);

/* Finds the next free slot within reach of the code, and maps a block if it must. */
int blocks_next_slot(struct blocks *blocks, uint64_t code, uint64_t *address, struct error *err);

/* Writes the slot that blocks_next_slot() found. */
int blocks_add_slot(struct blocks *blocks, uint64_t address, const struct slot *slot,
		    struct error *err);

/* The rest allocate nothing, and read only the target. */
bool patch_is_applied(const struct memory *memory, const struct patch *patch);
bool blocks_have_applied(const struct blocks *blocks);

/* All threads must be stopped. */
int blocks_undo_all(const struct blocks *blocks, struct error *err);
