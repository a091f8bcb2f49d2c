#include "crowd.h"

#include <math.h>
#include <stdlib.h>

#define MODULES 8
#define LEAST_DEPTH 4
#define MOST_DEPTH 24

size_t crowd_skewed(struct crowd *crowd, size_t limit)
{
	return (size_t)pow((double)limit + 1, erand48(crowd->seed)) - 1;
}

static void make_frames(struct crowd *crowd, const char *name)
{
	for (size_t i = 0; i < FUNCTIONS; i++) {
		struct frame frame = {
			.function = arena_printf(&crowd->strings, "%s_function_%zu", name, i),
			.module = arena_printf(&crowd->strings, "%s%zu.so", name, i % MODULES),
			.file = arena_printf(&crowd->strings, "%s%zu.c", name, i / 10),
		};

		for (size_t spot = 0; spot < SPOTS; spot++) {
			frame.offset = (i * SPOTS + spot) * 5;
			frame.line = 1 + i % 10 * SPOTS + spot / 2;
			crowd->frames[i][spot] = stack_pool_frame(&crowd->pool, &frame);
		}
	}
}

/* Each path branches off an earlier one. */
static void make_paths(struct crowd *crowd)
{
	for (size_t path = 0; path < crowd->paths; path++) {
		const struct stack *caller =
			path ? crowd->leaves[crowd_skewed(crowd, path)][0] : NULL;
		size_t function = nrand48(crowd->seed) % FUNCTIONS, depth = 0;

		for (size_t up = nrand48(crowd->seed) % 3; caller && up > 0; up--)
			caller = caller->caller;
		for (const struct stack *above = caller; above; above = above->caller)
			depth++;
		for (size_t more = nrand48(crowd->seed) % 4;
		     depth < LEAST_DEPTH || (more-- && depth < MOST_DEPTH); depth++)
			caller = stack_pool_call(
				&crowd->pool, caller,
				crowd->frames[depth ? crowd_skewed(crowd, FUNCTIONS) : 0][0]);
		for (size_t spot = 0; spot < SPOTS; spot++)
			crowd->leaves[path][spot] = stack_pool_call(&crowd->pool, caller,
								    crowd->frames[function][spot]);
	}
}

struct crowd *crowd_new(const char *name, size_t paths, unsigned short seed)
{
	struct crowd *crowd = alloc_zeroed(1, sizeof(*crowd));

	crowd->paths = paths;
	crowd->seed[2] = seed;
	make_frames(crowd, name);
	make_paths(crowd);
	return crowd;
}

void crowd_free(struct crowd *crowd)
{
	stack_pool_free(&crowd->pool);
	arena_free(&crowd->strings);
	free(crowd);
}

const struct stack *crowd_stack(struct crowd *crowd)
{
	size_t path = crowd_skewed(crowd, crowd->paths);

	return crowd->leaves[path][crowd_skewed(crowd, SPOTS)];
}
