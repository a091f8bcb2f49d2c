/* A sample's stack, from its call chain, its branch records or its copy of the stack. */
#pragma once

#include "import/perf_data/sample.h"
#include "import/perf_data/world.h"
#include "stacks/code.h"

/* Zero it, and set the first three. */
struct unwinding {
	struct world *world;
	struct writer *writer; /* for the hot code, or NULL */
	struct hot_code hot_code;
	bool met_foreign_stack, met_deferred_stack;

	/* Private. */
	struct user_calls user;
	uint64_t kernel[MOST_UNWOUND_FRAMES];
	size_t kernel_count;
};

/* Never NULL. */
const struct stack *unwinding_stack(struct unwinding *unwinding, const struct perf_sample *sample,
				    bool *truncated);
