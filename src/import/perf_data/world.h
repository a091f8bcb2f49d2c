/* The recorded machine's processes, threads and kernel, as they were at the record being read. */
#pragma once

#include "import/perf_data/file.h"
#include "stacks/stacks.h"

#define PAST_THREAD_NAME_BYTES 32

struct world {
	struct perf_file *file;
	struct symbols *symbols;
	struct stacks stacks;
	bool lacks_kernel_names; /* and needed them */

	/* Private. */
	struct table processes, threads;
	size_t things; /* tasks, mappings and labels so far */
	struct past_kernel kernel;
	bool kernel_is_recalled;
	struct arena memory;
};

void world_open(struct world *world, struct perf_file *file);
void world_close(struct world *world);

/* Follows a record that is no sample. Returns false when there is no room for more. */
bool world_change(struct world *world, struct perf_record record);

struct space *world_space(struct world *world, uint32_t pid);
const char *world_thread_name(const struct world *world, uint32_t tid);

/* Call it before naming the kernel's addresses. */
void world_recall_kernel(struct world *world);
