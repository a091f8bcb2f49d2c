/* Where in a process a page fault happened: which mapping, and which function touched it. */
#pragma once

#include "base/table.h"
#include "collect/perf/decode.h"
#include "symbols/space.h"

/* A zeroed one is empty. */
struct places {
	struct symbols *symbols;
	struct table processes;
	struct table names;
	struct table functions; /* by struct code_key */
};

void places_map(struct places *places, const struct perf_mmap2 *mmap);

/* After an exec or an exit. What is needed again is read from /proc. */
void places_forget(struct places *places, pid_t pid);

/* As it is mapped now: a path, "[heap]" or "anonymous memory". NULL if nothing is. */
const char *places_mapping(struct places *places, pid_t pid, uint64_t address);

/* Lasts until the next call. */
const char *places_function(struct places *places, pid_t pid, uint64_t instruction);

/* Forgets the processes that were gone already at the last sweep. */
void places_sweep(struct places *places);
void places_free(struct places *places);
