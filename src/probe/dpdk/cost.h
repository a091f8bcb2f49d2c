#pragma once

#include "probe/dpdk/layout.h"

/*
 * What the stub adds on this machine to a poll that returns packets, in picoseconds, or 0 if that
 * cannot be measured. Runs a copy of it in our own process for about a millisecond.
 */
uint64_t dpdk_probe_cost_ps(const struct dpdk_layout *layout);
