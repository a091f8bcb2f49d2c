#include "collect/kernel/culprits.h"

#include <inttypes.h>
#include <seccomp.h>
#include <stdio.h>

#include "base/clock.h"
#include "base/units.h"
#include "collect/proc.h"

#define say(field, ...) ((void)!snprintf(field, sizeof(field), __VA_ARGS__))

/* As /proc/softirqs lists them. */
static const char *const softirqs[] = { "HI",	    "TIMER",   "NET_TX", "NET_RX",  "BLOCK",
					"IRQ_POLL", "TASKLET", "SCHED",	 "HRTIMER", "RCU" };

static void name_syscall(struct blame *blame, int number)
{
	char *name = seccomp_syscall_resolve_num_arch(SCMP_ARCH_NATIVE, number);

	if (name)
		say(blame->culprit, "%s", name);
	else
		say(blame->culprit, "system call %d", number);
	free(name);
}

static void name_signal(struct blame *blame, int number)
{
	const char *name = sigabbrev_np(number);

	if (name)
		say(blame->culprit, "SIG%s", name);
	else
		say(blame->culprit, "signal %d", number);
}

static void name_sleep(struct blame *blame, const struct past_event *event)
{
	struct proc_stat waker;

	if (event->number != NO_SYSCALL)
		name_syscall(blame, event->number);
	if (event->waker == WOKEN_BY_INTERRUPT)
		say(blame->detail, "until woken by an interrupt");
	else if (event->waker && proc_stat(event->waker, event->waker, &waker) == 0)
		say(blame->detail, "until woken by %s (%d)", waker.name, event->waker);
	else if (event->waker)
		say(blame->detail, "until woken by thread %d", event->waker);
}

struct blame culprit_of(const struct past_event *event, pid_t pid, struct places *places,
			const struct quota *quota)
{
	const char *name = event->name ?: "";
	struct blame blame;

	blame.culprit[0] = blame.detail[0] = '\0';
	switch (event->kind) {
	case KERNEL_IRQ:
		say(blame.culprit, "IRQ %d (%s)", event->number, name);
		break;
	case KERNEL_SOFTIRQ:
		if ((size_t)event->number < LENGTH(softirqs))
			say(blame.culprit, "%s", softirqs[event->number]);
		break;
	case KERNEL_PREEMPTED:
		say(blame.culprit, "%s", name);
		if (event->flags & KERNEL_EVENT_GUESSED)
			say(blame.detail, "most likely: it ran that long on that CPU");
		else if (*name &&
			 event->own_ns >= NS_PER_MS) /* switches while it is away go unseen */
			say(blame.detail, "and perhaps others");
		break;
	case KERNEL_THROTTLED:
		say(blame.culprit, "%.255s", quota->folder);
		say(blame.detail, "allows %s every %s", units_time(1e3 * quota->quota_us).text,
		    units_time(1e3 * quota->period_us).text);
		break;
	case KERNEL_BLOCKED:
		name_sleep(&blame, event);
		break;
	case KERNEL_PAGE_FAULT:
		say(blame.culprit, "%s in %s", event->name ?: "unknown memory",
		    places_function(places, pid, event->instruction));
		say(blame.detail, "at %#" PRIx64, event->address);
		break;
	case KERNEL_SYSCALL:
		name_syscall(&blame, event->number);
		break;
	case KERNEL_SIGNAL:
		name_signal(&blame, event->number);
		break;
	default:
		say(blame.culprit, "%s", name);
		break;
	}
	return blame;
}
