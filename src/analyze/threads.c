#include "analyze/threads.h"

#include <sys/param.h>

#include "base/hash.h"
#include "recording/judgements.h"

/* From a system call to the function that is named for it, in a C library or a runtime. */
#define WRAPPER_FRAMES 4

struct thread *threads_get(struct threads *threads, uint64_t tid)
{
	struct thread *thread = table_get(&threads->all, &tid, sizeof(tid), sizeof(*thread));

	if (!thread->name)
		*thread = (struct thread){ .tid = tid, .name = "" };
	return thread;
}

void thread_time_add(struct thread_time *sum, const struct thread_time *more)
{
	sum->watched_ns += more->watched_ns;
	sum->running_ns += more->running_ns;
	sum->runnable_ns += more->runnable_ns;
	sum->working_running_ns += more->working_running_ns;
	sum->working_runnable_ns += more->working_runnable_ns;
	sum->awake_ns += more->awake_ns;
	sum->voluntary_switches += more->voluntary_switches;
	sum->involuntary_switches += more->involuntary_switches;
	sum->migrations += more->migrations;
}

void threads_add_time(struct thread *thread, const struct record *record,
		      const struct timeline *timeline)
{
	const struct scheduling_record *counts = &record->scheduling;
	bool working = tick_was_working(record);
	struct thread_time time = {
		.watched_ns = record_counted_ns(record),
		.running_ns = counts->running_ns,
		.runnable_ns = counts->runnable_ns,
		.working_running_ns = working ? counts->running_ns : 0,
		.working_runnable_ns = working ? counts->runnable_ns : 0,
		.awake_ns = tick_was_awake(record) ? record_counted_ns(record) : 0,
		.voluntary_switches = counts->voluntary_switches,
		.involuntary_switches = counts->involuntary_switches,
		.migrations = counts->migrations,
	};

	thread_time_add(&thread->time, &time);
	thread_time_add(series_at(&thread->series, timeline, record), &time);
	thread->has_runnable = counts->flags & SCHEDULING_HAS_RUNNABLE;
	thread->has_migrations = counts->flags & SCHEDULING_HAS_MIGRATIONS;
	thread->cpu = counts->cpu;
	thread->allowed_cpus = counts->allowed_cpus ?: thread->allowed_cpus;
}

/* Such as __libc_accept, accept4 and epoll_pwait2. */
static bool is_named_for(const char *function, const char *call)
{
	const char *found = strstr(function, call);

	return found && !found[strlen(call) + strspn(found + strlen(call), "24")];
}

/* Not poll, select or read, in which a client waits for one answer as often as not. */
static bool is_event_call(const struct frame *frame)
{
	const char *name = frame->function;
	/* A program's own on_accept() may wait for anything. */
	bool is_systems = (frame->flags & FRAME_KERNEL) || *name == '_' ||
			  strncmp(name, "accept", strlen("accept")) == 0;

	return is_named_for(name, "epoll_wait") || is_named_for(name, "epoll_pwait") ||
	       is_named_for(name, "EpollWait") || (is_systems && is_named_for(name, "accept"));
}

static bool is_event_wait(const struct stack *stack)
{
	for (int wrappers = 0; stack && wrappers < WRAPPER_FRAMES; stack = stack->caller) {
		if (is_event_call(stack->frame))
			return true;
		wrappers += !(stack->frame->flags & FRAME_KERNEL);
	}
	return false;
}

void threads_add_wait(struct thread *thread, const struct stack *stack, uint64_t span_ns)
{
	thread->waits_ns += span_ns;
	thread->event_waits_ns += is_event_wait(stack) ? span_ns : 0;
}

void threads_add_pooled_wait(struct threads *threads, const struct stack *stack)
{
	threads->has_pooled_event_waits |= is_event_wait(stack);
}

void threads_add_samples(struct threads *threads, struct thread *thread,
			 const struct function *function, struct weight weight)
{
	const void *key[] = { thread, function };
	struct function_amount *sum =
		array_slot(&threads->function_amounts,
			   numbering_of(&threads->amount_numbers, hash_bytes(key, sizeof(key))));

	sum->thread = thread;
	sum->hot.function = function;
	sum->hot.amount += weight.amount;
	weight_add(&thread->sampled, weight);
}

static bool function_is_probe(const struct function *function)
{
	return function && strstr(function->module, "memfd:whystall-");
}

static void rank_function(struct thread *thread, struct hot_function candidate)
{
	for (size_t i = 0; i < THREAD_HOT_FUNCTIONS; i++) {
		if (candidate.amount <= thread->hottest[i].amount)
			continue;

		struct hot_function displaced = thread->hottest[i];
		thread->hottest[i] = candidate;
		candidate = displaced;
	}
}

static int busiest_first(const void *left, const void *right)
{
	const struct thread *a = *(struct thread *const *)left, *b = *(struct thread *const *)right;

	return COMPARE(b->time.running_ns, a->time.running_ns) ?: COMPARE(b->sampled.amount, a->sampled.amount) ?: COMPARE(a->tid, b->tid);
}

void threads_finish(struct threads *threads)
{
	array_each(sum, &threads->function_amounts)
		if (sum->hot.amount > sum->thread->hottest[THREAD_HOT_FUNCTIONS - 1].amount &&
		    !function_is_probe(sum->hot.function))
			rank_function(sum->thread, sum->hot);
	table_each(struct thread, thread, &threads->all)
		if (thread->time.watched_ns || thread->sampled.samples)
			*array_push(&threads->active) = thread;
	array_sort(&threads->active, busiest_first);
}

void threads_free(struct threads *threads)
{
	table_each(struct thread, thread, &threads->all)
		array_free(&thread->series);
	table_free(&threads->all);
	array_free(&threads->function_amounts);
	numbering_free(&threads->amount_numbers);
	array_free(&threads->active);
}

struct thread_time thread_time_during(const struct thread *thread, struct period period,
				      const struct timeline *timeline)
{
	struct thread_time sum = { 0 };

	array_each(time, &thread->series) {
		uint64_t middle_ns =
			timeline->origin_ns + time->start_ns + timeline->interval_ns / 2;

		if (middle_ns >= period.from_ns && middle_ns < period.to_ns)
			thread_time_add(&sum, time);
	}
	return sum;
}

/* The scheduler books time in steps, so a short span can be handed a little more than it holds. */
static double watched_pct(uint64_t ns, const struct thread_time *time)
{
	return time->watched_ns
		       ? percent(ns, MAX(time->watched_ns, time->running_ns + time->runnable_ns))
		       : NAN;
}

double thread_running_pct(const struct thread_time *time)
{
	return watched_pct(time->running_ns, time);
}

double thread_runnable_pct(const struct thread *thread, const struct thread_time *time)
{
	return thread->has_runnable ? watched_pct(time->runnable_ns, time) : NAN;
}

double thread_blocked_pct(const struct thread_time *time)
{
	uint64_t unblocked_ns = MAX(time->running_ns + time->runnable_ns, time->awake_ns);

	return watched_pct(time->watched_ns - MIN(unblocked_ns, time->watched_ns), time);
}
