/* Each socket's frequency, from its CPUs' APERF and MPERF registers. */
#pragma once

#include "collect/uncore/uncore.h"

struct cpu_clock {
	uint64_t socket;
	struct counter_group counters;
	bool was_busy;
};

struct frequency {
	uint64_t group;
	ARRAY(struct cpu_clock) cpus; /* by socket */
	uint64_t ticks;
	uint64_t last_ns;
};

/* Takes a zeroed one. Returns whether there is anything to read. */
bool frequency_open(struct frequency *frequency, struct collection *collection);
void frequency_start(struct frequency *frequency, uint64_t now_ns);
void frequency_tick(struct frequency *frequency, struct writer *writer, uint64_t now_ns);
void frequency_close(struct frequency *frequency);
