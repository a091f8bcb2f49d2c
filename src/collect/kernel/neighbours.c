/*
 * Anyone may read from /proc how long each task has run, and on which CPU it last did. The one that
 * took a thread's CPU was last there, and has run for at least that long since the previous scan,
 * but for no longer than the thread has waited, and not in far longer turns.
 */
#include "collect/kernel/neighbours.h"

#include <sys/param.h>

#include "base/clock.h"
#include "base/file.h"
#include "collect/proc.h"

#define REFRESH_NS NS_PER_S
#define LEAST_PREEMPTION_NS (100 * NS_PER_US)
#define SLACK 1.25
#define MOST_MISFIT 4

/* A scan reads a file for every thread on the machine. They get this share of our time. */
#define TIME_PER_SCAN_TIME 20
#define MOST_DEBT_NS (4 * NS_PER_S)

struct task {
	uint64_t scan;
	uint64_t running_ns, waiting_ns, turns;
	uint64_t turn_ns;	    /* the mean length of its recent turns on a CPU */
	uint64_t ran_ns, waited_ns; /* between the last two scans */
	struct proc_stat stat;	    /* if it ran */
	bool pinned;
};

static void read_task(struct neighbours *neighbours, pid_t pid, pid_t tid)
{
	char text[128], *rest;

	if (file_read(text, sizeof(text), "/proc/%d/task/%d/schedstat", pid, tid) <= 0)
		return;

	struct task *task = table_get(&neighbours->tasks, &tid, sizeof(tid), sizeof(*task));
	uint64_t running_ns = strtoull(text, &rest, 10), waiting_ns = strtoull(rest, &rest, 10);
	uint64_t turns = strtoull(rest, NULL, 10);

	task->scan = neighbours->scans;
	task->ran_ns = running_ns - MIN(running_ns, task->running_ns);
	task->waited_ns = waiting_ns - MIN(waiting_ns, task->waiting_ns);
	task->turn_ns = task->ran_ns / (turns > task->turns ? turns - task->turns : 1);
	task->turns = turns;
	task->running_ns = running_ns;
	task->waiting_ns = waiting_ns;
	if (!task->ran_ns || !neighbours->previous_ns || proc_stat(pid, tid, &task->stat) < 0)
		task->ran_ns = 0;
	else
		task->pinned = proc_allowed_cpus(tid) == 1;
}

static void scan(struct neighbours *neighbours)
{
	pid_list pids = { 0 }, tids = { 0 };
	uint64_t spent_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID);

	neighbours->scans++;
	neighbours->previous_ns = neighbours->latest_ns;
	neighbours->latest_ns = clock_now_ns();
	proc_processes(&pids);
	array_each(pid, &pids) {
		proc_threads(*pid, &tids);
		array_each(tid, &tids)
			read_task(neighbours, *pid, *tid);
	}
	table_each(struct task, task, &neighbours->tasks)
		if (task->scan != neighbours->scans)
			table_remove(&neighbours->tasks, task);
	array_free(&pids);
	array_free(&tids);
	spent_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID) - spent_ns;
	neighbours->paid_ns =
		MAX(neighbours->paid_ns, neighbours->latest_ns) + TIME_PER_SCAN_TIME * spent_ns;
}

void neighbours_refresh(struct neighbours *neighbours)
{
	if (clock_now_ns() >= MAX(neighbours->latest_ns + REFRESH_NS, neighbours->paid_ns))
		scan(neighbours);
}

/* 1 for turns of just that length. A pinned task cannot have had its turns elsewhere. */
static double misfit(const struct task *task, uint64_t ns)
{
	return (double)MAX(task->turn_ns, ns) / (double)MAX(MIN(task->turn_ns, ns), 1) *
	       (task->pinned ? 1 : SLACK);
}

const char *neighbours_guess(struct neighbours *neighbours, const struct thread_history *thread,
			     const struct past_event *event)
{
	struct task *best = NULL;

	if (!neighbours->scans || event->own_ns < LEAST_PREEMPTION_NS)
		return NULL;
	if (neighbours->latest_ns < event->end_ns &&
	    neighbours->paid_ns < clock_now_ns() + MOST_DEBT_NS)
		scan(neighbours);

	const struct task *own = table_find(&neighbours->tasks, &thread->tid, sizeof(thread->tid));

	if (!own || !own->ran_ns || neighbours->previous_ns > event->start_ns ||
	    neighbours->latest_ns < event->end_ns)
		return NULL;
	table_each(struct task, task, &neighbours->tasks)
		if (task != own && SLACK * task->ran_ns >= event->own_ns &&
		    task->turn_ns <= 2 * event->own_ns && task->ran_ns <= SLACK * own->waited_ns &&
		    task->stat.cpu == own->stat.cpu &&
		    (!best || misfit(task, event->own_ns) < misfit(best, event->own_ns)))
			best = task;
	if (!best || misfit(best, event->own_ns) > MOST_MISFIT)
		return NULL;
	/* The same running time cannot explain another preemption too. */
	best->ran_ns -= MIN(best->ran_ns, event->own_ns);
	return best->stat.name;
}

void neighbours_free(struct neighbours *neighbours)
{
	table_free(&neighbours->tasks);
}
