/*
 * Decides when to look at each process. A program that has just started is looked at often, so that
 * the probe is in place before the first poll; the older it gets, the more seldom.
 */
#include "collect/dpdk/dpdk.h"

#include <stdio.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/clock.h"
#include "collect/dpdk/program.h"

#define SHORTEST_PAUSE_NS NS_PER_MS
#define PAUSES_PER_AGE 6
#define LONGEST_PAUSE_NS NS_PER_S
#define LONGEST_SYSTEM_PAUSE_NS (30 * NS_PER_S)

/* DPDK takes longer than this to start, so a wrapper's child or exec is noticed in time. */
#define REFRESH_NS (10 * NS_PER_MS)
#define START_UP_NS (5 * NS_PER_S)

/* A static program shows no sign of DPDK at first, but has its tables once it is this old. */
#define BLIND_SEARCH_NS (500 * NS_PER_MS)

/* The most time for looking at processes in one go. The others get their turn next time. */
#define BUDGET_NS (3 * NS_PER_MS)

struct process {
	pid_t pid;
	bool listed;
	char executable[256];
	uint64_t since_ns; /* when it was first seen running that executable */
	uint64_t due_ns;
	struct program *program; /* NULL unless it uses DPDK */
};

struct dpdk_watch {
	struct collection *collection;
	struct table processes;
	size_t next_turn;
	uint64_t opened_ns;
	uint64_t refresh_due_ns;
	bool stopped;
};

static bool is_starting_up(const struct dpdk_watch *watch, uint64_t now_ns)
{
	return watch->collection->target->kind == TARGET_COMMAND &&
	       now_ns < watch->opened_ns + START_UP_NS;
}

static uint64_t pause_ns(const struct dpdk_watch *watch, uint64_t age_ns)
{
	if (!target_is_program(watch->collection->target))
		return MIN(MAX(age_ns, LONGEST_PAUSE_NS), LONGEST_SYSTEM_PAUSE_NS);
	return MIN(MAX(age_ns / PAUSES_PER_AGE, SHORTEST_PAUSE_NS), LONGEST_PAUSE_NS);
}

static void notice_exec(struct process *process, uint64_t now_ns)
{
	char link[32], executable[sizeof(process->executable)] = { 0 };

	snprintf(link, sizeof(link), "/proc/%d/exe", process->pid);
	if (readlink(link, executable, sizeof(executable) - 1) < 0 ||
	    strcmp(executable, process->executable) == 0)
		return;
	memcpy(process->executable, executable, sizeof(executable));
	process->since_ns = now_ns;
	process->due_ns = now_ns;
}

static struct process *get_process(struct dpdk_watch *watch, pid_t pid, uint64_t now_ns)
{
	struct process *process = table_get(&watch->processes, &pid, sizeof(pid), sizeof(*process));

	if (!process->pid)
		*process = (struct process){ .pid = pid, .since_ns = now_ns };
	return process;
}

static void look_at(struct dpdk_watch *watch, struct process *process, uint64_t now_ns)
{
	bool chosen = target_is_program(watch->collection->target);

	if (chosen && !process->program)
		notice_exec(process, now_ns);
	if (now_ns < process->due_ns)
		return;

	uint64_t age_ns = now_ns - process->since_ns;

	if (process->program)
		program_look(process->program);
	else
		process->program = program_detect(watch->collection, process->pid,
						  chosen && age_ns < BLIND_SEARCH_NS);
	process->due_ns = now_ns + pause_ns(watch, age_ns);
	if (process->program && !program_wants_looks(process->program))
		process->due_ns = UINT64_MAX;
}

/* Returns when the next look is due. */
static uint64_t look_around(struct dpdk_watch *watch, uint64_t now_ns)
{
	const pid_list *pids = &watch->collection->target->processes;
	uint64_t due_ns = UINT64_MAX;

	for (size_t left = pids->count; left > 0 && clock_now_ns() < now_ns + BUDGET_NS; left--) {
		pid_t pid = pids->items[watch->next_turn++ % pids->count];
		struct process *process = get_process(watch, pid, now_ns);

		look_at(watch, process, now_ns);
		due_ns = MIN(due_ns, process->due_ns);
	}
	return due_ns;
}

/* With no budget: a short recording would otherwise miss a program, and not say so. */
static void look_at_all(struct dpdk_watch *watch)
{
	struct target *target = watch->collection->target;

	for (;;) {
		size_t roots = target->roots.count;

		array_each(pid, &target->processes)
			look_at(watch, get_process(watch, *pid, watch->opened_ns),
				watch->opened_ns);
		if (target->roots.count == roots)
			return;
		target_refresh(target); /* a primary has brought its secondaries */
	}
}

static int dpdk_open(void **state, struct collection *collection,
		     struct error *err __attribute__((unused)))
{
	struct dpdk_watch *watch = alloc_zeroed(1, sizeof(*watch));

	watch->collection = collection;
	watch->opened_ns = clock_now_ns();
	if (collection->target->kind != TARGET_COMMAND)
		look_at_all(watch);
	*state = watch;
	return 0;
}

static uint64_t dpdk_wake(void *state, uint64_t now_ns)
{
	struct dpdk_watch *watch = state;

	if (!is_starting_up(watch, now_ns))
		return UINT64_MAX;
	if (now_ns >= watch->refresh_due_ns) {
		target_refresh(watch->collection->target);
		watch->refresh_due_ns = now_ns + REFRESH_NS;
	}

	uint64_t due_ns = look_around(watch, now_ns);

	/* Once polls are being counted, waking would only disturb them. */
	if (watch->collection->found_dataplane && due_ns == UINT64_MAX)
		return UINT64_MAX;
	return MAX(MIN(due_ns, watch->refresh_due_ns), clock_now_ns() + SHORTEST_PAUSE_NS);
}

static void dpdk_tick(void *state, uint64_t now_ns)
{
	struct dpdk_watch *watch = state;

	array_each(pid, &watch->collection->target->processes)
		get_process(watch, *pid, now_ns)->listed = true;
	table_each(struct process, process, &watch->processes) {
		bool ended = process->program && !program_tick(process->program, now_ns);

		/* After an exec it is listed again, and taken for a new process. */
		if (ended || !process->listed) {
			program_close(process->program);
			table_remove(&watch->processes, process);
		} else {
			process->listed = false;
		}
	}
	if (!watch->stopped)
		look_around(watch, clock_now_ns());
}

static void dpdk_stop(void *state)
{
	struct dpdk_watch *watch = state;

	watch->stopped = true;
	table_each(struct process, process, &watch->processes)
		if (process->program)
			program_stop(process->program);
}

static void dpdk_close(void *state)
{
	struct dpdk_watch *watch = state;

	table_each(struct process, process, &watch->processes)
		program_close(process->program);
	table_free(&watch->processes);
	free(watch);
}

const struct source dpdk_source = {
	.open = dpdk_open,
	.tick = dpdk_tick,
	.wake = dpdk_wake,
	.stop = dpdk_stop,
	.close = dpdk_close,
};
