/* The CPU quotas above the target, and what they cost its threads. */
#pragma once

#include "analyze/analysis.h"
#include "analyze/threads.h"

struct cpu_quota {
	const char *cgroup;
	uint64_t cgroup_version;
	uint64_t quota_us, period_us; /* the last in force */
	uint64_t periods, throttled_periods;
	uint64_t throttled_ns; /* summed over CPUs */
	struct table pids;

	/* Of its threads, the one that waited longest for a CPU. NULL if none was timed. */
	const struct thread *thread;
	unsigned busy_threads; /* that wanted a CPU for most of the time */
};

struct quotas {
	struct table by_cgroup; /* of struct cpu_quota */
};

extern const struct analysis quotas_analysis;

static inline double quota_cpus(const struct cpu_quota *quota)
{
	return ratio(quota->quota_us, quota->period_us);
}

static inline double quota_throttled_pct(const struct cpu_quota *quota)
{
	return share_pct(quota->throttled_periods, quota->periods);
}

/* How much of the thread's wait for a CPU the quota can account for. */
uint64_t quota_held_ns(const struct cpu_quota *quota, const struct thread *thread);
