/* The parts of the survey. Each puts its own records. */
#pragma once

#include "collect/abilities/dry_run.h"
#include "collect/abilities/loops.h"

#define WHAT_TOPDOWN "top-down"
#define OWN_DRAM_METRIC "own_dram_read_bytes"

/* Available, and good for `use`, unless there is an obstacle. */
void ability_put(struct writer *writer, const char *what, const char *use,
		 const struct error *obstacle);

/* The same for one that is available, and would go further by the remedy. */
void ability_put_partial(struct writer *writer, const char *what, const char *use,
			 const char *remedy);

/* Whether we may count on whole CPUs. It opens nothing. */
int whole_cpus_allowed(struct error *why);

/* What the kernel offers without any hardware counter. */
void survey_kernel(struct writer *writer);

/* What the plan for a run's counters covers. */
struct core_reach {
	unsigned topdown_level;
	bool has_own_share;
};

/* The acts of a dry run. With a maze, the sockets count while it is streamed through. */
void act_cores(struct collection *collection, struct core_reach *reach);
void act_platform(struct collection *collection, const struct maze *maze);

void survey_cores(struct writer *writer, const struct dry_run *run, struct core_reach reach);
void survey_platform(struct writer *writer, const struct dry_run *run);

/* NULL if the memory controllers count. */
const struct error *dram_obstacle(const struct dry_run *run);

void self_test_run(struct writer *writer, struct dry_run *run, const struct maze *maze);
