/* The CPU profile, and the stacks at which a program waits. */
#pragma once

#include "collect/source.h"

extern const struct source sampler_source;

/* What it may report as unavailable. */
#define WHAT_PROFILE "CPU profile"
#define WHAT_SOME_THREADS "CPU profile of some threads"
#define WHAT_RATE "requested sampling rate"
#define WHAT_CYCLES "hardware cycles"
#define WHAT_KERNEL_STACKS "kernel stacks"
#define WHAT_WAIT_STACKS "wait stacks"
#define WHAT_FIGURES "IPC of each function"
#define WHAT_DRILL "the bottleneck's own event"
#define WHAT_PRECISION "precise samples"
#define WHAT_SHARING "contended cache lines"
#define WHAT_MMIO "MMIO reads by function"
