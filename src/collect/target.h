/* What is being recorded: a process and its descendants, some CPUs, or the whole machine. */
#pragma once

#include <sched.h>
#include <stdbool.h>
#include <sys/types.h>

#include "base/error.h"
#include "base/table.h"
#include "collect/proc.h"
#include "recording/record.h"

struct target {
	enum target_kind kind;
	pid_t pid;	/* 0 for CPUs and the whole system */
	cpu_set_t cpus; /* the chosen CPUs, or all that are online */

	/* The live processes as of the last refresh: all but ours, for CPUs and the system. */
	pid_list processes;

	struct table known; /* private */
};

/* Checks that the process exists, or that the CPUs do. cpus is used for TARGET_CPUS only. */
int target_init(struct target *target, enum target_kind kind, pid_t pid, const cpu_set_t *cpus,
		struct error *err);

/* Brings processes up to date. Done before every tick; a source may do it more often. */
void target_refresh(struct target *target);

void target_free(struct target *target);

static inline bool target_is_program(const struct target *target)
{
	return target->kind == TARGET_COMMAND || target->kind == TARGET_PROCESS;
}
