/* The cgroup quota on a process's CPU time, under either version of cgroups. */
#pragma once

#include <limits.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

struct quota {
	char folder[PATH_MAX];
	long quota_us;
	long period_us;
};

/* Totals for the whole cgroup. The time is summed over the CPUs that had to wait. */
struct throttling {
	uint64_t periods;
	uint64_t ns;
};

/* The tightest of its cgroup's and their ancestors'. Returns false if none has one. */
bool quota_find(struct quota *quota, pid_t pid);

struct throttling quota_throttling(const struct quota *quota);
