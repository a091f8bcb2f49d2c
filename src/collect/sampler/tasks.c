/*
 * What is born during the recording is known from the kernel's records, which hold even if it has
 * died before we read them. What was there before is read from /proc when it first matters.
 *
 * Exits are found by asking, not from records: a record can be lost, and an exiting thread is
 * still sampled after its own.
 */
#include "collect/sampler/tasks.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>

#include "base/clock.h"

/* A thread that was seen asleep so lately is not asked after. There may be thousands. */
#define SIGHTING_HOLDS_NS (2 * NS_PER_S)

static struct record thread_record(const struct thread *thread)
{
	return (struct record){
		.type = RECORD_THREAD,
		.time_ns = clock_now_ns(),
		.thread = { .tid = thread->tid, .pid = thread->process->pid, .name = thread->name },
	};
}

void tasks_announce(struct tasks *tasks, struct thread *thread)
{
	if (thread->announced)
		return;

	struct record record = thread_record(thread);

	writer_put(tasks->collection->writer, &record);
	thread->announced = true;
}

/* On a whole machine, only the threads that get sampled are worth a record. */
static void set_name(struct tasks *tasks, struct thread *thread, const char *name)
{
	bool announce = thread->announced || target_is_program(tasks->collection->target);

	snprintf(thread->name, sizeof(thread->name), "%s", name);
	thread->announced = false;
	if (announce && *name)
		tasks_announce(tasks, thread);
}

static void leave_process(struct tasks *tasks, struct process *process)
{
	if (!process || --process->threads)
		return;
	space_free(process->space);
	table_remove(&tasks->processes, process);
}

/* Replaces any earlier thread that had the id. */
static struct thread *add_thread(struct tasks *tasks, struct process *process, pid_t tid,
				 const char *name)
{
	struct thread *thread = table_get(&tasks->threads, &tid, sizeof(tid), sizeof(*thread));

	process->threads++;
	leave_process(tasks, thread->process);
	*thread = (struct thread){ .tid = tid, .process = process };
	set_name(tasks, thread, name);
	return thread;
}

/* Takes over the space. The caller must give the process a thread. */
static struct process *add_process(struct tasks *tasks, pid_t pid, struct space *space)
{
	struct process *process = table_get(&tasks->processes, &pid, sizeof(pid), sizeof(*process));

	space_free(process->space);
	process->pid = pid;
	process->space = space;
	return process;
}

static struct process *find_process(const struct tasks *tasks, pid_t pid)
{
	return table_find(&tasks->processes, &pid, sizeof(pid));
}

static struct thread *find_thread(const struct tasks *tasks, pid_t pid, pid_t tid)
{
	struct thread *thread = table_find(&tasks->threads, &tid, sizeof(tid));

	return thread && thread->process->pid == pid ? thread : NULL;
}

/* A process that is gone, or closed to us, keeps what is known of it. */
static void read_mappings(const struct tasks *tasks, struct process *process)
{
	struct error ignored;

	space_map_current(process->space, &ignored);
	process->doubts_settled = tasks->doubts;
}

struct thread *tasks_thread(struct tasks *tasks, pid_t pid, pid_t tid)
{
	struct thread *thread = find_thread(tasks, pid, tid);
	struct proc_stat stat;

	if (thread)
		return thread;

	struct process *process = find_process(tasks, pid);
	if (!process) {
		process = add_process(tasks, pid,
				      space_new(tasks->symbols, proc_live_thread(pid) ?: pid));
		read_mappings(tasks, process);
	}
	if (tid == 0)
		return add_thread(tasks, process, tid, "swapper");
	return add_thread(tasks, process, tid, proc_stat(pid, tid, &stat) == 0 ? stat.name : "");
}

void tasks_fork(struct tasks *tasks, const struct perf_task *fork)
{
	/* Tasks outside our PID namespace have no ids here. */
	if (fork->tid == 0 || fork->tid == fork->parent_tid)
		return;

	const struct thread *parent = tasks_thread(tasks, fork->parent_pid, fork->parent_tid);
	struct process *process = parent->process;

	if (fork->pid != fork->parent_pid) {
		process = add_process(tasks, fork->pid, space_fork(process->space, fork->pid));
		target_adopt(tasks->collection->target, fork->pid, fork->parent_pid,
			     perf_origin(&fork->header)->time_ns);
	}
	add_thread(tasks, process, fork->tid, parent->name);
}

void tasks_rename(struct tasks *tasks, const struct perf_comm *comm)
{
	if (comm->tid == 0)
		return;
	if (comm->header.misc & PERF_RECORD_MISC_COMM_EXEC) {
		struct process *process = find_process(tasks, comm->pid);

		if (process)
			space_exec(process->space);
		else
			process =
				add_process(tasks, comm->pid, space_new(tasks->symbols, comm->pid));
		/* What was read to settle a doubt is gone, and a later exec may be unheard. */
		process->doubts_settled = 0;
		add_thread(tasks, process, comm->tid, comm->name)->in_exec = true;
		return;
	}

	struct thread *thread = tasks_thread(tasks, comm->pid, comm->tid);

	if (perf_origin(&comm->header)->time_ns >= thread->name_read_ns)
		set_name(tasks, thread, comm->name);
}

void tasks_map(struct tasks *tasks, const struct perf_mmap2 *mmap)
{
	/* A process that is not known yet will be read whole, if it ever matters. */
	struct process *process = mmap->pid ? find_process(tasks, mmap->pid) : NULL;
	struct mapping mapping = perf_mapping(mmap);

	if (process)
		space_map(process->space, &mapping);
}

/* An exec that went unheard has changed the name as well as the code. */
static void read_name(struct tasks *tasks, pid_t pid)
{
	struct thread *first = find_thread(tasks, pid, pid);
	struct proc_stat stat;
	uint64_t now_ns = clock_now_ns();

	if (!first || proc_stat(pid, pid, &stat) < 0)
		return;
	first->name_read_ns = now_ns;
	if (strcmp(first->name, stat.name) != 0)
		set_name(tasks, first, stat.name);
}

void tasks_unwind(struct tasks *tasks, struct process *process, const struct registers *registers,
		  const struct stack_copy *stack, struct user_calls *calls)
{
	calls->space = process->space;
	for (;;) {
		calls->unwound = unwind(calls->space, registers, stack, calls->addresses,
					LENGTH(calls->addresses));
		if (process->doubts_settled == tasks->doubts)
			return;
		/* From unknown code, a guess at the frame may also lead off the stack. */
		if (calls->unwound.end != UNWIND_FAILED &&
		    space_has_code(calls->space, registers->values[REGISTER_PC]))
			return;
		read_mappings(tasks, process);
		read_name(tasks, process->pid);
	}
}

static void remove_thread(struct tasks *tasks, struct thread *thread)
{
	struct record record = thread_record(thread);

	writer_retire(tasks->collection->writer, &record);
	leave_process(tasks, thread->process);
	table_remove(&tasks->threads, thread);
}

static bool has_exited(const struct thread *thread)
{
	return tgkill(thread->process->pid, thread->tid, 0) < 0 && errno == ESRCH;
}

void tasks_sweep(struct tasks *tasks, uint64_t read_ns)
{
	table_each(struct thread, thread, &tasks->threads) {
		if (thread->gone_ns == 0 && thread->sighted_ns + SIGHTING_HOLDS_NS < read_ns &&
		    has_exited(thread))
			thread->gone_ns = clock_now_ns();
		else if (thread->gone_ns != 0 && thread->gone_ns < read_ns)
			remove_thread(tasks, thread);
	}
}

void tasks_free(struct tasks *tasks)
{
	table_each(struct process, process, &tasks->processes)
		space_free(process->space);
	table_free(&tasks->processes);
	table_free(&tasks->threads);
}
