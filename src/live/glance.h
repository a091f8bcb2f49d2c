/* A brief look at running programs for `check`, by the sources that only read. */
#pragma once

#include "collect/topology.h"
#include "live/check.h"

/*
 * With a process: it, its children and its DPDK relatives. With NICs alone: only the CPUs.
 * With neither: every DPDK program, from /proc and without reading its memory.
 */
void glance_describe(const struct check_options *options, const struct topology *topology,
		     struct writer *writer);
