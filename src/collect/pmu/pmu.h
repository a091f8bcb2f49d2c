/* The kernel's PMUs, as /sys/bus/event_source/devices describes them. */
#pragma once

#include <linux/perf_event.h>
#include <sched.h>
#include <stdbool.h>
#include <stdint.h>

#include "base/array.h"
#include "base/error.h"

#define PMU_FOLDER "/sys/bus/event_source/devices"

/* A generic event can name its PMU, by its type in the config's upper half. */
#define PMU_TYPE_SHIFT 32

struct pmu {
	char name[64];
	uint32_t type;
	bool is_core;	/* it counts in the cores, for threads */
	int index;	/* the number that its name ends in, or -1 */
	cpu_set_t cpus; /* a core PMU's CPUs, or the one for each socket that another is read on */
};

typedef ARRAY(struct pmu) pmu_list;

/* Appends those called kind, kind_N or kindN, in order. "uncore_imc" leaves out its free runners.
 */
void pmus_find(pmu_list *pmus, const char *kind);

/* Appends the core PMUs: cpu, both of a hybrid, or Arm's. */
void pmus_find_core(pmu_list *pmus);

void pmus_find_all(pmu_list *pmus);

/* Appends those that have a named event. */
void pmus_find_with_event(pmu_list *pmus, const char *name);

/*
 * Sets attr's type and config words from terms such as "event=0x83,umask=1,edge". A term may also
 * be one of the PMU's named events, or config=, config1= or config2=.
 */
int pmu_encode(const struct pmu *pmu, const char *terms, struct perf_event_attr *attr,
	       struct error *err);

bool pmu_has_event(const struct pmu *pmu, const char *name);

/* The factor and unit ("MiB") that the PMU gives for a named event; 1 and empty if none. */
double pmu_event_scale(const struct pmu *pmu, const char *name, char *unit, size_t unit_size);
