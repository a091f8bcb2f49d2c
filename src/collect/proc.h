/* What /proc says about processes and threads. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include "base/array.h"

typedef ARRAY(pid_t) pid_list;

struct proc_stat {
	char name[64];
	char state; /* R, S, D, T, Z and so on */
	pid_t parent;
	int cpu;
	bool kernel_thread;
	unsigned long long
		start_ticks; /* since boot; tells a process from a later one with its id */
};

/* Returns 0 or a negative errno. */
int proc_stat(pid_t pid, pid_t tid, struct proc_stat *stat);

/* Each replaces the list's contents. A process that is gone has no threads. */
void proc_processes(pid_list *pids);
void proc_threads(pid_t pid, pid_list *tids);
