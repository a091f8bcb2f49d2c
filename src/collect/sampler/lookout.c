/*
 * A profile sees only threads that run, and tracing context switches would tax every one of them,
 * need root, and miss the thread that fell asleep before we came. So we sample sleep as well: at
 * each tick, look at the threads, and charge the time since the last look to the stack of each that
 * is asleep. A sleeping stack holds still and can be read from outside. The thread's count of
 * context switches proves that it did, and next time shows whether to read it again at all.
 *
 * With hundreds of threads a tour takes several ticks, and each look stands for more time.
 */
#include "collect/sampler/lookout.h"

#include <errno.h>
#include <stdatomic.h>
#include <sys/param.h>

#include "base/clock.h"
#include "collect/sampler/live_stack.h"
#include "collect/sampler/sampler.h"

#define QUEUE_BYTES ((size_t)32 * 1024 * 1024)
#define CPU_NS_PER_TICK (5 * NS_PER_MS)
#define CPU_NS_PER_FIRST_TICK (25 * NS_PER_MS) /* in the first tour, which reads every stack */
#define CPU_NS_AT_END (50 * NS_PER_MS)
#define LOOKS_BETWEEN_CHECKS 16
#define FEW_THREADS 64
/* After the first tour a tick takes so many looks, or enough for a tour in so many ticks. */
#define LOOKS_PER_TICK 200
#define TICKS_PER_LONG_TOUR 10

struct stop {
	pid_t pid;
	pid_t tid;
};

struct last_look {
	uint64_t time_ns;
	uint64_t switches; /* when its stack was queued */
	uint64_t turns;	   /* likewise, or 0 */
	unsigned epoch;
};

struct lookout {
	struct collection *collection;
	struct perf_queue *queue;
	struct sighting *sighting;
	struct table looks; /* by thread id */
	_Atomic unsigned epoch;
	bool refusal_reported;

	ARRAY(struct stop) tour;
	size_t next_stop;
	uint64_t tours;
	uint64_t tour_start_ns;
	uint64_t last_tour_start_ns;
};

struct lookout *lookout_new(struct collection *collection)
{
	struct lookout *lookout = alloc_zeroed(1, sizeof(*lookout));

	lookout->collection = collection;
	lookout->queue = perf_queue_new(QUEUE_BYTES);
	lookout->sighting = alloc_zeroed(1, sizeof(struct sighting) + SIGHTING_STACK_BYTES);
	lookout->epoch = 1;
	lookout->tour_start_ns = clock_now_ns();
	return lookout;
}

void lookout_free(struct lookout *lookout)
{
	if (!lookout)
		return;
	perf_queue_free(lookout->queue);
	table_free(&lookout->looks);
	array_free(&lookout->tour);
	free(lookout->sighting);
	free(lookout);
}

static void report_refusal(struct lookout *lookout, pid_t pid)
{
	struct error why;

	if (lookout->refusal_reported)
		return;
	sleeper_explain_refusal(pid, &why);
	source_unavailable(lookout->collection, WHAT_WAIT_STACKS, 0, &why);
	lookout->refusal_reported = true;
}

/* Returns the sighting's size, or 0 if the stack is hidden or the thread ran in the meantime. */
static size_t read_stack(struct lookout *lookout, struct sighting *seen)
{
	ssize_t got = sleeper_registers(seen->pid, seen->tid, &seen->registers);
	uint64_t switches;

	if (got == 0)
		got = live_stack_read(seen->tid, seen->registers.values[REGISTER_SP], seen->stack,
				      SIGHTING_STACK_BYTES);
	sleeper_kernel_calls(seen->pid, seen->tid, seen->kernel_calls);
	if (!sleeper_asleep(seen->pid, seen->tid, &switches) || switches != seen->switches)
		return 0;
	if (got == -EPERM || got == -EACCES)
		report_refusal(lookout, seen->pid);
	return got < 0 ? 0 : sizeof(*seen) + got - got % sizeof(uint64_t);
}

static void look(struct lookout *lookout, struct stop stop)
{
	struct last_look *last =
		table_get(&lookout->looks, &stop.tid, sizeof(stop.tid), sizeof(*last));
	struct sighting *seen = lookout->sighting;
	unsigned epoch = lookout->epoch;
	struct proc_times times = { 0 };

	seen->pid = stop.pid;
	seen->tid = stop.tid;
	seen->time_ns = clock_now_ns();
	seen->span_ns = seen->time_ns - (last->time_ns ?: lookout->last_tour_start_ns);
	last->time_ns = seen->time_ns;
	/* These cost far less, but take one that waits for a CPU to be still asleep. */
	if (lookout->collection->knows_all_movers && last->turns)
		times.turns = last->turns;
	else if (lookout->tour.count > FEW_THREADS)
		proc_times(stop.pid, stop.tid, &times);
	if (times.turns && times.turns == last->turns && last->epoch == epoch)
		seen->switches = last->switches;
	else if (!sleeper_asleep(stop.pid, stop.tid, &seen->switches))
		return;

	bool unmoved = last->switches == seen->switches && last->epoch == epoch;
	size_t bytes = unmoved ? offsetof(struct sighting, registers) : read_stack(lookout, seen);

	if (bytes && perf_queue_put(lookout->queue, &seen->header, bytes))
		*last = (struct last_look){ seen->time_ns, seen->switches, times.turns, epoch };
}

static void plan_tour(struct lookout *lookout)
{
	struct target *target = lookout->collection->target;

	table_each(struct last_look, last, &lookout->looks) {
		if (last->time_ns < lookout->tour_start_ns)
			table_remove(&lookout->looks, last);
	}
	lookout->tour.count = 0;
	lookout->next_stop = 0;
	lookout->tours++;
	lookout->last_tour_start_ns = lookout->tour_start_ns;
	lookout->tour_start_ns = clock_now_ns();
	array_each(pid, &target->processes) {
		const pid_list *tids = target_threads(target, *pid);

		array_each(tid, tids)
			*array_push(&lookout->tour) = (struct stop){ *pid, *tid };
	}
}

static uint64_t own_cpu_ns(void)
{
	return clock_read_ns(CLOCK_THREAD_CPUTIME_ID);
}

static bool tour_is_over(const struct lookout *lookout)
{
	return lookout->next_stop == lookout->tour.count;
}

static void continue_tour(struct lookout *lookout, size_t most_looks, uint64_t cpu_deadline_ns)
{
	for (size_t looks = 1; looks <= most_looks && !tour_is_over(lookout); looks++) {
		if (looks % LOOKS_BETWEEN_CHECKS == 0 && own_cpu_ns() > cpu_deadline_ns)
			break;
		look(lookout, lookout->tour.items[lookout->next_stop++]);
	}
	perf_queue_publish(lookout->queue);
}

void lookout_tick(struct lookout *lookout)
{
	array_each(tid, &lookout->collection->movers) {
		struct last_look *last = table_find(&lookout->looks, tid, sizeof(*tid));

		if (last)
			last->turns = 0;
	}
	if (tour_is_over(lookout))
		plan_tour(lookout);

	size_t looks = MAX(LOOKS_PER_TICK, howmany(lookout->tour.count, TICKS_PER_LONG_TOUR));

	if (lookout->tours == 1)
		continue_tour(lookout, SIZE_MAX, own_cpu_ns() + CPU_NS_PER_FIRST_TICK);
	else
		continue_tour(lookout, looks, own_cpu_ns() + CPU_NS_PER_TICK);
}

void lookout_conclude(struct lookout *lookout)
{
	uint64_t deadline_ns = own_cpu_ns() + CPU_NS_AT_END;

	continue_tour(lookout, SIZE_MAX, deadline_ns);
	if (!tour_is_over(lookout))
		return;
	plan_tour(lookout);
	continue_tour(lookout, SIZE_MAX, deadline_ns);
}

const struct sighting *lookout_next(struct lookout *lookout)
{
	return (const void *)perf_queue_next(lookout->queue);
}

void lookout_forget(struct lookout *lookout)
{
	lookout->epoch++;
}
