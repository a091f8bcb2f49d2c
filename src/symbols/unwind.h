/* From a thread's registers and a copy of its stack to the calls that led there. */
#pragma once

#include "symbols/registers.h"
#include "symbols/space.h"

/* The memory from the stack pointer upwards. */
struct stack_copy {
	uint64_t address;
	const void *bytes;
	size_t size;
};

enum unwind_end {
	UNWIND_COMPLETE,     /* at the entry point of the program or thread */
	UNWIND_OUT_OF_STACK, /* a larger copy might have gone further */
	UNWIND_TOO_DEEP,     /* no room for more addresses */
	UNWIND_FAILED,	     /* no rule, an unknown register or a return to nowhere */
};

struct unwind_result {
	enum unwind_end end;
	size_t count;
	/* How much of the stack was read. When out of stack, how much the next step needed. */
	size_t used_bytes;
};

/*
 * The stack pointer and the program counter must be known. Stores at least one address, innermost
 * first. A caller's address lies within its call instruction, ready for space_describe().
 */
struct unwind_result unwind(struct space *space, const struct registers *registers,
			    const struct stack_copy *stack, uint64_t *addresses, size_t capacity);
