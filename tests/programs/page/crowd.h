/* Made-up stacks that wander through 2,000 functions, a few of which are hot. */
#pragma once

#include "base/array.h"
#include "recording/stack.h"

#define FUNCTIONS 2000
#define MOST_PATHS 5000
#define SPOTS 16 /* in a function */

struct crowd {
	struct stack_pool pool;
	struct arena strings;
	size_t paths;
	const struct frame *frames[FUNCTIONS][SPOTS];
	const struct stack *leaves[MOST_PATHS][SPOTS];
	unsigned short seed[3];
};

/* Functions, modules and files all start with the name. */
struct crowd *crowd_new(const char *name, size_t paths, unsigned short seed);
void crowd_free(struct crowd *crowd);

/* Below the limit, and the lower the likelier, by Zipf's law. */
size_t crowd_skewed(struct crowd *crowd, size_t limit);
const struct stack *crowd_stack(struct crowd *crowd);
