/* What /proc says about processes and threads. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/stat.h>
#include <sys/types.h>

#include "base/array.h"
#include "base/clock.h"

#define PROC_START_STEP_NS (10 * NS_PER_MS)

typedef ARRAY(pid_t) pid_list;

struct proc_stat {
	char name[64];
	char state; /* R, S, D, T, Z and so on */
	pid_t parent;
	int cpu;
	int threads;
	bool kernel_thread;
	uint64_t start_ns; /* on CLOCK_BOOTTIME, in steps; tells it from a later one with its id */
	uint64_t cpu_ns;   /* for a process: its own, its dead threads' and its reaped children's */
	uint64_t system_ns; /* of that, its own in the kernel */
};

/* Of one thread, or with tid 0 of the whole process. Returns 0 or a negative errno. */
int proc_stat(pid_t pid, pid_t tid, struct proc_stat *stat);

struct proc_times {
	uint64_t running_ns;
	uint64_t runnable_ns;
	uint64_t turns; /* on a CPU */
};

/* The cheapest look at a thread. False if it is gone, or the kernel keeps no such counts. */
bool proc_times(pid_t pid, pid_t tid, struct proc_times *times);

/* Each replaces the list's contents. A process that is gone has no threads. */
void proc_processes(pid_list *pids);
void proc_threads(pid_t pid, pid_list *tids);

/* As proc_threads(), for a list that it filled before. It is quick if nothing has changed. */
void proc_update_threads(pid_t pid, pid_list *tids);

/*
 * A thread that has not ended, or 0. It is the main one unless that has, and then only under this
 * id does /proc show the process's memory, files and arguments.
 */
pid_t proc_live_thread(pid_t pid);

/* How many descriptors we have open. */
size_t proc_own_descriptors(void);

/* How many CPUs the thread may run on; 0 if it is gone. */
int proc_allowed_cpus(pid_t tid);

/* The process's arguments, quoted for a shell. The caller frees it. */
char *proc_command(pid_t pid);

/* The path of its executable, or nothing if that is hidden from us. The caller frees it. */
char *proc_executable(pid_t pid);

/* What a walk of its page tables would have to go through. 0 if it is gone. */
uint64_t proc_page_table_kib(pid_t tid);

/* Whether the thread is on a CPU, or waiting for one. */
bool proc_is_running(pid_t tid);

/* An O_PATH descriptor for a path as the process sees it, or a negative errno. */
int proc_open_path(pid_t pid, const char *path);

/* Whether it has a descriptor that passes the test, which is shown its link and its file. */
bool proc_holds(pid_t pid, bool (*test)(void *context, const char *link, const struct stat *status),
		void *context);
