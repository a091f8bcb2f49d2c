#include "collect/kernel/views.h"

#include <sys/param.h>

#include "collect/kernel/counters.h"
#include "collect/kernel/culprits.h"
#include "collect/settings.h"

/* How far the probe's clock and the kernel's may disagree. */
#define CLOCK_SLACK_NS 100

#define MOST_BYSTANDERS 8
/* The target says when its calls were, and could have each of thousands span the whole history. */
#define MOST_WALKED_PER_TICK 4000000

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
		if (event.kind == KERNEL_PREEMPTED && !event.name) {
			event.name = neighbours_guess(&views->neighbours, thread, &event);
			event.flags |= event.name ? KERNEL_EVENT_GUESSED : 0;
		}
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

	if (!thread || views->walked > MOST_WALKED_PER_TICK)
		return;
	views->walked +=
		first_ending_after(thread, span.end_ns) - first_ending_after(thread, gap.start_ns);

	struct record record = {
		.type = RECORD_KERNEL_VIEW,
		.time_ns = span.end_ns,
		.span_ns = span.end_ns - span.start_ns,
		.kernel_view = {
			.id = ++views->count,
			.tid = slow->tid,
			.complete_kinds = history_is_whole(&views->history, thread, span) ? views->kinds & ~thread->unwatched_kinds : 0,
			.lost_events = views->lost_events,
			.gap_taken_ns = taken_ns(thread, gap),
		},
	};

	counters_around(thread, span, &record.kernel_view);
	writer_put(views->writer, &record);
	views->lost_events = 0;
	put_events(views, thread, span);
}

static uint64_t overlap_ns(struct time_span span, uint64_t start_ns, uint64_t end_ns)
{
	start_ns = MAX(start_ns, span.start_ns);
	end_ns = MIN(end_ns, span.end_ns);
	return end_ns > start_ns ? end_ns - start_ns : 0;
}

static uint64_t running_ns(const struct thread_history *thread, struct time_span span)
{
	uint64_t left_ns = history_away_since_ns(thread);
	uint64_t away_ns = left_ns ? overlap_ns(span, left_ns, UINT64_MAX) : 0;

	for (size_t i = first_ending_after(thread, span.start_ns); i < thread->events.count; i++) {
		const struct past_event *event = &thread->events.items[i];

		if (!(KERNEL_BIT(event->kind) & KERNEL_SWITCH_KINDS))
			continue;
		if (event->start_ns >= span.end_ns)
			break;
		away_ns += overlap_ns(span, event->start_ns, event->end_ns);
	}
	return span.end_ns - span.start_ns - MIN(span.end_ns - span.start_ns, away_ns);
}

static int busiest_first(const void *left, const void *right)
{
	return COMPARE(((const struct bystander_record *)right)->running_ns,
		       ((const struct bystander_record *)left)->running_ns);
}

void views_put_bystanders(struct views *views, const struct slow_span *slow,
			  const struct timed_calls *timed)
{
	struct time_span span = { slow->start_ns, slow->end_ns };
	struct record record = { .type = RECORD_BYSTANDER,
				 .time_ns = span.end_ns,
				 .span_ns = span.end_ns - span.start_ns };
	ARRAY(struct bystander_record) found = { 0 };

	table_each(struct thread_history, thread, &views->history.threads) {
		if (thread->tid == slow->tid ||
		    table_find(&timed->threads, &thread->tid, sizeof(thread->tid)) ||
		    !history_is_whole(&views->history, thread, span))
			continue;

		uint64_t ns = running_ns(thread, span);

		if (ns)
			*array_push(&found) =
				(struct bystander_record){ slow->tid, thread->tid, ns };
	}
	array_sort(&found, busiest_first);
	for (size_t i = 0; i < MIN(found.count, MOST_BYSTANDERS); i++) {
		record.bystander = found.items[i];
		writer_put(views->writer, &record);
	}
	array_free(&found);
}
