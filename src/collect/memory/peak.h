/* What each NUMA node's memory can do: its bandwidth by number of threads, and its latency. */
#pragma once

#include "collect/source.h"

/*
 * Takes some seconds a node, on the CPUs that the caller may run on. What it leaves out goes to
 * source_unavailable(); it fails if that is every node. Needs only the writer and the topology.
 */
int peak_measure(struct collection *collection, struct error *err);

/* For `record --peak`. It does all its work as it opens. */
extern const struct source peak_source;
