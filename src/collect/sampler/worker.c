#include "collect/sampler/worker.h"

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>

#include "base/clock.h"
#include "collect/sampler/accesses.h"
#include "collect/sampler/live_stack.h"
#include "collect/sampler/plan.h"
#include "collect/sampler/rate_limit.h"
#include "collect/sampler/sampler.h"
#include "collect/sampler/waits.h"
#include "stacks/code.h"

#define DEEP_ABOVE_BYTES (SHALLOW_STACK_BYTES * 3 / 4)
#define SWEEP_INTERVAL_NS (NS_PER_S / 2)
/* A worker that never catches up still does its chores now and then. */
#define RECORDS_BETWEEN_CHORES 16384

struct worker {
	struct collection *collection;
	struct perf_queue *queue;
	struct sides *sides;
	struct tops *tops;
	pid_t own_pid;
	pthread_t thread;

	_Atomic uint64_t samples;
	_Atomic uint64_t deep_samples;
	_Atomic unsigned doubts;

	struct symbols *symbols;
	struct stacks stacks;
	struct tasks tasks;
	struct waits waits;
	struct rate_limit rate_limit;
	struct hot_code hot_code;
	struct variable_names variables;
	pid_list first_processes;
	uint64_t swept_ns;
	struct user_calls calls;
};

/* Packets are often handled in an interrupt that finds the CPU idle. That is work all the same. */
static bool is_in_interrupt(const struct stack *stack)
{
	static const char *const handlers[] = { "__do_softirq", "handle_softirqs",
						"handle_irq_event" };

	for (; stack; stack = stack->caller) {
		for (size_t i = 0; i < LENGTH(handlers); i++) {
			if (strcmp(stack->frame->function, handlers[i]) == 0)
				return true;
		}
	}
	return false;
}

static bool is_duplicate(const struct worker *worker, struct thread *thread, uint64_t event_id)
{
	unsigned generation = perf_watch_generation(worker->sides->watch, event_id);

	if (generation < thread->generation)
		return true;
	thread->generation = generation;
	return false;
}

/* Samples from before the last attempt say nothing of how it went. */
static void reach_further(struct thread *thread, uint64_t time_ns, const struct stack_copy *stack,
			  struct unwind_result unwound)
{
	if (unwound.end != UNWIND_OUT_OF_STACK || time_ns <= thread->reached_ns)
		return;

	uint64_t end = stack->address + unwound.used_bytes;
	bool is_below_top = end < thread->top.address &&
			    thread->top.address - stack->address <= DEEP_STACK_BYTES;

	live_stack_reach(thread->tid, stack, is_below_top ? thread->top.address : end);
	thread->reached_ns = clock_now_ns();
}

/* Returns whether it was unwound. */
static bool unwind_sample(struct worker *worker, struct thread *thread, uint64_t time_ns,
			  const struct perf_stack_sample *sample, struct sample_record *out)
{
	struct registers registers = { 0 };

	registers_from_perf(&registers, sample->registers);

	struct stack_copy stack = { registers.values[REGISTER_SP], sample->stack,
				    sample->stack_bytes };
	struct space *space = thread->process->space;

	/* Until exec returns, the registers are those of a program that is no more. */
	thread->in_exec &= !space_has_code(space, registers.values[REGISTER_PC]);
	if (thread->in_exec && sample->callchain_length)
		return false;
	tasks_unwind(&worker->tasks, thread->process, &registers, &stack, &worker->calls);
	tops_learn(worker->tops, thread->tid, &thread->top, &stack, worker->calls.unwound);
	reach_further(thread, time_ns, &stack, worker->calls.unwound);
	out->stack = stacks_user(&worker->stacks, &worker->calls);
	out->flags = worker->calls.unwound.end == UNWIND_COMPLETE ? 0 : SAMPLE_TRUNCATED;
	if (!sample->callchain_length)
		hot_code_hit(&worker->hot_code, space, registers.values[REGISTER_PC],
			     worker->collection->writer);
	return true;
}

/* The stack is NULL if there is nothing to record. */
static struct sample_record name_stack(struct worker *worker, struct thread *thread,
				       const struct perf_sample_start *start, bool is_main)
{
	struct perf_stack_sample sample = perf_stack_sample(&start->header, REGISTER_COUNT);
	struct sample_record named = { start->tid, start->cpu, .period = start->period };

	if (sample.registers && unwind_sample(worker, thread, start->time_ns, &sample, &named) &&
	    is_main) {
		worker->samples++;
		worker->deep_samples += worker->calls.unwound.used_bytes > DEEP_ABOVE_BYTES;
	}
	named.stack = stacks_kernel(&worker->stacks, named.stack, sample.callchain,
				    sample.callchain_length);
	if (start->tid == 0 && !sample.registers && !is_in_interrupt(named.stack))
		named.stack = NULL;
	return named;
}

static void name_leaf(struct worker *worker, const struct thread *thread,
		      const struct perf_leaf_sample *sample, struct side_label label,
		      struct event_sample_record *out)
{
	struct space *space = thread->process->space;

	if (sample->start.header.size < sizeof(*sample))
		return;
	if (label.has_addresses)
		access_describe(out, sample, &worker->variables);
	if ((sample->start.header.misc & PERF_RECORD_MISC_CPUMODE_MASK) != PERF_RECORD_MISC_USER) {
		out->stack = stacks_kernel(&worker->stacks, NULL, &sample->ip, 1);
		return;
	}
	out->stack = stacks_user_leaf(&worker->stacks, space, sample->ip);
	if (label.purpose != SAMPLED_FOR_FIGURES)
		hot_code_hit(&worker->hot_code, space, sample->ip, worker->collection->writer);
}

static struct event_sample_record name_side_sample(struct worker *worker, struct thread *thread,
						   const struct perf_sample_start *start,
						   struct side_label label)
{
	struct event_sample_record out = { label.event, start->tid, start->cpu,
					   .period = start->period };

	if (label.purpose == SAMPLED_ON_REQUEST) {
		struct sample_record named = name_stack(worker, thread, start, false);

		out.stack = named.stack;
		out.flags = named.flags;
	} else {
		name_leaf(worker, thread, (const void *)start, label, &out);
	}
	return out;
}

static void take_sample(struct worker *worker, const struct perf_sample_start *start)
{
	struct side_label label;
	bool is_side = sides_find(worker->sides, start->event_id, &label);

	if (!is_side)
		worker->rate_limit.sampled_ns += NS_PER_S / worker->sides->hz;
	/* A thread in its very last moments has the id -1. */
	if ((pid_t)start->pid == worker->own_pid || (pid_t)start->tid < 0)
		return;

	struct thread *thread = tasks_thread(&worker->tasks, start->pid, start->tid);
	struct record record = { .type = RECORD_SAMPLE, .time_ns = start->time_ns };
	const struct stack *stack = NULL;

	if (is_side) {
		record.type = RECORD_EVENT_SAMPLE;
		record.event_sample = name_side_sample(worker, thread, start, label);
		stack = record.event_sample.stack;
	} else if (!is_duplicate(worker, thread, start->event_id)) {
		record.sample = name_stack(worker, thread, start, true);
		stack = record.sample.stack;
	}
	if (!stack)
		return;
	tasks_announce(&worker->tasks, thread);
	writer_put(worker->collection->writer, &record);
}

static void take_kernel_symbol(struct worker *worker, const struct perf_ksymbol *symbol)
{
	if (!(symbol->flags & PERF_RECORD_KSYMBOL_FLAGS_UNREGISTER))
		kernel_announce(worker->stacks.kernel, symbol->address, symbol->size, symbol->name);
}

static void take_throttle(struct worker *worker, const struct perf_event_header *record)
{
	struct side_label label = { .name = "" };

	sides_find(worker->sides, perf_origin(record)->event_id, &label);
	rate_limit_take(&worker->rate_limit, record, label.name);
}

static void take(struct worker *worker, const struct perf_event_header *record)
{
	switch (record->type) {
	case PERF_RECORD_SAMPLE:
		/* A watch that failed halfway may have left some. */
		if (worker->sides->watch)
			take_sample(worker, (const void *)record);
		break;
	case PERF_RECORD_FORK:
		tasks_fork(&worker->tasks, (const void *)record);
		break;
	case PERF_RECORD_COMM:
		/* An exec is about to replace the code that earlier sightings refer to. */
		waits_record(&worker->waits, perf_origin(record)->time_ns);
		tasks_rename(&worker->tasks, (const void *)record);
		break;
	case PERF_RECORD_MMAP2:
		tasks_map(&worker->tasks, (const void *)record);
		break;
	case PERF_RECORD_KSYMBOL:
		take_kernel_symbol(worker, (const void *)record);
		break;
	case PERF_RECORD_THROTTLE:
	case PERF_RECORD_UNTHROTTLE:
		take_throttle(worker, record);
		break;
	default:
		break;
	}
}

/* backlog_ns is how far the queue has been read, or 0 if to its end. */
static void do_chores(struct worker *worker, uint64_t backlog_ns)
{
	uint64_t now_ns = clock_now_ns();

	waits_record(&worker->waits, backlog_ns ?: UINT64_MAX);
	stacks_trim(&worker->stacks);
	if (now_ns - worker->swept_ns < SWEEP_INTERVAL_NS)
		return;
	/* The latest records may not be queued yet, but those from before the last sweep are. */
	tasks_sweep(&worker->tasks, backlog_ns ?: worker->swept_ns);
	worker->swept_ns = now_ns;
	rate_limit_report(&worker->rate_limit, worker->collection);
}

static void read_queue(struct worker *worker)
{
	const struct perf_event_header *record;

	for (unsigned count = 1; (record = perf_queue_next(worker->queue)); count++) {
		worker->tasks.doubts = worker->doubts;
		take(worker, record);
		if (count % RECORDS_BETWEEN_CHORES == 0)
			do_chores(worker, perf_origin(record)->time_ns);
	}
	worker->tasks.doubts = worker->doubts;
	do_chores(worker, 0);
}

/* A process that was there before us can be read only while it lives, so lose no time. */
static void meet_running_processes(struct worker *worker)
{
	pid_list tids = { 0 };

	array_each(pid, &worker->first_processes) {
		proc_threads(*pid, &tids);
		array_each(tid, &tids)
			tasks_thread(&worker->tasks, *pid, *tid);
	}
	array_free(&tids);
}

static void *run(void *argument)
{
	struct worker *worker = argument;
	struct error why;

	pthread_setname_np(pthread_self(), "whystall-unwind");
	meet_running_processes(worker);
	while (perf_queue_wait(worker->queue))
		read_queue(worker);
	rate_limit_report(&worker->rate_limit, worker->collection);
	if (kernel_check(worker->stacks.kernel, &why) < 0)
		source_unavailable(worker->collection, WHAT_KERNEL_STACKS, 0, &why);
	return NULL;
}

static void worker_free(struct worker *worker)
{
	rate_limit_free(&worker->rate_limit);
	hot_code_free(&worker->hot_code);
	variable_names_free(&worker->variables);
	tasks_free(&worker->tasks);
	stacks_free(&worker->stacks);
	symbols_free(worker->symbols);
	array_free(&worker->first_processes);
	free(worker);
}

int worker_start(struct worker **out, struct sides *sides, struct perf_queue *queue,
		 struct lookout *lookout, struct tops *tops, struct error *err)
{
	struct collection *collection = sides->collection;
	struct worker *worker = alloc_zeroed(1, sizeof(*worker));

	worker->collection = collection;
	worker->queue = queue;
	worker->sides = sides;
	worker->tops = tops;
	worker->own_pid = getpid();
	worker->symbols = symbols_new();
	stacks_init(&worker->stacks, worker->symbols);
	worker->tasks = (struct tasks){ .collection = collection, .symbols = worker->symbols };
	worker->waits.lookout = lookout;
	worker->waits.tasks = &worker->tasks;
	worker->waits.stacks = &worker->stacks;
	if (collection->target->kind == TARGET_PROCESS) {
		array_each(pid, &collection->target->processes)
			*array_push(&worker->first_processes) = *pid;
	}

	int code = pthread_create(&worker->thread, NULL, run, worker);
	if (code) {
		worker_free(worker);
		return error_set(err, code, "cannot start the thread that unwinds stacks: %s",
				 strerror(code));
	}
	*out = worker;
	return 0;
}

void worker_doubt(struct worker *worker)
{
	worker->doubts++;
}

struct stack_depths worker_depths(const struct worker *worker)
{
	return (struct stack_depths){ worker->samples, worker->deep_samples };
}

void worker_finish(struct worker *worker)
{
	if (!worker)
		return;
	pthread_join(worker->thread, NULL);
	worker_free(worker);
}
