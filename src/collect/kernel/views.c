#include "collect/kernel/views.h"

#include <sys/param.h>

#include "collect/kernel/counters.h"
#include "collect/kernel/culprits.h"
#include "collect/settings.h"

/* How far the probe's clock and the kernel's may disagree. */
#define CLOCK_SLACK_NS 100

#define OWN_DOING (KERNEL_BIT(KERNEL_BLOCKED) | KERNEL_BIT(KERNEL_SYSCALL))

/* Stands for many events, under the name of the longest. */
struct sum {
	struct past_event longest;
	struct time_span span;
	uint64_t own_ns;
	uint64_t count;
};

static size_t first_ending_after(const struct thread_history *thread, uint64_t time_ns)
{
	size_t low = 0, high = thread->events.count;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (thread->events.items[middle].end_ns <= time_ns)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static uint64_t taken_ns(const struct thread_history *thread, struct time_span span)
{
	size_t end = first_ending_after(thread, span.end_ns);
	uint64_t total_ns = 0;

	for (size_t i = first_ending_after(thread, span.start_ns); i < end; i++)
		if (!(KERNEL_BIT(thread->events.items[i].kind) & OWN_DOING))
			total_ns += thread->events.items[i].own_ns;
	return total_ns;
}

static void add_to_sum(struct sum *sum, const struct past_event *event)
{
	if (!sum->count++)
		sum->span.start_ns = event->start_ns;
	if (event->own_ns >= sum->longest.own_ns)
		sum->longest = *event;
	sum->span.end_ns = event->end_ns;
	sum->own_ns += event->own_ns;
}

static void put_sum(struct views *views, const struct thread_history *thread, const struct sum *sum)
{
	const struct past_event *event = &sum->longest;
	struct blame blame = culprit_of(event, thread->pid, &views->places, &views->throttle.quota);
	struct record record = {
		.type = RECORD_KERNEL_EVENT,
		.time_ns = sum->span.end_ns,
		.span_ns = sum->span.end_ns - sum->span.start_ns,
		.kernel_event = {
			.view = views->count,
			.kind = event->kind,
			.flags = event->flags,
			.count = sum->count,
			.own_ns = sum->own_ns,
			.culprit = blame.culprit,
			.detail = blame.detail,
			.occurrences = event->occurrences,
			.usual_ns = event->usual_ns,
		},
	};

	writer_put(views->writer, &record);
	if (event->kind == KERNEL_IRQ)
		settings_describe_irq(views->writer, event->number);
}

static void put_events(struct views *views, const struct thread_history *thread,
		       struct time_span span)
{
	struct sum sums[KERNEL_KIND_COUNT] = { 0 };
	size_t first = first_ending_after(thread, span.start_ns);
	size_t end = first_ending_after(thread, span.end_ns + CLOCK_SLACK_NS);

	for (size_t i = first; i < end; i++) {
		struct past_event event = thread->events.items[i];
		struct sum single = { 0 };

		/* The interval may itself lie in a signal's handler. */
		if (event.start_ns + CLOCK_SLACK_NS < span.start_ns)
			continue;
		event.start_ns = MAX(event.start_ns, span.start_ns);
		throttle_judge(&views->throttle, &event);
		add_to_sum(i - first < VIEW_SINGLE_EVENTS ? &single : &sums[event.kind], &event);
		if (single.count)
			put_sum(views, thread, &single);
	}
	for (int kind = 0; kind < KERNEL_KIND_COUNT; kind++)
		if (sums[kind].count)
			put_sum(views, thread, &sums[kind]);
}

void views_put(struct views *views, const struct slow_span *slow)
{
	const struct thread_history *thread = history_thread(&views->history, slow->tid);
	struct time_span span = { slow->start_ns, slow->end_ns };
	struct time_span gap = { span.start_ns - MIN(span.start_ns, slow->gap_ns), span.start_ns };

	if (!thread)
		return;

	struct record record = {
		.type = RECORD_KERNEL_VIEW,
		.time_ns = span.end_ns,
		.span_ns = span.end_ns - span.start_ns,
		.kernel_view = {
			.id = ++views->count,
			.tid = slow->tid,
			.complete_kinds = history_is_whole(&views->history, thread, span) ? views->kinds : 0,
			.lost_events = views->lost_events,
			.gap_taken_ns = taken_ns(thread, gap),
		},
	};

	counters_around(thread, span, &record.kernel_view);
	writer_put(views->writer, &record);
	views->lost_events = 0;
	put_events(views, thread, span);
}
