/* Brings a primary's secondaries into the target, whenever they start. */
#pragma once

#include "collect/dpdk/instance.h"
#include "collect/source.h"

struct secondaries;

/* Takes in those that are there now. The instance must outlive it. */
struct secondaries *secondaries_open(struct collection *collection, pid_t primary,
				     const struct instance *instance);

/* Takes in newcomers. The target lists them from its next refresh. */
void secondaries_tick(struct secondaries *secondaries);

/* Accepts NULL. */
void secondaries_close(struct secondaries *secondaries);
