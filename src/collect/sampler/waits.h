/* From the lookout's sightings to records of where threads wait. */
#pragma once

#include "collect/sampler/lookout.h"
#include "collect/sampler/tasks.h"

struct waits {
	struct lookout *lookout; /* NULL if waits are not recorded */
	struct tasks *tasks;
	struct stacks *stacks;
	const struct sighting *held; /* taken from the queue before its time */
	struct user_calls calls;
};

/* Records the sightings that were made up to this time. */
void waits_record(struct waits *waits, uint64_t until_ns);
