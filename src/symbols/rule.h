/* How to get from the registers at one instruction to those of its caller. */
#pragma once

#include <elfutils/libdw.h>
#include <stddef.h>

#include "symbols/registers.h"

/* The canonical frame address: the stack pointer just before the call. */
#define BASE_FRAME REGISTER_COUNT

/* A value, or where it is stored. It is base + offset unless there is an expression. */
struct place {
	const Dwarf_Op *expression;
	int32_t offset;
	uint8_t operations;
	uint8_t base; /* a register or BASE_FRAME */
	uint8_t target;
	bool in_memory;
};

enum rule_flag {
	RULE_OUTERMOST = 1 << 0,
	RULE_SIGNAL = 1 << 1,	/* the "caller" was interrupted, and made no call */
	RULE_GUESSED = 1 << 2,	/* no unwind data: it assumes a frame pointer */
	RULE_AT_ENTRY = 1 << 3, /* at the module's entry point */
};

/* Rules are compared as bytes, up to rule_size(), and so have no padding. */
struct rule {
	uint32_t flags;
	uint32_t count;
	struct place frame;
	struct place restores[REGISTER_COUNT]; /* the other registers keep their values */
};

static inline size_t rule_size(const struct rule *rule)
{
	return offsetof(struct rule, restores) + rule->count * sizeof(rule->restores[0]);
}

/* For a function that keeps a frame pointer, and for one that has not touched the stack. */
extern const struct rule rule_frame_pointer;
extern const struct rule rule_leaf;

/* Returns false if there is no usable entry for the address. Expressions live as long as cfi. */
bool rule_from_cfi(struct rule *rule, Dwarf_CFI *cfi, uint64_t address);

/* Makes the rule for the kernel's signal trampoline, if that is the function's name. */
bool rule_for_trampoline(struct rule *rule, const char *function);

/* Where the register was saved relative to the frame, or NULL if it was not. */
const struct place *rule_saved(const struct rule *rule, unsigned target);
