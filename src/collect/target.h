/* What is being recorded: processes and their descendants, some CPUs, or the whole machine. */
#pragma once

#include <pthread.h>
#include <sched.h>
#include <stdbool.h>
#include <sys/types.h>

#include "base/error.h"
#include "base/table.h"
#include "collect/proc.h"
#include "recording/record.h"

struct newborn {
	pid_t pid;
	pid_t parent;
	uint64_t start_ns;
};

/* A process that is in the target in its own right, and not as a descendant. */
struct root {
	pid_t pid;
	pid_t brought_by; /* 0 if the user named or launched it */
};

struct target {
	enum target_kind kind;
	pid_t pid;	/* the first that was named; 0 for CPUs and the whole system */
	cpu_set_t cpus; /* the chosen CPUs, or all that are online */

	/* The live processes as of the last refresh: all but ours, for CPUs and the system. */
	pid_list processes;

	/* It only grows, so a source can tell newcomers, which inherit nothing from the others. */
	ARRAY(struct root) roots;

	/* Private. */
	struct table known;
	pthread_mutex_t newborn_lock;
	ARRAY(struct newborn) newborn;
};

/* Checks that the process exists, or that the CPUs do. cpus is used for TARGET_CPUS only. */
int target_init(struct target *target, enum target_kind kind, pid_t pid, const cpu_set_t *cpus,
		struct error *err);

/* Names one more process, before any source is open. */
int target_add(struct target *target, pid_t pid, struct error *err);

/* Takes in a process that works with one of the target's. It is listed from the next refresh. */
void target_bring(struct target *target, pid_t pid, pid_t brought_by);

bool target_has(struct target *target, pid_t pid);

/* Whether it is there only by target_bring(), as itself or as a descendant. */
bool target_is_guest(struct target *target, pid_t pid);

/* The threads that one of its processes has now. The list lasts until the target is next used. */
const pid_list *target_threads(struct target *target, pid_t pid);

/* Brings processes up to date. Done before every tick; a source may do it more often. */
void target_refresh(struct target *target);

/*
 * Says that the target forked this process at time_ns. Once its parent has gone, /proc no longer
 * shows whose it is. Any thread may call this; it counts from the next refresh.
 */
void target_adopt(struct target *target, pid_t pid, pid_t parent, uint64_t time_ns);

/* Signals the target's processes, but no guest, and none that only has the id of one. */
void target_signal(struct target *target, int signal);

void target_free(struct target *target);

static inline bool target_is_program(const struct target *target)
{
	return target->kind == TARGET_COMMAND || target->kind == TARGET_PROCESS;
}
