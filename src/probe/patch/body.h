/* A function's instructions, with those of the parts that it jumps into, such as its cold one. */
#pragma once

#include "probe/patch/instruction.h"
#include "symbols/loaded.h"

typedef ARRAY(struct instruction) instruction_list;

/* A zeroed body is empty. */
struct body {
	struct loaded *module;
	struct bound own;
	instruction_list code; /* its own first */
	size_t own_count;
	bool is_whole; /* every byte could be decoded */
	bool uses_red_zone;
	ARRAY(struct bound) parts;
	ARRAY(uint64_t) targets; /* where its jumps and jump tables lead, sorted */
};

/* Appends the instructions in the range. Returns false if it could not get to the end. */
bool decode_range(instruction_list *list, struct loaded *module, struct bound range);

/* Replaces the contents. Returns false unless a function of known extent starts at the address. */
bool body_read(struct body *body, struct loaded *module, uint64_t address);
void body_free(struct body *body);

bool body_holds(const struct body *body, uint64_t address);

/* Whether one of its jumps leads to an address from start up to end. */
bool body_jumps_into(const struct body *body, uint64_t start, uint64_t end);

/* Whether this jump leaves for another function, which then returns in this one's place. */
bool body_is_tail_call(const struct body *body, const struct instruction *jump);

/* How much of the stack is the function's, its return address included, or 0 if that varies. */
uint32_t frame_bytes_at(const struct loaded *module, uint64_t address);

/* Finds padding that can never run, starting at this instruction of the list. Empty if none. */
struct bound dead_padding_at(const instruction_list *list, const struct instruction *first);
