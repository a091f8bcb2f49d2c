/* Which threads feed and drain each ring. */
#pragma once

#include "collect/pipelines/inventory.h"

struct watchpoint {
	int fd;
	pid_t tid;
	char ring[ZONE_NAME_BYTES];
	enum ring_end end;
};

/* Zeroed, it is ready. */
struct writers {
	ARRAY(struct watchpoint) armed;
	ARRAY(struct surveyed { char name[ZONE_NAME_BYTES]; }) rings;
	pid_list waiting; /* the threads that have not had their turn at those rings */
	bool refused;
};

/* Puts what the last tick's watchpoints saw, and arms others on the threads of these processes. */
void writers_tick(struct writers *writers, struct inventory *inventory, const pid_list *processes,
		  uint64_t now_ns);

/* Puts what they saw, disarms and frees. */
void writers_finish(struct writers *writers, struct inventory *inventory);
