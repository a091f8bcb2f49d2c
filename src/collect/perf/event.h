/* Opening one perf event, with errors that name the remedy. */
#pragma once

#include <linux/perf_event.h>
#include <stdint.h>
#include <sys/types.h>

#include "base/error.h"
#include "collect/perf/descriptors.h"

#define PERF_SELF 0
#define PERF_ANY_THREAD (-1)
#define PERF_ANY_CPU (-1)

/*
 * A disabled event that sees user code only. Its records are on RECORDING_CLOCK, and each
 * carries a struct perf_origin.
 */
struct perf_event_attr perf_event_describe(uint32_t type, uint64_t config);

/* Samples a second. The kernel lowers it by itself when its interrupts take too long. */
unsigned perf_highest_rate(void);

/* Returns the descriptor or a negative errno: -ERANGE for a frequency above that. */
int perf_event_open(const struct perf_event_attr *attr, pid_t tid, int cpu, struct error *err);

/* The same for a member of the leader's group, or with a leader_fd of -1 for a leader. */
int perf_event_open_in_group(const struct perf_event_attr *attr, pid_t tid, int cpu, int leader_fd,
			     struct error *err);

/* The records that found the ring full, including any that the ring has yet to announce. */
uint64_t perf_event_lost(int fd);
