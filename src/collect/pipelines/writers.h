/* Which threads feed and drain each ring. */
#pragma once

#include "collect/pipelines/inventory.h"

struct survey {
	char ring[ZONE_NAME_BYTES];
	enum ring_end end;
};

struct watchpoint {
	int fd;
	pid_t tid;
	struct survey of;
	uint64_t step; /* in which it was set */
};

/* Zeroed, it is ready. */
struct writers {
	ARRAY(struct watchpoint) armed; /* the oldest first */
	struct survey survey;
	pid_list waiting; /* the threads that have not had their turn in it */
	uint64_t step;
	bool refused, announced;
};

/* Puts what the oldest watchpoints saw, and sets one more on the threads of these processes. */
void writers_step(struct writers *writers, struct inventory *inventory, const pid_list *processes,
		  uint64_t now_ns);

/* Puts what they saw, disarms and frees. */
void writers_finish(struct writers *writers, struct inventory *inventory);
