/* The cgroup quota on a process's CPU time, under either version of cgroups. */
#pragma once

#include <limits.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

struct quota {
	char folder[PATH_MAX];
	int cgroup_version;
	long quota_us;
	long period_us;
};

/* Totals for the whole cgroup. The time is summed over the CPUs that had to wait. */
struct throttling {
	uint64_t periods;
	uint64_t ns;
	uint64_t all_periods; /* in which it ran, throttled or not */
};

/* Visits its cgroup's and their ancestors', innermost first. */
void quota_each(pid_t pid, void (*visit)(void *context, const struct quota *quota), void *context);

/* The tightest of its cgroup's and their ancestors'. Returns false if none has one. */
bool quota_find(struct quota *quota, pid_t pid);

struct throttling quota_throttling(const struct quota *quota);
