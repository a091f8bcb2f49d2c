/*
 * What needs explaining is an interval's excess over the usual duration. Each cause with evidence
 * claims a part of it, and the largest claim wins if it is a fair part. So a tick that lands in a
 * long preemption is listed and not blamed.
 *
 * An event claims its own time, less what a usual call spends on the same thing. Tracepoints fire
 * well inside the kernel, though: the way in and out can cost several times what the handler does.
 * What is left of the excess goes to the events that entered the kernel, up to what that can cost.
 *
 * Causes that leave no event come last, and only if no event can have been missed.
 */
#include "analyze/cause.h"

#include <math.h>

#include "analyze/cause_cold.h"
#include "analyze/cause_events.h"
#include "base/clock.h"
#include "base/units.h"

#define FAIR_PART 0.4

/* The most that entering and leaving the kernel is taken to cost, on metal and in a guest. */
#define INTERRUPT_ENTRY_NS(virtual) ((virtual) ? 40e3 : 4e3)
#define FAULT_ENTRY_NS(virtual) ((virtual) ? 25e3 : 2e3)
#define SYSCALL_ENTRY_NS(virtual) ((virtual) ? 4e3 : 2e3)
/* And the most that a whole interrupt is taken to, when all that is known is that one came. */
#define UNSEEN_INTERRUPT_NS(virtual) ((virtual) ? 150e3 : 50e3)

/* Readings further apart than this say little about one interval between them. */
#define WINDOW_SLACK_NS (25 * NS_PER_MS)
#define SMI_LEAST_NS (10 * NS_PER_US)
#define SLOWEST_CYCLE_NS 2.5

#define SCHEDULER_KINDS (KERNEL_BIT(KERNEL_PREEMPTED) | KERNEL_BIT(KERNEL_BLOCKED))
#define BASIC_KINDS (SCHEDULER_KINDS | KERNEL_BIT(KERNEL_PAGE_FAULT))
#define INTERRUPT_KINDS (KERNEL_BIT(KERNEL_TIMER) | KERNEL_BIT(KERNEL_IRQ) | KERNEL_BIT(KERNEL_IPI))
#define ENTRY_KINDS (BASIC_KINDS | INTERRUPT_KINDS | KERNEL_BIT(KERNEL_SYSCALL))

static const char *const names[CAUSE_COUNT] = {
	[CAUSE_UNEXPLAINED] = "unexplained",
	[CAUSE_TIMER] = "timer",
	[CAUSE_IRQ] = "irq",
	[CAUSE_IPI] = "ipi",
	[CAUSE_SOFTIRQ] = "softirq",
	[CAUSE_NMI] = "nmi",
	[CAUSE_SMI] = "smi",
	[CAUSE_INTERRUPT] = "interrupt",
	[CAUSE_PREEMPTED] = "preempted",
	[CAUSE_THROTTLED] = "throttled",
	[CAUSE_BLOCKED] = "blocked",
	[CAUSE_PAGE_FAULT] = "page-fault",
	[CAUSE_SYSCALL] = "syscall",
	[CAUSE_SIGNAL] = "signal",
	[CAUSE_COLD] = "cold",
	[CAUSE_FREQUENCY] = "frequency",
	[CAUSE_CALLEE] = "callee",
	[CAUSE_PLATFORM] = "platform",
};

struct claim {
	double handler_ns;
	double entry_limit_ns;
	const struct cause_event *chief; /* the event that names the culprit */
	double chief_ns;
};

struct inquiry {
	const struct slow_interval *interval;
	const struct slow_call_record *call;
	const struct usual *usual;
	const struct kernel_view *view;
	struct arena *strings;
	bool virtual_machine;
	double excess_ns;

	struct claim claims[CAUSE_COUNT];
	double entry_share; /* of each claim's limit, what the excess has room for */
	struct attribution result;
};

const char *cause_name(enum cause cause)
{
	return names[cause];
}

static bool is_interrupt(enum cause cause)
{
	return cause == CAUSE_TIMER || cause == CAUSE_IRQ || cause == CAUSE_IPI ||
	       cause == CAUSE_NMI;
}

static double entry_limit_ns(const struct inquiry *inquiry, const struct cause_event *event)
{
	bool is_outermost = !(event->flags & KERNEL_EVENT_NESTED);

	if (is_interrupt(event->cause))
		return INTERRUPT_ENTRY_NS(inquiry->virtual_machine);
	if (event->cause == CAUSE_PAGE_FAULT || event->cause == CAUSE_SIGNAL)
		return FAULT_ENTRY_NS(inquiry->virtual_machine);
	if (event->cause == CAUSE_SYSCALL)
		return SYSCALL_ENTRY_NS(inquiry->virtual_machine);
	/* Whatever took a thread to the scheduler was not seen. */
	if (is_outermost && !view_is_complete(inquiry->view, ENTRY_KINDS))
		return INTERRUPT_ENTRY_NS(inquiry->virtual_machine);
	return 0;
}

/* An IPI may be only the messenger of what follows it, and a fault may have to wait for a disk. */
static const struct cause_event *answerable_for(const struct kernel_view *view,
						const struct cause_event *event)
{
	const struct cause_event *first = view->events.items, *next = event + 1;

	if (event->cause == CAUSE_IPI && next < first + view->events.count &&
	    (next->cause == CAUSE_SIGNAL || next->cause == CAUSE_PREEMPTED))
		return next;
	if (event->cause != CAUSE_BLOCKED)
		return event;
	for (const struct cause_event *outer = first; outer < event; outer++)
		if (outer->cause == CAUSE_PAGE_FAULT && outer->count == 1 &&
		    outer->start_ns + outer->span_ns > event->start_ns)
			return outer;
	return event;
}

/* Whether it happens often enough that usual calls may well have it too. */
static bool is_routine(const struct inquiry *inquiry, const struct cause_event *event)
{
	return inquiry->interval->call && event->occurrences > 1 &&
	       2 * event->occurrences > inquiry->call->index;
}

static void gather_claims(struct inquiry *inquiry)
{
	double routine_left_ns = inquiry->usual->duration_ns;
	double claimed_ns = 0, entry_limits_ns = 0;

	array_each(event, &inquiry->view->events) {
		const struct cause_event *answerable = answerable_for(inquiry->view, event);
		struct claim *claim = &inquiry->claims[answerable->cause];
		double ns = event->own_ns;
		double entry_ns = event->count * entry_limit_ns(inquiry, event);

		if (is_routine(inquiry, event)) {
			double routine_ns = fmin(ns, (double)event->count * event->usual_ns);

			if (routine_left_ns >= routine_ns / 2 && routine_ns > 0)
				entry_ns = 0;
			routine_ns = fmin(routine_ns, routine_left_ns);
			routine_left_ns -= routine_ns;
			ns -= routine_ns;
		}
		claim->handler_ns += ns;
		claim->entry_limit_ns += entry_ns;
		if (ns >= claim->chief_ns) {
			claim->chief = answerable;
			claim->chief_ns = ns;
		}
		claimed_ns += ns;
		entry_limits_ns += entry_ns;
		inquiry->result.handler_ns += event->own_ns;
	}

	double entries_ns = fmin(fmax(inquiry->excess_ns - claimed_ns, 0), entry_limits_ns);
	inquiry->entry_share = entries_ns > 0 ? entries_ns / entry_limits_ns : 0;
	inquiry->result.entry_exit_ns = entries_ns;
}

static double claim_ns(const struct inquiry *inquiry, enum cause cause)
{
	const struct claim *claim = &inquiry->claims[cause];

	return claim->handler_ns + inquiry->entry_share * claim->entry_limit_ns;
}

static bool is_fair_part(const struct inquiry *inquiry, double ns)
{
	return ns > 0 && ns >= FAIR_PART * inquiry->excess_ns;
}

static bool conclude(struct inquiry *inquiry, enum cause cause, const char *culprit,
		     const char *detail)
{
	inquiry->result.cause = cause;
	inquiry->result.culprit = culprit;
	inquiry->result.detail = detail;
	return true;
}

/* Several events can share the blame: together they must be a fair part, and the largest is named.
 */
static bool blame_event(struct inquiry *inquiry)
{
	enum cause cause = CAUSE_UNEXPLAINED;
	double total_ns = 0;

	for (enum cause other = 0; other < CAUSE_COUNT; other++) {
		total_ns += claim_ns(inquiry, other);
		if (claim_ns(inquiry, other) > claim_ns(inquiry, cause))
			cause = other;
	}
	/* Events are taken to have fallen inside the callee, which has a claim to the rest. */
	if (!is_fair_part(inquiry, total_ns) || inquiry->call->callee_ns > 2 * total_ns)
		return false;

	const struct cause_event *chief = inquiry->claims[cause].chief;
	const char *culprit = chief->culprit;

	/* Without tracepoints, the callee is the best name for where it slept. */
	if (cause == CAUSE_BLOCKED && !*culprit && inquiry->call->callee &&
	    inquiry->call->callee_ns >= chief->own_ns)
		culprit = arena_string(inquiry->strings, inquiry->call->callee);

	const char *space = *culprit && *chief->detail ? " " : "";

	inquiry->result.observed = !(chief->flags & KERNEL_EVENT_INFERRED);
	inquiry->result.culprit_is_guess = chief->flags & KERNEL_EVENT_GUESSED;
	return conclude(inquiry, cause, culprit,
			arena_printf(inquiry->strings, "%s%s%s", culprit, space, chief->detail));
}

static bool was_interrupted(const struct inquiry *inquiry)
{
	return inquiry->call->flags & SLOW_CALL_INTERRUPTED;
}

static bool blame_callee(struct inquiry *inquiry)
{
	const struct slow_call_record *call = inquiry->call;
	bool is_syscall = call->flags & SLOW_CALL_CALLEE_IS_SYSCALL;
	double ns = call->callee_ns;

	if (!call->callee || !*call->callee || !is_fair_part(inquiry, ns))
		return false;
	if (!view_is_complete(inquiry->view, BASIC_KINDS))
		return false;

	const char *callee = arena_string(inquiry->strings, call->callee);
	if (is_syscall && !view_is_complete(inquiry->view, KERNEL_BIT(KERNEL_SYSCALL)))
		return conclude(inquiry, CAUSE_SYSCALL, callee, callee);
	inquiry->result.observed =
		!was_interrupted(inquiry) || view_is_complete(inquiry->view, INTERRUPT_KINDS);
	return conclude(inquiry, CAUSE_CALLEE, callee, callee);
}

/* The marker says that the thread was taken out of its code, and no event says by what. */
static bool blame_marker(struct inquiry *inquiry)
{
	const struct kernel_view *view = inquiry->view;

	if (!was_interrupted(inquiry) || view->events.count ||
	    !is_fair_part(inquiry, UNSEEN_INTERRUPT_NS(inquiry->virtual_machine)))
		return false;
	inquiry->result.observed = view_is_complete(view, BASIC_KINDS);
	return conclude(inquiry, CAUSE_INTERRUPT, "",
			inquiry->result.observed ? "" : "or a page fault, or another task");
}

static bool window_is_close(const struct inquiry *inquiry)
{
	uint64_t window_ns = inquiry->view->seen.window_ns;

	return window_ns && window_ns <= inquiry->interval->span_ns + WINDOW_SLACK_NS;
}

static bool blame_smi(struct inquiry *inquiry)
{
	const struct kernel_view_record *seen = &inquiry->view->seen;

	if (!seen->smis || !window_is_close(inquiry) || inquiry->excess_ns < SMI_LEAST_NS)
		return false;
	return conclude(inquiry, CAUSE_SMI, "firmware",
			arena_printf(inquiry->strings, "firmware: %s in the %s around it",
				     seen->smis == 1 ? "an SMI" : "SMIs",
				     units_time(seen->window_ns).text));
}

static bool blame_cold(struct inquiry *inquiry)
{
	uint64_t gap_ns = inquiry->call->gap_ns;

	if (!cold_explains(inquiry->usual, gap_ns, inquiry->view->seen.gap_taken_ns,
			   inquiry->excess_ns))
		return false;
	return conclude(
		inquiry, CAUSE_COLD, "",
		arena_printf(inquiry->strings, "after a gap of %s", units_time(gap_ns).text));
}

/* The named counter's value among those read around calls, or NAN. */
static double counter(const struct inquiry *inquiry, struct counts values, const char *name)
{
	const char *line = inquiry->usual->counter_names;

	if (!line || !(inquiry->call->flags & SLOW_CALL_HAS_COUNTERS))
		return NAN;
	for (size_t index = 0; *line; index++) {
		size_t length = strcspn(line, "\n");

		if (length == strlen(name) && strncmp(line, name, length) == 0)
			return counts_at(values, index);
		line += length + (line[length] != '\0');
	}
	return NAN;
}

static double counted_speed(const struct inquiry *inquiry, struct counts values)
{
	return ratio(counter(inquiry, values, "cycles"), counter(inquiry, values, "ref-cycles"));
}

static bool blame_frequency(struct inquiry *inquiry)
{
	const struct kernel_view_record *seen = &inquiry->view->seen;
	double speed = ratio(counted_speed(inquiry, inquiry->call->counters),
			     counted_speed(inquiry, inquiry->usual->counters));

	if (isnan(speed) && window_is_close(inquiry))
		speed = ratio(seen->speed_permille, seen->usual_speed_permille);

	/* What the usual work would lose at that speed. */
	double ns = inquiry->usual->duration_ns * (ratio(1, speed) - 1);
	if (!is_fair_part(inquiry, ns))
		return false;
	return conclude(inquiry, CAUSE_FREQUENCY, "",
			arena_printf(inquiry->strings, "the CPU ran at %s of its usual speed",
				     units_percent(100 * speed).text));
}

/* Time passed in which the CPU ran neither this code nor the kernel's. */
static bool blame_platform(struct inquiry *inquiry)
{
	double cycles = counter(inquiry, inquiry->call->counters, "cycles");
	double absent_ns = inquiry->interval->span_ns - cycles * SLOWEST_CYCLE_NS;

	if (!(cycles > 0) || !view_is_complete(inquiry->view, ENTRY_KINDS) ||
	    !is_fair_part(inquiry, absent_ns - inquiry->result.handler_ns))
		return false;

	const char *culprit = inquiry->virtual_machine ? "the hypervisor" : "firmware or hardware";
	return conclude(inquiry, CAUSE_PLATFORM, culprit,
			arena_printf(inquiry->strings, "%s: only %s cycles were counted", culprit,
				     units_count(cycles).text));
}

static const char *why_unexplained(const struct inquiry *inquiry)
{
	if (!view_is_complete(inquiry->view, BASIC_KINDS))
		return "kernel events were lost or not watched";
	if (inquiry->view->events.count || was_interrupted(inquiry))
		return "what the kernel did accounts for little of it";
	if (!view_is_complete(inquiry->view, ENTRY_KINDS))
		return "no page fault or switch of task";
	return "no kernel event";
}

static bool blame_what_leaves_no_event(struct inquiry *inquiry)
{
	return view_is_complete(inquiry->view, BASIC_KINDS) &&
	       (blame_smi(inquiry) || blame_frequency(inquiry) || blame_platform(inquiry) ||
		blame_cold(inquiry));
}

struct attribution cause_attribute(struct kernel_events *events,
				   const struct slow_interval *interval, const struct usual *usual)
{
	static const struct slow_call_record no_call;
	struct inquiry inquiry = {
		.interval = interval,
		.call = interval->call ?: &no_call,
		.usual = usual,
		.view = kernel_events_view(events, interval),
		.strings = &events->strings,
		.virtual_machine = events->virtual_machine,
		.excess_ns = fmax(interval->span_ns - usual->duration_ns, 0),
	};

	inquiry.result.events = inquiry.view->events.items;
	inquiry.result.event_count = inquiry.view->events.count;
	inquiry.result.was_watched = view_is_complete(inquiry.view, BASIC_KINDS);
	gather_claims(&inquiry);
	if (!blame_event(&inquiry) && !blame_callee(&inquiry) && !blame_marker(&inquiry) &&
	    !blame_what_leaves_no_event(&inquiry))
		conclude(&inquiry, CAUSE_UNEXPLAINED, "", why_unexplained(&inquiry));
	return inquiry.result;
}
