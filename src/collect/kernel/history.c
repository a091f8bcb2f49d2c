/*
 * Events nest: a softirq runs in a system call, and an interrupt lands in the softirq. Each
 * thread has a running total of its events' own time, so an event's own time is its span less
 * what that total gained meanwhile. No kind nests in itself, so each needs just one open slot.
 */
#include "collect/kernel/history.h"

#include <sys/param.h>
#include <sys/syscall.h>

#include "base/clock.h"

#define KEEP_NS (10 * NS_PER_S)
#define MOST_EVENTS ((size_t)256 * 1024)
#define MOST_NAMES 16384
/* A wait for the CPU that is longer than this is no longer part of being woken. */
#define WAKING_NS (200 * NS_PER_US)

struct thread_history *history_thread(const struct history *history, pid_t tid)
{
	return table_find(&history->threads, &tid, sizeof(tid));
}

static const char *keep_name(struct history *history, const char *name)
{
	size_t size = name ? strlen(name) + 1 : 0;
	char *kept = name ? table_find(&history->names, name, size) : NULL;

	if (kept || !name || table_count(&history->names) >= MOST_NAMES)
		return kept;
	return memcpy(table_get(&history->names, name, size, size), name, size);
}

static bool is_open(const struct open_event *open)
{
	return open->event.start_ns != 0;
}

static bool is_in_kernel(const struct thread_history *thread)
{
	for (int kind = 0; kind < KERNEL_KIND_COUNT; kind++)
		if (kind != KERNEL_SIGNAL && is_open(&thread->open[kind]))
			return true;
	return false;
}

static struct open_event begin(struct history *history, const struct thread_history *thread,
			       const struct mark *mark)
{
	struct past_event event = {
		.start_ns = mark->time_ns,
		.name = keep_name(history, mark->name),
		.address = mark->address,
		.instruction = mark->instruction,
		.number = (int32_t)mark->number,
		.kind = mark->kind,
		.flags = is_in_kernel(thread) ? KERNEL_EVENT_NESTED : 0,
	};

	return (struct open_event){ event, thread->accounted_ns };
}

/* The usual duration steps towards each new one, and so settles on their median. */
static void follow_habit(struct thread_history *thread, struct past_event *event)
{
	struct habit *habit = &thread->habits[event->kind];

	if (event->kind == KERNEL_SYSCALL)
		habit = table_get(&thread->syscall_habits, &event->number, sizeof(event->number),
				  sizeof(*habit));
	event->occurrences = ++habit->occurrences;
	event->usual_ns = habit->usual_ns;

	uint64_t step_ns = habit->usual_ns / 8 + 1;
	if (habit->occurrences == 1)
		habit->usual_ns = event->own_ns;
	else if (event->own_ns > habit->usual_ns)
		habit->usual_ns = MIN(habit->usual_ns + step_ns, event->own_ns);
	else if (event->own_ns < habit->usual_ns)
		habit->usual_ns = MAX(habit->usual_ns - step_ns, event->own_ns);
}

static void finish(struct history *history, struct thread_history *thread, struct open_event *open,
		   uint64_t end_ns)
{
	struct past_event event = open->event;

	open->event = (struct past_event){ 0 };
	if (!event.start_ns || end_ns < event.start_ns)
		return;

	uint64_t span_ns = end_ns - event.start_ns;
	event.end_ns = end_ns;
	event.own_ns = span_ns - MIN(span_ns, thread->accounted_ns - open->accounted_ns);
	thread->accounted_ns += event.own_ns;
	follow_habit(thread, &event);
	*array_push(&thread->events) = event;
	history->event_count++;
}

static bool is_named(const struct mark *mark, const char *name)
{
	return mark->name && strcmp(mark->name, name) == 0;
}

/* Newer x86-64 kernels reach their probes by system calls, which the program never made. */
static bool is_uprobes_own(int64_t syscall)
{
	enum {
		URETPROBE = 335,
		UPROBE = 336
	}; /* unused on arm64 */

	return syscall == URETPROBE || syscall == UPROBE;
}

static void enter(struct history *history, struct thread_history *thread, const struct mark *mark)
{
	struct open_event *open = &thread->open[mark->kind];
	struct open_event *fault = &thread->open[KERNEL_PAGE_FAULT];

	if (mark->kind == KERNEL_SYSCALL && mark->number == SYS_rt_sigreturn) {
		finish(history, thread, &thread->open[KERNEL_SIGNAL], mark->time_ns);
		return;
	}
	if (mark->kind == KERNEL_SYSCALL && is_uprobes_own(mark->number))
		return;
	/* arm64 handles its IPIs and its timer as IRQs. The former have tracepoints of their own.
	 */
	if (mark->kind == KERNEL_IRQ && is_named(mark, "IPI"))
		return;
	/* A fault that fails has no end but its signal, and none at all if that goes unseen. */
	if (mark->kind == KERNEL_SIGNAL)
		finish(history, thread, fault, mark->time_ns);
	if (mark->kind == KERNEL_SYSCALL)
		fault->event.start_ns = 0;

	open->event.start_ns = 0;
	*open = begin(history, thread, mark);
	if (mark->kind == KERNEL_IRQ && is_named(mark, "arch_timer"))
		open->event.kind = KERNEL_TIMER;
}

static void add_whole(struct history *history, struct thread_history *thread,
		      const struct mark *mark)
{
	struct open_event open = begin(history, thread, mark);

	open.event.start_ns -= mark->number;
	finish(history, thread, &open, mark->time_ns);
}

static void switch_out(struct history *history, struct thread_history *thread,
		       const struct mark *mark)
{
	const struct open_event *syscall = &thread->open[KERNEL_SYSCALL];
	struct past_event successor = thread->away.event;
	struct past_event *event = &thread->away.event;

	thread->away = begin(history, thread, mark);
	thread->woken_ns = 0;
	event->name = successor.name;
	event->left_cpu_idle = successor.left_cpu_idle;
	event->number = is_open(syscall) ? syscall->event.number : NO_SYSCALL;
}

static void switch_in(struct history *history, struct thread_history *thread,
		      const struct mark *mark)
{
	struct open_event *away = &thread->away;

	if (is_open(away) && thread->woken_ns && !away->event.left_cpu_idle &&
	    mark->time_ns > thread->woken_ns + WAKING_NS) {
		finish(history, thread, away, thread->woken_ns);
		*away = begin(
			history, thread,
			&(struct mark){ .kind = KERNEL_PREEMPTED, .time_ns = thread->woken_ns });
	}
	finish(history, thread, away, mark->time_ns);
}

static void wake(struct thread_history *thread, const struct mark *mark)
{
	if (!is_open(&thread->away) || thread->away.event.kind != KERNEL_BLOCKED ||
	    thread->woken_ns)
		return;
	thread->woken_ns = mark->time_ns;
	thread->away.event.waker = (int32_t)mark->number;
}

static void remove_thread(struct history *history, struct thread_history *thread)
{
	history->event_count -= thread->events.count;
	array_free(&thread->events);
	array_free(&thread->readings);
	table_free(&thread->syscall_habits);
	table_remove(&history->threads, thread);
}

static void add_thread(struct history *history, const struct mark *mark)
{
	struct thread_history *thread = history_thread(history, mark->tid);

	if (thread && !thread->ended_ns)
		return;
	if (thread)
		remove_thread(history, thread);
	thread = table_get(&history->threads, &mark->tid, sizeof(mark->tid), sizeof(*thread));
	thread->pid = mark->pid;
	thread->tid = mark->tid;
	thread->whole_from_ns = mark->time_ns;
}

void history_add(struct history *history, const struct mark *mark)
{
	struct thread_history *thread = history_thread(history, mark->tid);

	if (mark->type == MARK_BEGIN)
		add_thread(history, mark);
	else if (!thread)
		return;

	switch (mark->type) {
	case MARK_END:
		thread->ended_ns = mark->time_ns;
		break;
	case MARK_ENTER:
		enter(history, thread, mark);
		break;
	case MARK_LEAVE:
		finish(history, thread, &thread->open[mark->kind], mark->time_ns);
		break;
	case MARK_WHOLE:
		add_whole(history, thread, mark);
		break;
	case MARK_SUCCESSOR:
		thread->away.event = (struct past_event){ .name = keep_name(history, mark->name),
							  .left_cpu_idle = mark->number == 0 };
		break;
	case MARK_SWITCH_OUT:
		switch_out(history, thread, mark);
		break;
	case MARK_SWITCH_IN:
		switch_in(history, thread, mark);
		break;
	case MARK_WAKE:
		wake(thread, mark);
		break;
	default:
		break;
	}
}

void history_resume(struct history *history, const struct mark *mark, unsigned unwatched_kinds,
		    bool is_running)
{
	add_thread(history, mark);

	struct thread_history *thread = history_thread(history, mark->tid);

	thread->whole_from_ns = mark->time_ns;
	thread->unwatched_kinds = unwatched_kinds;
	memset(thread->open, 0, sizeof(thread->open));
	thread->away = (struct open_event){ 0 };
	if (!is_running)
		switch_out(history, thread,
			   &(struct mark){ .kind = KERNEL_BLOCKED, .time_ns = mark->time_ns });
}

uint64_t history_away_since_ns(const struct thread_history *thread)
{
	return thread->away.event.start_ns;
}

void history_add_reading(struct history *history, pid_t tid, const struct reading *reading)
{
	struct thread_history *thread = history_thread(history, tid);

	if (thread)
		*array_push(&thread->readings) = *reading;
}

void history_add_loss(struct history *history, struct time_span span)
{
	*array_push(&history->losses) = span;
}

void history_break(struct history *history)
{
	table_each(struct thread_history, thread, &history->threads)
		memset(thread->open, 0, sizeof(thread->open));
}

bool history_is_whole(const struct history *history, const struct thread_history *thread,
		      struct time_span span)
{
	array_each(loss, &history->losses)
		if (loss->start_ns < span.end_ns && loss->end_ns > span.start_ns)
			return false;
	return span.start_ns >= thread->whole_from_ns &&
	       (!thread->ended_ns || span.end_ns <= thread->ended_ns);
}

/* Removes items from the front of an array for as long as the condition on `first` holds. */
#define drop_while(array, first, condition)                               \
	do {                                                              \
		size_t gone_ = 0;                                         \
		array_each(first, array) {                                \
			if (!(condition))                                 \
				break;                                    \
			gone_++;                                          \
		}                                                         \
		(array)->count -= gone_;                                  \
		if (gone_)                                                \
			memmove((array)->items, (array)->items + gone_,   \
				array_item_size(array) * (array)->count); \
	} while (0)

static void forget_before(struct history *history, struct thread_history *thread, uint64_t time_ns)
{
	size_t had = thread->events.count;

	drop_while(&thread->events, event, event->end_ns < time_ns);
	drop_while(&thread->readings, reading, reading->time_ns < time_ns);
	if (thread->events.count == had)
		return;
	thread->whole_from_ns = MAX(thread->whole_from_ns, time_ns);
	history->event_count -= had - thread->events.count;
	if (thread->events.capacity > 4 * thread->events.count) {
		thread->events.capacity = 2 * thread->events.count + 1;
		thread->events.items = alloc_resize(thread->events.items, thread->events.capacity,
						    sizeof(struct past_event));
	}
}

/* The busiest threads lose their older half. */
static void shed_load(struct history *history)
{
	size_t fair_count = history->event_count / table_count(&history->threads);

	table_each(struct thread_history, thread, &history->threads)
		if (thread->events.count && thread->events.count >= fair_count)
			forget_before(history, thread,
				      thread->events.items[thread->events.count / 2].end_ns + 1);
}

void history_trim(struct history *history, uint64_t now_ns)
{
	uint64_t old_ns = now_ns - MIN(now_ns, KEEP_NS);

	table_each(struct thread_history, thread, &history->threads) {
		if (thread->ended_ns && thread->ended_ns + NS_PER_S < now_ns)
			remove_thread(history, thread);
		else
			forget_before(history, thread, old_ns);
	}
	array_each(loss, &history->losses)
		if (loss->end_ns < old_ns)
			table_each(struct thread_history, thread, &history->threads)
				thread->whole_from_ns = MAX(thread->whole_from_ns, loss->end_ns);
	drop_while(&history->losses, loss, loss->end_ns < old_ns);
	while (history->event_count > MOST_EVENTS)
		shed_load(history);
}

void history_free(struct history *history)
{
	table_each(struct thread_history, thread, &history->threads)
		remove_thread(history, thread);
	table_free(&history->threads);
	table_free(&history->names);
	array_free(&history->losses);
}
