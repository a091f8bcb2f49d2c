/* Frames and call stacks as records hold them: resolved, shared and immutable. */
#pragma once

#include <stdint.h>

#include "base/alloc.h"
#include "base/table.h"

enum frame_flag {
	FRAME_KERNEL = 1 << 0,	 /* the kernel, its modules and BPF programs */
	FRAME_INLINED = 1 << 1,	 /* inlined into the frame that calls it */
	FRAME_NAMELESS = 1 << 2, /* no symbol: the function is called module+offset */
};

/* The outermost frame of a stack that does not reach its entry point. */
#define FRAME_TRUNCATED "[truncated]"

/* Strings are never NULL; unknown ones are empty. */
struct frame {
	const char *function;
	const char *module;   /* its path as the target saw it, or a name such as [kernel] */
	const char *build_id; /* in hexadecimal */
	const char *file;
	uint64_t offset; /* of the instruction, within the module's file */
	uint64_t line;
	uint64_t flags;
	uint64_t bias; /* added to the offset, it gives the address that debug files use */
	uint64_t id;   /* see struct stack */
};

/* The innermost frame and the stack that called it, which is NULL at the outermost. */
struct stack {
	const struct stack *caller;
	const struct frame *frame;
	/* Set by whoever owns it: a hash of the content in a pool, an index from 0 in a reader. */
	uint64_t id;
};

/*
 * Where a source builds its stacks. A zeroed pool is empty. One thread at a time may use it.
 * The writer keeps no pointers into a pool, so its owner can empty it to bound its memory.
 */
struct stack_pool {
	struct table frames;
	struct table stacks;
	struct table strings;
};

/* Copies the frame and its strings, which may be NULL here. Dear: remember the result. */
const struct frame *stack_pool_frame(struct stack_pool *pool, const struct frame *frame);

const struct stack *stack_pool_call(struct stack_pool *pool, const struct stack *caller,
				    const struct frame *frame);

/* Frees the stacks and keeps the frames. */
void stack_pool_forget_stacks(struct stack_pool *pool);
void stack_pool_free(struct stack_pool *pool);
