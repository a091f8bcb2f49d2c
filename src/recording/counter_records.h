/* The records of counted events, in cores and outside them. record.h has their rules. */
#pragma once

#include <stdint.h>

#include "recording/counts.h"

/* Description, keyed by cpu: where a CPU sits. */
struct cpu_record {
	uint64_t cpu;
	uint64_t core; /* the first of its SMT siblings */
	uint64_t socket;
	uint64_t node;
};

/* Description, keyed by id: events that were on the PMU at the same moments. */
struct counter_group_record {
	uint64_t id; /* unique in the recording, from 1 */
	/* On hybrid CPUs, "cpu_core" or "cpu_atom". Outside cores, a kind such as "uncore_imc". */
	const char *pmu;
	const char *events; /* their names, a line each */
	uint64_t flags;
};

enum counter_group_flag {
	COUNTER_GROUP_REQUESTED = 1 << 0, /* the user named its events, so they are listed */
	COUNTER_GROUP_USER_ONLY = 1 << 1, /* it does not count in the kernel */
	COUNTER_GROUP_SCALED = 1 << 2,	  /* another tool has made up for multiplexing already */
	COUNTER_GROUP_KERNEL_ONLY = 1 << 3,
};

enum place_kind {
	PLACE_ALL = 0, /* the whole target, where its parts were not counted apart */
	PLACE_THREAD = 1,
	PLACE_CPU = 2,
	PLACE_CORE = 3, /* its socket times PLACE_CORES_PER_SOCKET, plus its number there */
	PLACE_SOCKET = 4,
	PLACE_RUN = 5, /* one of several in other tools' files, from 1 */
};

#define PLACE_CORES_PER_SOCKET 10000

/*
 * What a group counted in one place. Places of one group do not overlap, so they add up. Several
 * records for one place and span, such as one for each memory controller, add up too.
 */
struct counter_values_record {
	uint64_t group;
	uint64_t place_kind;
	uint64_t place; /* the id of the thread, CPU, core or socket */
	/* For a thread: 1 more than the CPU that it ran on, or 0 if that is not known. */
	uint64_t cpu_plus_one;
	uint64_t enabled_ns;
	uint64_t running_ns; /* 0 makes the values unknown */
	struct counts values;
};

/* Description, keyed by name: a metric from the user's own files. See struct metric. */
struct metric_record {
	const char *name;
	const char *formula;
	const char *parent;
	const char *unit;
	const char *threshold;
	const char *description;
	uint64_t level;
};

#define FIGURE_IPC "ipc"

/* A figure that another tool worked out, and printed without the counts behind it. */
struct figure_record {
	const char *name; /* a metric's or FIGURE_IPC; on a hybrid CPU, as in cpu_atom/retiring */
	uint64_t place_kind;
	uint64_t place;
	double value;
	double coverage_pct; /* 0 if not stated */
};

/* Settings that formulas depend on. */
#define SETTING_CPU_ID "cpu.id"		   /* as cpu_model_find() takes it */
#define SETTING_SMT "cpu.smt"		   /* 1 if cores run more than one thread, or 0 */
#define SETTING_TSC_HZ "cpu.tsc_hz"	   /* the rate of reference cycles */
#define SETTING_CHAS "cpu.chas_per_socket" /* slices of the last-level cache */

#define SETTING_RUN_TITLE "run." /* followed by its number: what that run counted */
