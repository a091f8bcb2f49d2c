#include "analyze/cause_events.h"

#include <sys/param.h>

struct interval_key {
	uint64_t tid;
	uint64_t end_ns;
	uint64_t span_ns;
};

static const enum cause causes[KERNEL_KIND_COUNT] = {
	[KERNEL_TIMER] = CAUSE_TIMER,
	[KERNEL_IRQ] = CAUSE_IRQ,
	[KERNEL_IPI] = CAUSE_IPI,
	[KERNEL_SOFTIRQ] = CAUSE_SOFTIRQ,
	[KERNEL_NMI] = CAUSE_NMI,
	[KERNEL_PREEMPTED] = CAUSE_PREEMPTED,
	[KERNEL_THROTTLED] = CAUSE_THROTTLED,
	[KERNEL_BLOCKED] = CAUSE_BLOCKED,
	[KERNEL_PAGE_FAULT] = CAUSE_PAGE_FAULT,
	[KERNEL_SYSCALL] = CAUSE_SYSCALL,
	[KERNEL_SIGNAL] = CAUSE_SIGNAL,
};

static struct kernel_view *view_of(struct kernel_events *events, uint64_t id)
{
	return table_get(&events->views, &id, sizeof(id), sizeof(struct kernel_view));
}

static void add_view(struct kernel_events *events, const struct record *record)
{
	const struct kernel_view_record *seen = &record->kernel_view;
	struct interval_key key = { seen->tid, record->time_ns, record->span_ns };
	uint64_t *id = table_get(&events->intervals, &key, sizeof(key), sizeof(*id));
	struct kernel_view *view = view_of(events, seen->id);

	*id = seen->id;
	view->seen = *seen;
	if (record->time_ns - record->span_ns < events->from_ns)
		view->seen.complete_kinds = 0;
	events->lost += seen->lost_events;
	events->traced |= (seen->complete_kinds & KERNEL_BIT(KERNEL_SYSCALL)) != 0;
}

static void add_event(struct kernel_events *events, const struct record *record)
{
	const struct kernel_event_record *event = &record->kernel_event;

	if (event->kind >= KERNEL_KIND_COUNT)
		return;

	struct kernel_view *view = view_of(events, event->view);
	*array_push(&view->events) = (struct cause_event){
		.cause = causes[event->kind],
		.culprit = arena_string(&events->strings, event->culprit ?: ""),
		.detail = arena_string(&events->strings, event->detail ?: ""),
		.start_ns = record->time_ns - record->span_ns,
		.span_ns = record->span_ns,
		.own_ns = MIN(event->own_ns, record->span_ns),
		.count = event->count ?: 1,
		.flags = event->flags,
		.occurrences = event->occurrences,
		.usual_ns = event->usual_ns,
	};
}

void kernel_events_add(struct kernel_events *events, const struct record *record)
{
	if (record->type == RECORD_KERNEL_VIEW)
		add_view(events, record);
	else if (record->type == RECORD_KERNEL_EVENT)
		add_event(events, record);
}

static int by_start(const void *left, const void *right)
{
	const struct cause_event *a = left, *b = right;

	return COMPARE(a->start_ns, b->start_ns) ?: COMPARE(b->span_ns, a->span_ns);
}

const struct kernel_view *kernel_events_view(struct kernel_events *events,
					     const struct slow_interval *interval)
{
	static const struct kernel_view unwatched;
	struct interval_key key = { interval->tid, interval->end_ns, interval->span_ns };
	const uint64_t *id = table_find(&events->intervals, &key, sizeof(key));

	if (!id)
		return &unwatched;

	struct kernel_view *view = view_of(events, *id);
	array_sort(&view->events, by_start);
	return view;
}

void kernel_events_free(struct kernel_events *events)
{
	table_each(struct kernel_view, view, &events->views)
		array_free(&view->events);
	table_free(&events->views);
	table_free(&events->intervals);
	arena_free(&events->strings);
}
