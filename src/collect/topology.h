/* This machine's CPUs: what they are and where they sit. */
#pragma once

#include <stdbool.h>

#include "base/array.h"
#include "recording/writer.h"

struct topology {
	ARRAY(struct cpu_record) cpus; /* those online, in order */
	char cpu_id[64];	       /* as cpu_model_find() takes it; empty if unknown */
	bool smt;
};

void topology_read(struct topology *topology);
void topology_describe(const struct topology *topology, struct writer *writer);
void topology_free(struct topology *topology);
