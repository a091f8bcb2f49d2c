/* For libraries that are preloaded into whystall, and stand between it and perf_event_open(2). */
#pragma once

#include <linux/perf_event.h>
#include <sys/types.h>

#define EXPORTED __attribute__((visibility("default")))

/* Each library defines this. All other system calls pass straight through. */
long on_perf_event_open(const struct perf_event_attr *attr, pid_t pid, int cpu, int group_fd,
			unsigned long flags);

long real_perf_event_open(const struct perf_event_attr *attr, pid_t pid, int cpu, int group_fd,
			  unsigned long flags);
