/* The frame that an unwinder has reached, and the evaluation of a rule's parts in it. */
#pragma once

#include <string.h>

#include "symbols/rule.h"
#include "symbols/unwind.h"

/* An address further up than this is not on this stack, however large the copy. */
#define MAX_STACK_BYTES (UINT64_C(8) << 20)

struct cursor {
	struct registers registers;
	uint64_t frame; /* its canonical address, once the rule has given it */
	const struct stack_copy *stack;
	size_t used_bytes; /* beyond the copy's size if a read ran off its end */
};

/* Reads a little-endian value of at most 8 bytes. */
static inline bool cursor_read(struct cursor *cursor, uint64_t address, size_t size,
			       uint64_t *value)
{
	uint64_t offset = address - cursor->stack->address;

	if (offset > MAX_STACK_BYTES)
		return false;
	if (offset + size > cursor->used_bytes)
		cursor->used_bytes = offset + size;
	if (offset + size > cursor->stack->size)
		return false;
	*value = 0;
	memcpy(value, (const char *)cursor->stack->bytes + offset, size);
	return true;
}

/* Fails on an unknown register, memory outside the copy, or an operation that CFI does not use. */
bool cursor_evaluate(struct cursor *cursor, const Dwarf_Op *operations, size_t count,
		     uint64_t *result);
