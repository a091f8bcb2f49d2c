/* Stopping every thread of a process for a moment. If we die meanwhile, they just go on. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/error.h"
#include "probe/memory.h"

struct pause {
	const struct memory *memory;
	pid_t only_tid; /* 0 for all */

	/* Called while all are stopped, on the thread that traces them. It has only memory->fd. */
	int (*run)(struct pause *pause, struct error *err);
	void *context;

	/* Set by pause_run(). The ids last only as long as run(). */
	pid_t *tids;
	size_t count;
	uint64_t start_ns;
	uint64_t duration_ns;
};

int pause_run(struct pause *pause, struct error *err);

/* The same for a guardian: it allocates nothing, and the caller must exit soon afterwards. */
int pause_run_last(struct pause *pause, struct error *err);
