/*
 * A poller that stays out of the kernel pays for its timer ticks and nothing else. One whose driver
 * makes system calls would pay on every poll, so it gets only faults and switches of task. The
 * other threads get only their switches, which tell whether they ran. An event costs some 0.2 us,
 * and a thread that overdraws its allowance of them goes down a step.
 */
#include "collect/kernel/thrift.h"

#include <errno.h>
#include <sys/param.h>

#include "base/clock.h"

#define ALLOWED_PER_S 20000
#define ALLOWED_AT_ONCE 10000
#define KERNEL_USER_PCT 10
#define MOST_POLLERS 128
#define MOST_OTHERS 64
#define POLLER_RING_BYTES ((size_t)128 * 1024)
#define OTHER_RING_BYTES ((size_t)32 * 1024)

enum depth {
	DEPTH_NONE,
	DEPTH_SWITCHES,
	DEPTH_FAULTS,
	DEPTH_ALL
};

static const unsigned kinds_at[] = {
	[DEPTH_SWITCHES] = KERNEL_SWITCH_KINDS,
	[DEPTH_FAULTS] = KERNEL_SWITCH_KINDS | KERNEL_BIT(KERNEL_PAGE_FAULT),
	[DEPTH_ALL] = ~0U,
};

struct ration {
	pid_t pid;
	pid_t tid;
	bool polls;
	enum depth depth;
	uint64_t owed; /* events beyond those that time has paid for */
	uint64_t settled_ns;
};

static struct ration *ration_of(struct coverage *coverage, pid_t tid)
{
	return table_get(&coverage->rations, &tid, sizeof(tid), sizeof(struct ration));
}

static int add_tap(struct coverage *coverage, const struct ration *ration, struct error *err)
{
	struct tap_place place = { ration->tid, PERF_ANY_CPU, false,
				   ration->polls ? POLLER_RING_BYTES : OTHER_RING_BYTES };
	attr_list attrs = { 0 };

	*array_push(&attrs) = coverage->attrs.items[0];
	array_each(sign, &coverage->signs->list) {
		struct perf_event_attr *attr = array_push(&attrs);

		if (kinds_at[ration->depth] & KERNEL_BIT(sign_kind(sign)))
			*attr = sign->attr;
	}

	int rc = taps_add(&coverage->taps, &attrs, place, err);
	array_free(&attrs);
	return rc;
}

static void set_depth(struct coverage *coverage, struct ration *ration, enum depth depth)
{
	struct mark mark = { .type = MARK_END, .pid = ration->pid, .tid = ration->tid };
	struct tap *tap = taps_find(&coverage->taps, ration->tid);
	struct error why;

	if (tap)
		taps_remove(&coverage->taps, tap);
	ration->depth = depth;
	ration->owed = 0;
	ration->settled_ns = mark.time_ns = clock_now_ns();

	int rc = depth ? add_tap(coverage, ration, &why) : -ESRCH;
	if (rc == 0) {
		mark.time_ns = clock_now_ns();
		history_resume(coverage->history, &mark, ~kinds_at[depth],
			       proc_is_running(ration->tid));
		return;
	}
	history_add(coverage->history, &mark);
	if (rc != -ESRCH && ration->polls)
		source_unavailable(coverage->collection, "kernel events of some threads", 0, &why);
}

static void explain_restraint(struct coverage *coverage, enum depth depth)
{
	struct error why;

	error_set(&why, EBUSY,
		  "a poller enters the kernel so often that tracing its %s would slow it",
		  depth ? "interrupts and system calls" : "switches of task");
	error_remedy(&why, "--call FUNCTION traces everything, whatever that costs");
	source_unavailable(coverage->collection, "some causes of gaps", 0, &why);
}

static void watch_poller(struct coverage *coverage, const struct timed_thread *poller)
{
	struct ration *ration = ration_of(coverage, poller->tid);
	struct proc_stat stat;

	if (ration->polls || coverage->taps.list.count >= MOST_POLLERS + MOST_OTHERS ||
	    proc_stat(poller->pid, poller->tid, &stat) < 0)
		return;
	*ration = (struct ration){ .pid = poller->pid, .tid = poller->tid, .polls = true };

	/* Its start-up is in there too, so a young thread gets the benefit of the doubt. */
	bool uses_kernel = 100 * stat.system_ns > KERNEL_USER_PCT * MAX(stat.cpu_ns, NS_PER_S);

	if (uses_kernel && coverage->signs->kinds & KERNEL_BIT(KERNEL_SYSCALL))
		explain_restraint(coverage, DEPTH_FAULTS);
	set_depth(coverage, ration, uses_kernel ? DEPTH_FAULTS : DEPTH_ALL);
}

static void watch_others(struct coverage *coverage, pid_t pid)
{
	pid_list tids = { 0 };

	proc_threads(pid, &tids);
	array_each(tid, &tids) {
		if (coverage->taps.list.count >=
		    MOST_OTHERS + table_count(&coverage->collection->timed.threads))
			break;

		struct ration *ration = ration_of(coverage, *tid);

		if (ration->tid)
			continue;
		*ration = (struct ration){ .pid = pid, .tid = *tid };
		set_depth(coverage, ration, DEPTH_SWITCHES);
	}
	array_free(&tids);
}

void thrift_update(struct coverage *coverage)
{
	table_each(struct ration, ration, &coverage->rations)
		if (!taps_find(&coverage->taps, ration->tid) &&
		    (!ration->tid || !proc_allowed_cpus(ration->tid)))
			table_remove(&coverage->rations, ration);
	table_each(struct timed_thread, poller, &coverage->collection->timed.threads)
		watch_poller(coverage, poller);
	array_each(pid, &coverage->collection->target->processes)
		watch_others(coverage, *pid);
}

void thrift_enforce(struct coverage *coverage)
{
	uint64_t now_ns = clock_now_ns();

	/* Regions have turned up, and timing those is worth what it costs. */
	if (coverage->collection->timed_function_ids)
		return;
	table_each(struct ration, ration, &coverage->rations) {
		struct tap *tap = taps_find(&coverage->taps, ration->tid);

		if (!tap)
			continue;

		uint64_t earned =
			(now_ns - MIN(now_ns, ration->settled_ns)) / (NS_PER_S / ALLOWED_PER_S);

		ration->owed += tap->records;
		ration->owed -= MIN(earned, ration->owed);
		ration->settled_ns = now_ns;
		/* A ring that overflows hides how many there were. */
		ration->owed += tap->overflows * (ALLOWED_AT_ONCE / 2);
		tap->records = tap->overflows = 0;
		if (ration->owed <= ALLOWED_AT_ONCE)
			continue;
		set_depth(coverage, ration, ration->depth == DEPTH_ALL ? DEPTH_FAULTS : DEPTH_NONE);
		if (ration->polls)
			explain_restraint(coverage, ration->depth);
	}
}
