#include "collect/kernel/kernel.h"

#include <errno.h>
#include <pthread.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/privilege.h"
#include "collect/kernel/coverage.h"
#include "collect/kernel/views.h"
#include "collect/perf/decode.h"
#include "collect/settings.h"

#define WHAT "kernel events"

/* Rings are emptied more often while they fill quickly. */
#define LEAST_DRAIN_NS NS_PER_MS
#define MOST_DRAIN_NS (32 * NS_PER_MS)
#define BUSY_SHARE 0.125
#define SETTINGS_NS NS_PER_S

struct kernel_watch {
	struct collection *collection;
	struct signs signs;
	int signs_rc;
	struct error signs_error;
	pthread_t opener; /* of the signs, if is_opening */
	bool is_opening;
	bool signs_are_open;
	struct coverage coverage;
	struct views views;
	uint64_t drain_ns;
	uint64_t settings_due_ns;
	bool started;
	bool ticked;
	bool stopped;
};

static struct mark mark_of_task(const struct perf_event_header *record, enum mark_type type)
{
	const struct perf_task *task = (const void *)record;

	return (struct mark){ .type = type,
			      .pid = (pid_t)task->pid,
			      .tid = (pid_t)task->tid,
			      .time_ns = perf_origin(record)->time_ns };
}

static struct mark mark_of_origin(const struct perf_event_header *record, enum mark_type type)
{
	const struct perf_origin *origin = perf_origin(record);

	return (struct mark){ .type = type,
			      .pid = (pid_t)origin->pid,
			      .tid = (pid_t)origin->tid,
			      .time_ns = origin->time_ns };
}

static struct mark mark_of_switch(const struct perf_event_header *record)
{
	bool is_out = record->misc & PERF_RECORD_MISC_SWITCH_OUT;
	bool is_runnable = record->misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT;
	struct mark mark = mark_of_origin(record, is_out ? MARK_SWITCH_OUT : MARK_SWITCH_IN);

	mark.kind = is_runnable ? KERNEL_PREEMPTED : KERNEL_BLOCKED;
	return mark;
}

static struct mark mark_of_sample(struct kernel_watch *watch, const void *sample, size_t member)
{
	if (!member)
		return (struct mark){ 0 };

	struct mark mark = signs_read(&watch->signs, &watch->signs.list.items[member - 1], sample);
	/* By the time it is known to matter, something else may be mapped there. */
	if (mark.type == MARK_ENTER && mark.kind == KERNEL_PAGE_FAULT)
		mark.name = places_mapping(&watch->views.places, mark.pid, mark.address);
	return mark;
}

static void read_record(void *context, const struct perf_event_header *record, size_t member)
{
	struct kernel_watch *watch = context;
	struct views *views = &watch->views;
	struct mark mark = { 0 };

	if (record->type == PERF_RECORD_SAMPLE) {
		mark = mark_of_sample(watch, record, member);
	} else if (record->type == PERF_RECORD_SWITCH) {
		mark = mark_of_switch(record);
	} else if (record->type == PERF_RECORD_FORK && watch->coverage.inherited) {
		mark = mark_of_task(record, MARK_BEGIN);
		watch->coverage.heirs++;
		watch->drain_ns = LEAST_DRAIN_NS; /* more may follow, and each costs the target */
	} else if (record->type == PERF_RECORD_EXIT) {
		mark = mark_of_task(record, MARK_END);
	} else if (record->type == PERF_RECORD_COMM && record->misc & PERF_RECORD_MISC_COMM_EXEC) {
		mark = mark_of_origin(record, MARK_BEGIN);
		places_forget(&views->places, mark.pid);
	} else if (record->type == PERF_RECORD_MMAP2) {
		places_map(&views->places, (const void *)record);
	} else if (record->type == PERF_RECORD_LOST) {
		views->lost_events += ((const struct perf_lost *)record)->count;
		history_break(&views->history);
	}
	history_add(&views->history, &mark);
}

static void read_counters(void *context, const struct perf_event_header *record,
			  size_t member __attribute__((unused)))
{
	struct kernel_watch *watch = context;
	const struct kernel_sample *sample = (const void *)record;

	if (record->type != PERF_RECORD_SAMPLE)
		return;

	struct reading reading = counters_read(&watch->coverage.counters, sample);
	history_add_reading(&watch->views.history, (pid_t)sample->tid, &reading);
}

static void note_loss(struct kernel_watch *watch, uint64_t from_ns)
{
	struct error why;

	history_add_loss(&watch->views.history, (struct time_span){ from_ns, clock_now_ns() });
	error_set(&why, ENOBUFS,
		  "they came faster than they could be read, so some slow calls or gaps stay "
		  "unexplained");
	error_remedy(&why, "leave whystall a CPU of its own");
	source_unavailable(watch->collection, "some kernel events", 0, &why);
}

static void drain(struct kernel_watch *watch)
{
	struct drained drained = taps_drain(&watch->coverage.taps, read_record, watch);

	if (drained.lost_from_ns)
		note_loss(watch, drained.lost_from_ns);
	if (drained.fullest > BUSY_SHARE)
		watch->drain_ns = LEAST_DRAIN_NS;
	else if (drained.fullest < BUSY_SHARE / 4 && watch->drain_ns < MOST_DRAIN_NS)
		watch->drain_ns *= 2;
}

static void explain_blindness(struct collection *collection, const struct error *cause)
{
	struct error why;

	error_set(&why, EPERM,
		  "%s, so only page faults and switches of task are seen: not the kind of an "
		  "interrupt, the task that took the CPU, signals, SMIs or most system calls",
		  geteuid() ? "tracepoints need root" : cause->message);
	error_remedy(&why, "%s",
		     geteuid() ? "run as root"
			       : "mount tracefs on /sys/kernel/tracing, or grant CAP_SYS_ADMIN");
	privilege_advise(&why, CAP_SYS_ADMIN);
	source_unavailable(collection, WHAT, 0, &why);
}

static void read_throttling(struct throttle *throttle)
{
	struct throttle_reading reading = { .time_ns = clock_now_ns() };

	if (!throttle->quota.quota_us)
		return;
	reading.total = quota_throttling(&throttle->quota);
	throttle_add_reading(throttle, reading);
}

/* A program may pin itself, lock its memory or be moved to a cgroup at any time. */
static void read_settings(struct kernel_watch *watch, uint64_t now_ns)
{
	struct collection *collection = watch->collection;
	struct throttle *throttle = &watch->views.throttle;
	const struct timed_thread *timed = table_first(&collection->timed.threads);
	pid_t pid = timed ? timed->pid : collection->target->pid;
	struct quota quota;

	if (now_ns < watch->settings_due_ns || !proc_allowed_cpus(pid))
		return;
	if (quota_find(&quota, pid)) {
		if (strcmp(quota.folder, throttle->quota.folder) != 0)
			throttle->count = 0;
		throttle->quota = quota;
	}
	settings_describe_target(collection, pid, &quota);
	if (timed)
		watch->settings_due_ns = now_ns + SETTINGS_NS;
}

static void *open_signs(void *state)
{
	struct kernel_watch *watch = state;

	watch->signs_rc = signs_open(&watch->signs, &watch->signs_error);
	__atomic_store_n(&watch->signs_are_open, true, __ATOMIC_RELEASE);
	return NULL;
}

static void wait_for_opener(struct kernel_watch *watch)
{
	if (watch->is_opening)
		pthread_join(watch->opener, NULL);
	watch->is_opening = false;
}

static void prepare(struct kernel_watch *watch)
{
	struct collection *collection = watch->collection;

	watch->started = true;
	settings_describe_machine(collection->writer);
	read_settings(watch, clock_now_ns());
	read_throttling(&watch->views.throttle);

	wait_for_opener(watch);
	if (!watch->signs_are_open)
		open_signs(watch);
	watch->views.kinds = watch->signs.kinds | KERNEL_SWITCH_KINDS;
	coverage_init(&watch->coverage, collection, &watch->signs, &watch->views.history);
}

/* is_held: the target is a command that has yet to be run. */
static void start(struct kernel_watch *watch, bool is_held)
{
	struct collection *collection = watch->collection;
	struct error why;

	prepare(watch);
	if (watch->signs_rc < 0)
		explain_blindness(collection, &watch->signs_error);
	if (coverage_start(&watch->coverage, is_held, &why) < 0) {
		source_unavailable(collection, WHAT, 0, &why);
		watch->stopped = true;
		return;
	}
	coverage_follow(&watch->coverage);
}

/* Tracepoints that were just let go take a second to open again, which ticks must not wait for. */
static void start_for_gaps(struct kernel_watch *watch)
{
	if (!watch->is_opening)
		watch->is_opening = pthread_create(&watch->opener, NULL, open_signs, watch) == 0;
	if (watch->is_opening && !__atomic_load_n(&watch->signs_are_open, __ATOMIC_ACQUIRE))
		return;
	prepare(watch);
	perf_raise_descriptor_limit();
	watch->coverage.thrifty = true;
	coverage_update(&watch->coverage);
	if (watch->signs_rc < 0)
		neighbours_refresh(&watch->views.neighbours);
}

/* Tracing is not free, so unless calls were asked for it waits until something is timed. */
static int kernel_open(void **state, struct collection *collection,
		       struct error *err __attribute__((unused)))
{
	if (!target_is_program(collection->target))
		return 0;

	struct kernel_watch *watch = alloc_zeroed(1, sizeof(*watch));
	watch->collection = collection;
	watch->views.writer = collection->writer;
	watch->drain_ns = LEAST_DRAIN_NS;
	if (collection->options.calls.count || collection->timed_function_ids)
		start(watch, collection->target->kind == TARGET_COMMAND);
	*state = watch;
	return 0;
}

static uint64_t kernel_wake(void *state, uint64_t now_ns)
{
	struct kernel_watch *watch = state;

	if (!watch->started && !watch->stopped && watch->collection->finds_gaps)
		start_for_gaps(watch);
	if (!watch->started || watch->stopped)
		return watch->is_opening ? now_ns + LEAST_DRAIN_NS : UINT64_MAX;
	drain(watch);
	coverage_follow(&watch->coverage);
	/* It sets itself up as it starts, and may be gone by the first tick. */
	if (!watch->ticked)
		read_settings(watch, now_ns);
	return now_ns + watch->drain_ns;
}

static void kernel_tick(void *state, uint64_t now_ns)
{
	struct kernel_watch *watch = state;
	uint64_t drained_ns = clock_now_ns();

	watch->ticked = true;
	if (!watch->started && !watch->stopped && watch->collection->timed_function_ids &&
	    table_count(&watch->collection->timed.threads))
		start(watch, false);
	if (!watch->started)
		return;
	read_settings(watch, now_ns);
	read_throttling(&watch->views.throttle);
	drain(watch);
	taps_drain(&watch->coverage.counter_taps, read_counters, watch);
	watch->views.walked = 0;
	array_each(slow, &watch->collection->timed.slow) {
		views_put(&watch->views, slow);
		if (slow->between_polls)
			views_put_bystanders(&watch->views, slow, &watch->collection->timed);
		/* Without a gap, nothing that was asked for is missing. */
		if (watch->coverage.thrifty && watch->signs_rc < 0)
			explain_blindness(watch->collection, &watch->signs_error);
		/* Naming a function for the first time can take a while. */
		if (clock_now_ns() > drained_ns + watch->drain_ns) {
			drained_ns = clock_now_ns();
			drain(watch);
		}
	}
	if (!watch->stopped)
		coverage_update(&watch->coverage);
	if (watch->views.neighbours.scans)
		neighbours_refresh(&watch->views.neighbours);
	history_trim(&watch->views.history, now_ns);
	places_sweep(&watch->views.places);
}

static void kernel_stop(void *state)
{
	struct kernel_watch *watch = state;

	taps_disable(&watch->coverage.taps);
	taps_disable(&watch->coverage.counter_taps);
	watch->stopped = true;
}

static void kernel_close(void *state)
{
	struct kernel_watch *watch = state;

	coverage_close(&watch->coverage);
	wait_for_opener(watch);
	if (watch->signs_are_open)
		signs_close(&watch->signs);
	neighbours_free(&watch->views.neighbours);
	history_free(&watch->views.history);
	places_free(&watch->views.places);
	free(watch);
}

const struct source kernel_source = {
	.open = kernel_open,
	.opens_first = true, /* to be watching when a running program's first call is timed */
	.tick = kernel_tick,
	.wake = kernel_wake,
	.stop = kernel_stop,
	.close = kernel_close,
};
