/* The target's processes and threads, as they were at the time of the record being read. */
#pragma once

#include "collect/perf/decode.h"
#include "collect/sampler/tops.h"
#include "collect/source.h"
#include "stacks/stacks.h"

#define THREAD_NAME_BYTES 64

struct process {
	pid_t pid;
	struct space *space;
	size_t threads;
	unsigned doubts_settled;
};

/* Where a thread was last seen asleep. */
struct nap {
	const struct stack *stack;
	uint64_t flags;
	unsigned epoch;
};

struct thread {
	pid_t tid;
	struct process *process;
	char name[THREAD_NAME_BYTES];
	bool announced;
	bool in_exec;		   /* it has not been seen in its new program yet */
	unsigned generation;	   /* see perf_watch_generation() */
	uint64_t sighted_ns;	   /* when it was last seen asleep */
	uint64_t reached_ns;	   /* when its stack was last read because a copy was cut */
	uint64_t name_read_ns;	   /* from /proc, which outdates earlier records */
	uint64_t gone_ns;	   /* when it was found to have exited */
	uint64_t unplaced_wait_ns; /* seen after its nap's stack was forgotten */
	struct nap nap;
	struct top top;
};

struct tasks {
	struct collection *collection;
	struct symbols *symbols;
	struct table processes;
	struct table threads;
	unsigned doubts; /* raise it when records of mappings may have been missed */
};

void tasks_free(struct tasks *tasks);

/* Finds the thread, or learns of it and its process from /proc. */
struct thread *tasks_thread(struct tasks *tasks, pid_t pid, pid_t tid);

/* Call it before putting a record that names the thread. */
void tasks_announce(struct tasks *tasks, struct thread *thread);

void tasks_fork(struct tasks *tasks, const struct perf_task *fork);
void tasks_rename(struct tasks *tasks, const struct perf_comm *comm);
void tasks_map(struct tasks *tasks, const struct perf_mmap2 *mmap);

void tasks_unwind(struct tasks *tasks, struct process *process, const struct registers *registers,
		  const struct stack_copy *stack, struct user_calls *calls);

/* Forgets exited threads, once the records up to read_ns hold all there is about them. */
void tasks_sweep(struct tasks *tasks, uint64_t read_ns);
