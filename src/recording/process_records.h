/* A run's processes, their containers and their CPU quotas. */
#pragma once

#include <stdint.h>

#include "recording/counts.h"

/* Set if the processes are the DPDK programs that could be seen, and no target. */
#define SETTING_CENSUS "census"
#define CENSUS_OF_MACHINE "machine"
#define CENSUS_OF_NAMESPACE "namespace"

enum dpdk_role {
	DPDK_ROLE_UNKNOWN,
	DPDK_PRIMARY,
	DPDK_SECONDARY,
};

/* Description, keyed by pid: one that was named or brought along. Descendants have none. */
struct process_record {
	uint64_t pid;
	const char *command;   /* quoted for a shell */
	uint64_t brought_by;   /* the DPDK primary whose secondary it is; 0 if it was named */
	const char *container; /* "docker 3f2a9c1b7d4e"; empty if none is known */
};

/* A cgroup that has a CPU quota, and some of the target's processes in it or below it. */
struct throttling_record {
	const char *cgroup; /* its folder */
	uint64_t cgroup_version;
	uint64_t quota_us;
	uint64_t period_us;
	uint64_t periods; /* in which it ran */
	uint64_t throttled_periods;
	uint64_t throttled_ns; /* summed over the CPUs that had to wait */
	struct counts pids;
};
