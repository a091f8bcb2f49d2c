/* /tmp/perf-PID.map, in which JIT compilers name their code with lines of "START SIZE name". */
#pragma once

#include <sys/types.h>

#include "symbols/ranges.h"
#include "symbols/symbols.h"

struct perf_map;

/* Notes who the process is, so call it while the process lives. The file need not exist yet. */
struct perf_map *perf_map_new(struct symbols *symbols, pid_t pid);

/* Accepts NULL. */
void perf_map_free(struct perf_map *map);

/* Reads what has been added to the file. The range is owned by a struct label. May be NULL. */
const struct range *perf_map_at(struct perf_map *map, uint64_t address);
