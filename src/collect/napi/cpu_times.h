/* Where each CPU's time goes, from /proc/stat and /proc/net/softnet_stat. */
#pragma once

#include "collect/napi/tick.h"

struct cpu_clock {
	struct cpu_time_record present;
	struct cpu_time_record last;
};

/* A zeroed one is ready. */
struct cpu_times {
	ARRAY(struct cpu_clock) by_cpu;
};

/* Tells the next tick what watching has taken from a CPU so far. */
void cpu_times_charge(struct cpu_times *times, size_t cpu, uint64_t watch_ns);

/* Only brings each clock's `present` up to date, with totals since boot. */
void cpu_times_read(struct cpu_times *times);

void cpu_times_tick(struct cpu_times *times, const struct napi_tick *tick);
