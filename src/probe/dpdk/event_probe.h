/* Standing in for event devices' dequeue functions, with the DPDK probe's stub. */
#pragma once

#include "probe/dpdk/event_table.h"
#include "probe/dpdk/probe.h"

/*
 * Arms each started device that is not armed: call it after dpdk_probe_tend(), on every tick.
 * Returns false if one has to be left alone.
 */
bool event_probe_tend(const struct dpdk_probe *probe, const struct event_table *table);

/* Undoes what any whystall armed. Allocates nothing. */
void event_probe_disarm(const struct dpdk_probe *probe);
