/* Which core, socket and NUMA node each CPU belongs to. */
#pragma once

#include "analyze/analysis.h"

extern const struct analysis topology_analysis;

/* NULL if the CPU was not described. */
const struct cpu_record *report_cpu(const struct report *report, uint64_t cpu);
