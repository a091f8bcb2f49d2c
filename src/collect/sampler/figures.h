/* The samples from which each function's IPC and top-down are worked out. A zeroed one is off. */
#pragma once

#include "collect/sampler/sides.h"

#define FIGURE_GROUPS 4

struct figure_sampler {
	struct side_group groups[FIGURE_GROUPS];
	size_t count;
	size_t turn;
	uint64_t next_turn_ns;
};

/* Opens it, or opens it anew, at a rate that suits the main event's. */
void figure_sampler_open(struct figure_sampler *figures, struct sides *sides);
void figure_sampler_tick(struct figure_sampler *figures, uint64_t now_ns);
void figure_sampler_close(struct figure_sampler *figures);
