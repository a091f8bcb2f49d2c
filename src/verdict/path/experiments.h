/* The experiments that would confirm a verdict on the I/O path, as commands. nic may be NULL. */
#pragma once

#include "analyze/nics.h"
#include "verdict/rules.h"

/* Each is one or two sentences: what to run, and what its result would mean. */
const char *experiment_add_core(struct verdict *verdict, const struct nic *nic);
const char *experiment_enlarge_ring(struct verdict *verdict, const struct nic *nic);
const char *experiment_shrink_ring(struct verdict *verdict, const struct nic *nic);
const char *experiment_lighten_pcie(struct verdict *verdict, const struct report *report,
				    const struct nic *nic);

/* How to measure what is missing: the CPUs, or for a port that DPDK drives, its polls. */
const char *experiment_measure(struct verdict *verdict, const struct nic *nic);

/* The other experiment, and then the one that needs no change of set-up. nic may be NULL. */
const char *experiment_or_squeeze(struct verdict *verdict, const struct report *report,
				  const struct nic *nic, const char *other);

/* "-p 123", or without a pid "--nic eth0". */
const char *say_target(struct verdict *verdict, uint64_t pid, const char *nic);

/* "eth0", "port 1 (0000:3b:00.1)" or "the NIC". */
const char *say_nic(struct verdict *verdict, const struct nic *nic);
