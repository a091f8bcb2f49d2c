#include "collect/placement.h"

#include <errno.h>
#include <unistd.h>

#include "base/cpus.h"

#define WHAT "undisturbed polling"

static bool subtract(cpu_set_t *rest, const cpu_set_t *all, const cpu_set_t *taken)
{
	cpu_set_t both;

	CPU_AND(&both, all, taken);
	CPU_XOR(rest, all, &both);
	return CPU_COUNT(rest) > 0;
}

static bool move_to(struct placement *placement, const cpu_set_t *cpus)
{
	pid_list tids = { 0 };

	if (CPU_EQUAL(cpus, &placement->chosen))
		return true;
	if (sched_setaffinity(0, sizeof(*cpus), cpus) < 0)
		return false;
	proc_threads(getpid(), &tids);
	array_each(tid, &tids)
		sched_setaffinity(*tid, sizeof(*cpus), cpus);
	array_free(&tids);
	placement->chosen = *cpus;
	return true;
}

static bool avoid(struct placement *placement, const cpu_set_t *polled)
{
	cpu_set_t online, spare;
	struct error why;

	if (subtract(&spare, &placement->allowed, polled) && move_to(placement, &spare))
		return true;
	/* "taskset -c 3 whystall record -- program" is meant for the program: step aside. */
	return cpus_online(&online, &why) == 0 && subtract(&spare, &online, polled) &&
	       move_to(placement, &spare);
}

void placement_leave(const cpu_set_t *polled_cpus)
{
	struct placement placement = { 0 };

	sched_getaffinity(0, sizeof(placement.allowed), &placement.allowed);
	avoid(&placement, polled_cpus);
}

void placement_update(struct placement *placement, struct collection *collection)
{
	struct error why;

	if (avoid(placement, &collection->polled_cpus))
		return;
	move_to(placement, &placement->allowed);
	if (collection->found_dataplane) {
		error_set(&why, EBUSY, "every CPU was polling, so whystall had to share one");
		error_remedy(&why, "leave one CPU free of polling threads");
		source_unavailable(collection, WHAT, 0, &why);
	}
}

static void find_pinned_runners(pid_t pid, cpu_set_t *cpus)
{
	pid_list tids = { 0 };
	struct proc_stat stat;

	proc_threads(pid, &tids);
	array_each(tid, &tids)
		if (proc_allowed_cpus(*tid) == 1 && proc_stat(pid, *tid, &stat) == 0 &&
		    stat.state == 'R' && !stat.kernel_thread)
			CPU_SET(stat.cpu, cpus);
	array_free(&tids);
}

void placement_leave_all(void)
{
	struct placement placement = { 0 };
	cpu_set_t polled = { 0 }, spare;
	struct proc_stat own = { 0 }, stat;
	pid_list pids = { 0 };

	proc_stat(getpid(), 0, &own);
	proc_processes(&pids);
	/* Another whystall that has been left with one CPU would pass for a poller. */
	array_each(pid, &pids)
		if (proc_stat(*pid, *pid, &stat) == 0 && !stat.kernel_thread &&
		    strcmp(stat.name, own.name) != 0)
			find_pinned_runners(*pid, &polled);
	array_free(&pids);
	sched_getaffinity(0, sizeof(placement.allowed), &placement.allowed);
	if (subtract(&spare, &placement.allowed, &polled))
		move_to(&placement, &spare);
}

void placement_init(struct placement *placement, struct collection *collection)
{
	sched_getaffinity(0, sizeof(placement->allowed), &placement->allowed);
	placement->chosen = placement->allowed;
	array_each(pid, &collection->target->processes)
		find_pinned_runners(*pid, &collection->polled_cpus);
	placement_update(placement, collection);
}
