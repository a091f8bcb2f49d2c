/* The records of how the CPUs that poll are set up. record.h has their rules. */
#pragma once

#include <stdint.h>

/* Description, keyed by cpu: one that polls, or its SMT sibling. Unknown text is empty. */
struct cpu_setup_record {
	uint64_t cpu;
	const char *governor;
	const char *frequency_driver;
	uint64_t knows_idle_states;
	const char *idle_state; /* the deepest that it may enter; empty if there is none */
	uint64_t idle_exit_us;
	uint64_t busy_ns; /* running anything, in watched_ns */
	uint64_t watched_ns;
};

/* Description, keyed by cpu and irq: a device's interrupt that such a CPU takes. */
struct cpu_irq_record {
	uint64_t cpu;
	uint64_t irq;
	const char *name;
	uint64_t count; /* in watched_ns; 0 for one that came earlier and is still routed there */
	uint64_t watched_ns;
};

/* The CPUs that cgroup v2 partitions reserve, as a list. */
#define SETTING_PARTITION_CPUS "cpuset.partitions"
/* 1 if /proc/interrupts could be read, so that a CPU with no cpu_irq record takes none. */
#define SETTING_IRQS_LISTED "irq.listed"
/* Set by `check`, which has no probe: any thread that never sleeps is taken for a poller. */
#define SETTING_SPINNERS_POLL "audit.spinners_poll"
