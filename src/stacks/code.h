/* Puts the instructions that samples keep hitting into the recording, for --annotate. */
#pragma once

#include "base/table.h"
#include "recording/writer.h"
#include "symbols/space.h"

/* A zeroed one has seen nothing. */
struct hot_code {
	struct table pieces;
	unsigned recorded;
	uint64_t time_ns; /* for its records, if that is not the present */
};

void hot_code_hit(struct hot_code *hot, struct space *space, uint64_t address,
		  struct writer *writer);
void hot_code_free(struct hot_code *hot);
