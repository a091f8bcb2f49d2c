/* A brief look at running programs for `check`, by the sources that only read. */
#pragma once

#include "collect/source.h"

/* Of that process with its children and DPDK relatives. With 0 it describes only the CPUs. */
void glance_describe(pid_t pid, const struct topology *topology, struct writer *writer);
