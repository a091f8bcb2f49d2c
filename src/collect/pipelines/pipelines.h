/* The rings and mempools of DPDK programs, read from outside. Nothing is written into them. */
#pragma once

#include "collect/source.h"

extern const struct source pipelines_source;

/* What it may report as unavailable. */
#define WHAT_RINGS "DPDK rings and mempools"
#define WHAT_SOME_RINGS "some DPDK rings or mempools"
#define WHAT_RING_THREADS "the threads that use each ring"
