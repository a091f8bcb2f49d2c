/*
 * To see a thread's first call, its events must be open before it is born, so it has to inherit
 * them; and the kernel lets only events that are tied to one CPU share a ring that way. Every new
 * thread then costs its parent a copy of the group for each CPU, at up to a millisecond a copy,
 * which only a small machine can afford, and only for the first few threads. Otherwise threads get
 * a group each: all of them while they are few, and then just the timed ones.
 */
#include "collect/kernel/coverage.h"

#include <errno.h>

#include "base/clock.h"
#include "base/cpus.h"
#include "collect/kernel/thrift.h"
#include "collect/machine.h"

#define MOST_INHERITING_CPUS 16
#define MOST_INHERITED_TAPS 32
#define MOST_TRACING_COPIES 64
#define MOST_PLAIN_COPIES 512
#define MOST_ANTICIPATED_THREADS 16
#define MOST_THREADS 64

#define TRACING_RING_BYTES ((size_t)2048 * 1024)
#define PLAIN_RING_BYTES ((size_t)256 * 1024)
#define COUNTER_RING_BYTES ((size_t)64 * 1024)

static struct perf_event_attr describe_leader(void)
{
	struct perf_event_attr attr = perf_event_describe(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY);

	attr.context_switch = attr.task = attr.comm = attr.comm_exec = 1;
	attr.mmap = attr.mmap2 = attr.mmap_data = 1;
	return attr;
}

static void note_watched(struct coverage *coverage, pid_t pid, pid_t tid)
{
	struct mark begin = {
		.type = MARK_BEGIN, .pid = pid, .tid = tid, .time_ns = clock_now_ns()
	};

	if (history_thread(coverage->history, tid))
		history_add(coverage->history, &begin);
	else
		history_resume(coverage->history, &begin, 0, proc_is_running(tid));
}

static int watch_thread(struct coverage *coverage, pid_t pid, pid_t tid, struct error *err)
{
	struct tap_place place = { tid, PERF_ANY_CPU, false, coverage->ring_bytes };

	/* A process that was brought in later descends from none that we watch. */
	if ((coverage->inherited && !target_is_guest(coverage->collection->target, pid)) ||
	    taps_find(&coverage->taps, tid))
		return 0;
	if (coverage->taps.list.count >= MOST_THREADS) {
		error_set(err, EMFILE, "only %d threads are watched at a time", MOST_THREADS);
		error_remedy(err, "time a function that fewer threads call");
		return -EMFILE;
	}

	int rc = taps_add(&coverage->taps, &coverage->attrs, place, err);

	if (rc == 0)
		note_watched(coverage, pid, tid);
	return rc == -ESRCH ? 0 : rc;
}

typedef ARRAY(struct timed_thread) thread_list;

static void list_ancestors(struct target *target, thread_list *threads)
{
	pid_list tids = { 0 };

	threads->count = 0;
	array_each(pid, &target->processes) {
		if (target_is_guest(target, *pid))
			continue;
		proc_threads(*pid, &tids);
		array_each(tid, &tids)
			*array_push(threads) = (struct timed_thread){ *pid, *tid };
	}
	array_free(&tids);
}

static bool tap_each_cpu(struct coverage *coverage, pid_t tid, const cpu_set_t *cpus, bool is_held)
{
	struct tap_place place = { tid, 0, is_held, coverage->ring_bytes };
	struct error ignored;

	for (place.cpu = 0; place.cpu < CPU_SETSIZE; place.cpu++)
		if (CPU_ISSET(place.cpu, cpus) &&
		    taps_add(&coverage->taps, &coverage->attrs, place, &ignored) < 0)
			return false;
	return true;
}

static bool watch_descendants(struct coverage *coverage, bool is_held)
{
	struct target *target = coverage->collection->target;
	thread_list threads = { 0 };
	struct error ignored;
	cpu_set_t cpus;

	if (cpus_online(&cpus, &ignored) < 0 || CPU_COUNT(&cpus) > MOST_INHERITING_CPUS)
		return false;
	coverage->copies_per_heir = CPU_COUNT(&cpus);
	list_ancestors(target, &threads);

	bool works = threads.count && threads.count * CPU_COUNT(&cpus) <= MOST_INHERITED_TAPS;

	array_each(thread, &threads)
		works = works && tap_each_cpu(coverage, thread->tid, &cpus, is_held);
	/* A thread that was born meanwhile may have inherited all, some or none of them. */
	target_refresh(target);
	list_ancestors(target, &threads);
	array_each(thread, &threads)
		works = works && taps_find(&coverage->taps, thread->tid);
	array_each(thread, &threads)
		if (works && !is_held)
			note_watched(coverage, thread->pid, thread->tid);
	if (!works)
		taps_close(&coverage->taps);
	array_free(&threads);
	return works;
}

void coverage_init(struct coverage *coverage, struct collection *collection,
		   const struct signs *signs, struct history *history)
{
	const struct sign *timer = signs_timer(signs);
	bool is_tracing = signs->kinds & KERNEL_BIT(KERNEL_SYSCALL);

	*coverage = (struct coverage){
		.collection = collection,
		.history = history,
		.signs = signs,
		.ring_bytes = is_tracing ? TRACING_RING_BYTES : PLAIN_RING_BYTES,
		.most_copies = is_tracing ? MOST_TRACING_COPIES : MOST_PLAIN_COPIES,
	};
	*array_push(&coverage->attrs) = describe_leader();
	array_each(sign, &signs->list)
		*array_push(&coverage->attrs) = sign->attr;
	if (timer)
		counters_find(&coverage->counters, MSR_PMU, timer->attr, machine_is_virtual());
}

int coverage_start(struct coverage *coverage, bool is_held, struct error *err)
{
	pid_t pid = coverage->collection->target->pid;

	perf_raise_descriptor_limit();
	coverage->inherited = watch_descendants(coverage, is_held);
	coverage->anticipating = !coverage->inherited;
	return watch_thread(coverage, pid, pid, err);
}

static void anticipate(struct coverage *coverage)
{
	pid_list tids = { 0 };
	size_t threads = 0;
	struct error ignored;

	array_each(pid, &coverage->collection->target->processes) {
		proc_threads(*pid, &tids);
		threads += tids.count;
		if (threads > MOST_ANTICIPATED_THREADS)
			break;
		array_each(tid, &tids)
			if (coverage->taps.list.count < MOST_ANTICIPATED_THREADS)
				watch_thread(coverage, *pid, *tid, &ignored);
	}
	array_free(&tids);
	coverage->anticipating = threads <= MOST_ANTICIPATED_THREADS;
}

static void count_on_thread(struct coverage *coverage, pid_t tid)
{
	struct tap_place place = { tid, PERF_ANY_CPU, false, COUNTER_RING_BYTES };
	struct taps *taps = &coverage->counter_taps;
	struct error why;

	if (!coverage->counters.attrs.count || taps->list.count >= MOST_THREADS ||
	    taps_find(taps, tid))
		return;

	int rc = taps_add(taps, &coverage->counters.attrs, place, &why);
	if (rc < 0 && rc != -ESRCH) {
		source_unavailable(coverage->collection, "SMIs and frequency drops", 0, &why);
		array_free(&coverage->counters.attrs);
	}
}

static bool is_dead(const struct coverage *coverage, pid_t tid)
{
	const struct thread_history *thread = history_thread(coverage->history, tid);

	/* The record of its end may have been lost. */
	return !thread || thread->ended_ns || proc_allowed_cpus(tid) == 0;
}

static void remove_dead(struct coverage *coverage, struct taps *taps)
{
	for (size_t i = taps->list.count; i > 0; i--) {
		struct tap *tap = &taps->list.items[i - 1];

		if (tap->position == perf_ring_head(&tap->ring) && is_dead(coverage, tap->tid))
			taps_remove(taps, tap);
	}
}

static void watch_timed(struct coverage *coverage)
{
	struct error why;

	table_each(struct timed_thread, thread, &coverage->collection->timed.threads) {
		if (watch_thread(coverage, thread->pid, thread->tid, &why) < 0) {
			source_unavailable(coverage->collection, "kernel events of some threads", 0,
					   &why);
			return;
		}
		count_on_thread(coverage, thread->tid);
	}
}

/* Nothing is known of a thread from the last drain until it gets a tap of its own. */
static void stop_inheriting(struct coverage *coverage)
{
	struct history *history = coverage->history;
	uint64_t drained_ns = coverage->taps.list.items[0].latest_ns;

	taps_close(&coverage->taps);
	coverage->inherited = false;
	watch_timed(coverage);
	anticipate(coverage);
	history_add_loss(history, (struct time_span){ drained_ns, clock_now_ns() });
	history_break(history);
	table_each(struct thread_history, thread, &history->threads)
		if (!thread->ended_ns && !taps_find(&coverage->taps, thread->tid))
			thread->ended_ns = drained_ns;
}

void coverage_follow(struct coverage *coverage)
{
	if (coverage->thrifty)
		thrift_enforce(coverage);
	else if (coverage->anticipating)
		anticipate(coverage);
	else if (coverage->inherited &&
		 coverage->heirs * coverage->copies_per_heir > coverage->most_copies)
		stop_inheriting(coverage);
}

void coverage_update(struct coverage *coverage)
{
	if (!coverage->inherited)
		remove_dead(coverage, &coverage->taps);
	remove_dead(coverage, &coverage->counter_taps);
	if (!coverage->thrifty) {
		watch_timed(coverage);
		return;
	}
	thrift_update(coverage);
	table_each(struct timed_thread, thread, &coverage->collection->timed.threads)
		count_on_thread(coverage, thread->tid);
}

void coverage_close(struct coverage *coverage)
{
	taps_close(&coverage->taps);
	taps_close(&coverage->counter_taps);
	table_free(&coverage->rations);
	array_free(&coverage->attrs);
	array_free(&coverage->counters.attrs);
}
