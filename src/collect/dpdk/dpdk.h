/* Finds the target's DPDK programs, counts their polls and reads their ports' counters. */
#pragma once

#include "collect/source.h"

extern const struct source dpdk_source;
