/* A DPDK process's place among the others: primary or secondary, and of whom. */
#pragma once

#include "collect/dpdk/secondaries.h"

/* A zeroed one knows nothing yet. It must not move. */
struct family {
	struct instance instance;
	pid_t primary; /* of a secondary; 0 if it cannot be seen */

	/* Private. */
	struct secondaries *secondaries;
	uint64_t first_ns, due_ns;
};

/* Finds out, once DPDK has started. From then on a primary brings its secondaries along. */
void family_tick(struct family *family, struct collection *collection, pid_t pid);

void family_free(struct family *family);
