/*
 * A profile sees only threads that run, and tracing context switches would tax every one of them,
 * need root, and miss the thread that fell asleep before we came. So we sample sleep as well: at
 * each tick, look at the threads, and charge the time since the last look to the stack of each that
 * is asleep. A sleeping stack holds still and can be read from outside. The thread's count of
 * context switches proves that it did, and next time shows whether to read it again at all.
 *
 * With thousands of threads a tour takes several ticks, and each look stands for more time.
 */
#include "collect/sampler/waits.h"

#include <errno.h>

#include "base/clock.h"
#include "collect/sampler/sampler.h"
#include "collect/sampler/sleeper.h"

#define CPU_NS_PER_TICK (5 * NS_PER_MS)
#define CPU_NS_PER_FIRST_TICK (25 * NS_PER_MS) /* in the first tour, which reads every stack */
#define CPU_NS_AT_END (50 * NS_PER_MS)
#define LOOKS_BETWEEN_CHECKS 16
#define FIRST_COPY_BYTES ((size_t)16 * 1024)
#define LARGEST_COPY_BYTES ((size_t)256 * 1024)
#define COPY_GROWTH 4

struct stop {
	pid_t pid;
	pid_t tid;
};

struct waits {
	struct tasks *tasks;
	struct stacks *stacks;
	bool refusal_reported;

	ARRAY(struct stop) tour;
	size_t next_stop;
	uint64_t tours;
	uint64_t tour_start_ns;
	uint64_t last_tour_start_ns;

	struct user_calls calls;
	char copy[LARGEST_COPY_BYTES];
};

struct waits *waits_new(struct tasks *tasks, struct stacks *stacks)
{
	struct waits *waits = alloc_zeroed(1, sizeof(*waits));

	waits->tasks = tasks;
	waits->stacks = stacks;
	waits->tour_start_ns = clock_now_ns();
	return waits;
}

void waits_free(struct waits *waits)
{
	if (waits)
		array_free(&waits->tour);
	free(waits);
}

/* Starts small, since reading past the stack's end would touch whatever lies beyond it. */
static int unwind_sleeper(struct waits *waits, struct thread *thread)
{
	struct registers registers;
	int result = sleeper_registers(thread->process->pid, thread->tid, &registers);

	if (result < 0)
		return result;
	for (size_t size = FIRST_COPY_BYTES; size <= LARGEST_COPY_BYTES; size *= COPY_GROWTH) {
		struct stack_copy stack = { registers.values[REGISTER_SP], waits->copy, 0 };
		ssize_t got = sleeper_read(thread->tid, stack.address, waits->copy, size);

		if (got < 0)
			return (int)got;
		stack.size = got;
		tasks_unwind(waits->tasks, thread->process, &registers, &stack, &waits->calls);
		if (waits->calls.unwound.end != UNWIND_OUT_OF_STACK || stack.size < size)
			break;
	}
	return 0;
}

static void report_refusal(struct waits *waits, pid_t pid)
{
	struct error why;

	if (waits->refusal_reported)
		return;
	sleeper_explain_refusal(pid, &why);
	source_unavailable(waits->tasks->collection, WHAT_WAIT_STACKS, 0, &why);
	waits->refusal_reported = true;
}

/* Returns false if the stack could not be read, or the thread ran in the meantime. */
static bool read_nap(struct waits *waits, struct thread *thread, uint64_t switches)
{
	pid_t pid = thread->process->pid;
	struct nap *nap = &thread->nap;
	struct kernel_calls kernel;
	uint64_t switches_after;
	int result = unwind_sleeper(waits, thread);

	sleeper_kernel_calls(pid, thread->tid, &kernel);
	if (!sleeper_asleep(pid, thread->tid, &switches_after) || switches_after != switches)
		return false;
	if (result == -EPERM || result == -EACCES)
		report_refusal(waits, pid);
	if (result < 0)
		return false;

	nap->truncated = waits->calls.unwound.end != UNWIND_COMPLETE;
	/* A library loaded a moment ago may be unknown as yet, so a failure gets a second look. */
	nap->settled = !nap->truncated || nap->switches == switches;
	nap->switches = switches;
	nap->epoch = waits->stacks->epoch;
	nap->stack = stacks_user(waits->stacks, &waits->calls);
	while (kernel.count)
		nap->stack = stacks_kernel_function(waits->stacks, nap->stack,
						    kernel.names[--kernel.count]);
	return true;
}

static void look(struct waits *waits, struct stop stop)
{
	uint64_t now_ns = clock_now_ns();
	uint64_t switches = 0;
	bool asleep = sleeper_asleep(stop.pid, stop.tid, &switches);
	struct thread *thread = tasks_thread(waits->tasks, stop.pid, stop.tid);
	struct nap *nap = &thread->nap;
	uint64_t span_ns = now_ns - (nap->looked_ns ?: waits->last_tour_start_ns);
	bool unmoved =
		nap->settled && nap->switches == switches && nap->epoch == waits->stacks->epoch;

	nap->looked_ns = now_ns;
	if (!asleep || (!unmoved && !read_nap(waits, thread, switches)))
		return;

	struct record record = {
		.type = RECORD_WAIT,
		.time_ns = now_ns,
		.span_ns = span_ns,
		.wait = { stop.tid, nap->truncated ? SAMPLE_TRUNCATED : 0, nap->stack },
	};

	tasks_announce(waits->tasks, thread);
	writer_put(waits->tasks->collection->writer, &record);
}

static void plan_tour(struct waits *waits, const pid_list *processes)
{
	pid_list tids = { 0 };

	waits->tour.count = 0;
	waits->next_stop = 0;
	waits->tours++;
	waits->last_tour_start_ns = waits->tour_start_ns;
	waits->tour_start_ns = clock_now_ns();
	array_each(pid, processes) {
		proc_threads(*pid, &tids);
		array_each(tid, &tids)
			*array_push(&waits->tour) = (struct stop){ *pid, *tid };
	}
	array_free(&tids);
}

static uint64_t own_cpu_ns(void)
{
	return clock_read_ns(CLOCK_THREAD_CPUTIME_ID);
}

/* Returns whether the tour was completed before our CPU clock reached the deadline. */
static bool continue_tour(struct waits *waits, uint64_t deadline_ns)
{
	for (unsigned looks = 1; waits->next_stop < waits->tour.count; looks++) {
		if (looks % LOOKS_BETWEEN_CHECKS == 0 && own_cpu_ns() > deadline_ns)
			return false;
		look(waits, waits->tour.items[waits->next_stop++]);
	}
	return true;
}

void waits_observe(struct waits *waits, const pid_list *processes)
{
	if (waits->next_stop == waits->tour.count)
		plan_tour(waits, processes);
	continue_tour(waits,
		      own_cpu_ns() + (waits->tours == 1 ? CPU_NS_PER_FIRST_TICK : CPU_NS_PER_TICK));
}

void waits_conclude(struct waits *waits, const pid_list *processes)
{
	uint64_t deadline_ns = own_cpu_ns() + CPU_NS_AT_END;

	if (!continue_tour(waits, deadline_ns))
		return;
	plan_tour(waits, processes);
	continue_tour(waits, deadline_ns);
}
