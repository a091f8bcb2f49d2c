/*
 * The scheduler keeps these counts anyway, and anyone may read them from /proc, so this source
 * costs the target nothing and works where perf events are forbidden.
 */
#include "collect/scheduling.h"

#include <errno.h>
#include <sys/param.h>

#include "base/clock.h"
#include "base/file.h"
#include "collect/stillness.h"

/* With more threads than this, one that has been asleep is looked at only every few ticks. */
#define FEW_THREADS 64
#define SLEEPER_TICKS STILLNESS_ROUND_TICKS
#define RUNNER_NS (NS_PER_MS / 2)
/* Beyond the steps in which a process's time is given. */
#define UNEXPLAINED_NS (30 * NS_PER_MS)
#define POLLING_BUSY_PCT 80
#define YOUNGEST_POLLER_NS (20 * NS_PER_MS) /* any thread is busy as it starts */

struct watched_thread {
	struct thread_record names;
	struct scheduling_record totals;
	uint64_t read_ns;
	uint64_t listed_tick;
	bool was_idle;
	bool was_zombie;
	bool described;
};

struct scheduling {
	struct collection *collection;
	struct table threads;
	uint64_t ticks;
	uint64_t previous_tick_ns;
	uint64_t program_ns;
	uint64_t seen_running_ns; /* in this tick's readings of threads */
	bool sleeper_has_run;
	ARRAY(struct watched_thread *) due_sleepers;
	struct stillness stillness;
	bool last_tick;
};

static bool read_times(pid_t pid, pid_t tid, struct scheduling_record *totals)
{
	struct proc_times times;

	if (!proc_times(pid, tid, &times))
		return false;
	totals->running_ns = times.running_ns;
	totals->runnable_ns = times.runnable_ns;
	totals->flags |= SCHEDULING_HAS_RUNNABLE;
	return true;
}

static void read_switches(pid_t pid, pid_t tid, struct scheduling_record *totals)
{
	char text[8192];

	if (file_read(text, sizeof(text), "/proc/%d/task/%d/sched", pid, tid) > 0 &&
	    file_field_number(text, "se.nr_migrations", &totals->migrations)) {
		totals->flags |= SCHEDULING_HAS_MIGRATIONS;
		file_field_number(text, "nr_voluntary_switches", &totals->voluntary_switches);
		file_field_number(text, "nr_involuntary_switches", &totals->involuntary_switches);
	} else if (file_read(text, sizeof(text), "/proc/%d/task/%d/status", pid, tid) > 0) {
		file_field_number(text, "voluntary_ctxt_switches", &totals->voluntary_switches);
		file_field_number(text, "nonvoluntary_ctxt_switches",
				  &totals->involuntary_switches);
	}
}

/* A thread that execs takes its leader's id, and then a count can fall. */
static uint64_t growth(uint64_t now, uint64_t before)
{
	return now > before ? now - before : 0;
}

static void put_growth(struct scheduling *scheduling, const struct watched_thread *thread,
		       const struct scheduling_record *totals, uint64_t now_ns)
{
	const struct scheduling_record *before = &thread->totals;
	struct record record = {
		.type = RECORD_SCHEDULING,
		.time_ns = now_ns,
		.span_ns = now_ns - thread->read_ns,
		.scheduling = *totals,
	};
	struct scheduling_record *grown = &record.scheduling;

	grown->running_ns = growth(totals->running_ns, before->running_ns);
	grown->runnable_ns = growth(totals->runnable_ns, before->runnable_ns);
	grown->voluntary_switches = growth(totals->voluntary_switches, before->voluntary_switches);
	grown->involuntary_switches =
		growth(totals->involuntary_switches, before->involuntary_switches);
	grown->migrations = growth(totals->migrations, before->migrations);
	writer_put(scheduling->collection->writer, &record);
	scheduling->seen_running_ns += grown->running_ns;
	if (grown->running_ns)
		*array_push(&scheduling->collection->movers) = (pid_t)totals->tid;
	if (grown->running_ns >= RUNNER_NS)
		*array_push(&scheduling->collection->runners) = (pid_t)totals->tid;
}

static void describe(struct scheduling *scheduling, struct watched_thread *thread, const char *name,
		     uint64_t now_ns)
{
	struct record record = { .type = RECORD_THREAD,
				 .time_ns = now_ns,
				 .thread = thread->names };

	record.thread.name = name;
	writer_put(scheduling->collection->writer, &record);
	thread->described = true;
}

/* A thread first seen now started its counts at zero, at some time since the last tick. */
static uint64_t birth_ns(const struct scheduling *scheduling, const struct proc_stat *stat,
			 const struct scheduling_record *totals, uint64_t now_ns)
{
	uint64_t age_ns = growth(clock_read_ns(CLOCK_BOOTTIME), stat->start_ns);
	uint64_t awake_ns = totals->running_ns + totals->runnable_ns;

	/* The start is rounded down, which would make up most of a brief life out of sleep. */
	age_ns = MAX(growth(age_ns, PROC_START_STEP_NS), awake_ns);
	return MAX(scheduling->previous_tick_ns, growth(now_ns, age_ns));
}

/* A thread of a process that joined the target late: its first reading is only a baseline. */
static bool has_a_past(const struct scheduling *scheduling, const struct scheduling_record *totals,
		       uint64_t now_ns)
{
	return scheduling->collection->target->roots.count > 1 &&
	       totals->running_ns + totals->runnable_ns > now_ns - scheduling->previous_tick_ns;
}

static void note_polled_cpu(struct collection *collection, const struct watched_thread *thread,
			    const struct scheduling_record *totals, uint64_t now_ns)
{
	uint64_t wanted_ns = growth(totals->running_ns + totals->runnable_ns,
				    thread->totals.running_ns + thread->totals.runnable_ns);

	if (totals->allowed_cpus == 1 && (pid_t)totals->tid != collection->starting_tid &&
	    100 * wanted_ns >= POLLING_BUSY_PCT * MAX(now_ns - thread->read_ns, YOUNGEST_POLLER_NS))
		CPU_SET(totals->cpu, &collection->polled_cpus);
}

/* One short file shows that a sleeper has slept on, and nothing else about it can have changed. */
static bool slept_on(const struct watched_thread *thread)
{
	struct scheduling_record totals = { 0 };

	return read_times((pid_t)thread->names.pid, (pid_t)thread->names.tid, &totals) &&
	       totals.running_ns == thread->totals.running_ns &&
	       totals.runnable_ns == thread->totals.runnable_ns;
}

static void extend_sleep(struct scheduling *scheduling, struct watched_thread *thread,
			 uint64_t now_ns)
{
	if (target_is_program(scheduling->collection->target))
		put_growth(scheduling, thread, &thread->totals, now_ns);
	thread->read_ns = now_ns;
}

static void read_thread(struct scheduling *scheduling, struct watched_thread *thread,
			uint64_t now_ns)
{
	const struct target *target = scheduling->collection->target;
	pid_t pid = (pid_t)thread->names.pid, tid = (pid_t)thread->names.tid;
	struct scheduling_record totals = thread->totals;
	struct proc_stat stat;

	if (proc_stat(pid, tid, &stat) < 0)
		return;
	if (!read_times(pid, tid, &totals)) {
		if (totals.flags & SCHEDULING_HAS_RUNNABLE)
			return; /* it has just gone */
		totals.running_ns = stat.cpu_ns;
	}
	thread->was_idle = thread->read_ns && stat.state != 'R' &&
			   totals.running_ns == thread->totals.running_ns;
	if (!thread->was_idle) {
		read_switches(pid, tid, &totals);
		totals.allowed_cpus = proc_allowed_cpus(tid);
	}
	totals.tid = tid;
	totals.cpu = stat.cpu;
	totals.flags &= ~SCHEDULING_ASLEEP;
	totals.flags |= stat.state == 'R' ? 0 : SCHEDULING_ASLEEP;

	if (scheduling->ticks && (thread->read_ns || !has_a_past(scheduling, &totals, now_ns))) {
		/* A whole machine has many sleepers, and they say nothing about it. */
		bool matters = target_is_program(target) ||
			       (!thread->was_idle && CPU_ISSET(stat.cpu, &target->cpus));
		/* An ended thread stays listed until it is reaped, but waits for nothing. */
		bool was_over = thread->was_zombie && stat.state == 'Z';

		if (!thread->read_ns)
			thread->read_ns = birth_ns(scheduling, &stat, &totals, now_ns);
		note_polled_cpu(scheduling->collection, thread, &totals, now_ns);
		if (matters && !was_over) {
			describe(scheduling, thread, stat.name, now_ns);
			put_growth(scheduling, thread, &totals, now_ns);
		}
	}
	thread->totals = totals;
	thread->was_zombie = stat.state == 'Z';
	thread->read_ns = now_ns;
}

static bool can_wait(const struct scheduling *scheduling, const struct watched_thread *thread)
{
	bool is_sought = scheduling->sleeper_has_run && scheduling->collection->seeks_runners;

	return thread->was_idle && !scheduling->last_tick && !is_sought &&
	       table_count(&scheduling->threads) > FEW_THREADS &&
	       (scheduling->ticks + thread->names.tid) % SLEEPER_TICKS != 0;
}

/* Leaves the sleepers for later. Returns how long its threads are known to have run. */
static uint64_t read_process(struct scheduling *scheduling, pid_t pid, uint64_t now_ns)
{
	const pid_list *tids = target_threads(scheduling->collection->target, pid);
	uint64_t running_ns = 0;

	array_each(tid, tids) {
		struct watched_thread *thread =
			table_get(&scheduling->threads, tid, sizeof(*tid), sizeof(*thread));

		thread->names = (struct thread_record){ .tid = *tid, .pid = pid };
		thread->listed_tick = scheduling->ticks;
		if (!can_wait(scheduling, thread)) {
			if (thread->was_idle && !thread->was_zombie)
				*array_push(&scheduling->due_sleepers) = thread;
			else
				read_thread(scheduling, thread, now_ns);
		}
		running_ns += thread->totals.running_ns;
	}
	return running_ns;
}

static void read_sleepers(struct scheduling *scheduling, uint64_t known_ns, uint64_t now_ns)
{
	struct collection *collection = scheduling->collection;

	collection->knows_all_movers =
		table_count(&scheduling->threads) > FEW_THREADS &&
		target_is_program(collection->target) && !scheduling->last_tick &&
		stillness_holds(&scheduling->stillness, &collection->target->processes, known_ns);
	array_each(thread, &scheduling->due_sleepers) {
		if (collection->knows_all_movers || slept_on(*thread))
			extend_sleep(scheduling, *thread, now_ns);
		else
			read_thread(scheduling, *thread, now_ns);
	}
	scheduling->due_sleepers.count = 0;
}

static void forget_ended_threads(struct scheduling *scheduling)
{
	table_each(struct watched_thread, thread, &scheduling->threads) {
		if (thread->listed_tick == scheduling->ticks)
			continue;
		if (thread->described)
			writer_retire(
				scheduling->collection->writer,
				&(struct record){ .type = RECORD_THREAD, .thread = thread->names });
		table_remove(&scheduling->threads, thread);
	}
}

/* A reaped child's time moves to its parent, so the sum over live processes keeps it. */
static void read_program_time(struct scheduling *scheduling, uint64_t now_ns)
{
	struct proc_stat stat;
	uint64_t total_ns = 0;

	array_each(pid, &scheduling->collection->target->processes)
		if (proc_stat(*pid, 0, &stat) == 0)
			total_ns += stat.cpu_ns;

	struct record record = {
		.type = RECORD_PROGRAM_TIME,
		.time_ns = now_ns,
		.span_ns = now_ns - scheduling->previous_tick_ns,
		.program_time = { growth(total_ns, scheduling->program_ns) },
	};
	if (scheduling->ticks)
		writer_put(scheduling->collection->writer, &record);
	scheduling->sleeper_has_run =
		record.program_time.running_ns > scheduling->seen_running_ns + UNEXPLAINED_NS;
	scheduling->program_ns = total_ns;
}

static void scheduling_tick(void *state, uint64_t now_ns)
{
	struct scheduling *scheduling = state;
	uint64_t known_ns = 0;

	scheduling->seen_running_ns = 0;
	scheduling->collection->movers.count = 0;
	scheduling->collection->runners.count = 0;
	array_each(pid, &scheduling->collection->target->processes)
		known_ns += read_process(scheduling, *pid, now_ns);
	read_sleepers(scheduling, known_ns, now_ns);
	forget_ended_threads(scheduling);
	scheduling->collection->thread_count = table_count(&scheduling->threads);
	if (target_is_program(scheduling->collection->target))
		read_program_time(scheduling, now_ns);
	scheduling->previous_tick_ns = now_ns;
	scheduling->ticks++;
}

/* Tick 0 only takes the baseline. */
static void scheduling_start(void *state, uint64_t now_ns)
{
	struct scheduling *scheduling = state;

	table_free(&scheduling->threads);
	scheduling->ticks = 0;
	scheduling_tick(scheduling, now_ns);
}

static void note_missing_file(struct collection *collection, const char *what, const char *file,
			      const char *option)
{
	char text[16];
	struct error why;

	if (file_read(text, sizeof(text), "/proc/self/%s", file) > 0)
		return;
	error_set(&why, ENOENT, "this kernel has no /proc/PID/%s", file);
	error_remedy(&why, "use a kernel built with %s", option);
	source_unavailable(collection, what, 0, &why);
}

static int scheduling_open(void **state, struct collection *collection, struct error *err)
{
	struct scheduling *scheduling = alloc_zeroed(1, sizeof(*scheduling));

	(void)err;
	note_missing_file(collection, "time waiting for a CPU", "schedstat", "CONFIG_SCHED_INFO");
	note_missing_file(collection, "migrations", "sched", "CONFIG_SCHED_DEBUG");
	scheduling->collection = collection;
	*state = scheduling;
	return 0;
}

static void scheduling_stop(void *state)
{
	struct scheduling *scheduling = state;

	scheduling->last_tick = true;
	scheduling->collection->knows_all_movers = false;
}

static void scheduling_close(void *state)
{
	struct scheduling *scheduling = state;

	table_free(&scheduling->threads);
	array_free(&scheduling->due_sleepers);
	free(scheduling);
}

const struct source scheduling_source = {
	.open = scheduling_open,
	.start = scheduling_start,
	.tick = scheduling_tick,
	.stop = scheduling_stop,
	.close = scheduling_close,
};
