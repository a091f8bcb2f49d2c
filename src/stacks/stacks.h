/* From code addresses to the named stacks that records hold. */
#pragma once

#include "recording/stack.h"
#include "symbols/kernel.h"
#include "symbols/unwind.h"

#define MOST_UNWOUND_FRAMES 1024

/* A thread's calls in its own code, innermost first. */
struct user_calls {
	struct space *space;
	struct unwind_result unwound;
	uint64_t addresses[MOST_UNWOUND_FRAMES];
};

struct stacks {
	struct kernel *kernel;
	struct stack_pool pool;
	struct table code; /* struct code_key to the frames there */
	struct recent_call *recent;
	const struct frame *truncated;
	uint64_t emptied_ns;
	unsigned epoch; /* stacks and frames from an earlier epoch are gone */
};

void stacks_init(struct stacks *stacks, struct symbols *symbols);
void stacks_free(struct stacks *stacks);

/* Begins a new epoch if too much has piled up, or for too long. */
void stacks_trim(struct stacks *stacks);

/* Calls that do not reach the entry point get "[truncated]" as their outermost frame. */
const struct stack *stacks_user(struct stacks *stacks, const struct user_calls *calls);

/* One function and what is inlined into it, with no callers. */
const struct stack *stacks_user_leaf(struct stacks *stacks, struct space *space, uint64_t address);

/* Continues the stack, which may be NULL, with a perf callchain. */
const struct stack *stacks_kernel(struct stacks *stacks, const struct stack *stack,
				  const uint64_t *callchain, size_t length);

/* Continues it with a kernel function that is known only by name. */
const struct stack *stacks_kernel_function(struct stacks *stacks, const struct stack *stack,
					   const char *name);
