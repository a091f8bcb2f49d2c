/*
 * A counter can follow a thread and all that it creates, or one thread alone, but the first kind
 * cannot be read thread by thread, and the second misses a thread until we have noticed it. So a
 * program gets both: inherited counters for its totals, and each thread its own for the rest.
 */
#include "collect/counters/counters.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/param.h>

#include "base/clock.h"
#include "collect/counters/threads.h"
#include "collect/perf/event.h"
#include "collect/settings.h"

/* For the totals, and again for the threads: this part of the limit on open files, or this many. */
#define DESCRIPTOR_SHARE 6
#define MAX_DESCRIPTORS 4096

/* Cycles and instructions. */
#define DESCRIPTORS_FOR_TOTALS 2

/* Programs create their threads as they start, so we look sooner then, each time twice as late. */
#define FIRST_SURVEY_NS (4 * NS_PER_MS)
#define LAST_SURVEY_NS (64 * NS_PER_MS)

/* Threads' own counters may miss this much of a program's time before that is worth a word. */
#define MISSED_PCT 20
#define MISSED_NS (20 * NS_PER_MS)

struct cpu_station {
	int cpu;
	struct station station;
};

struct counters {
	struct collection *collection;
	struct schedule schedule;
	struct harvest harvest;
	struct uncore uncore;
	ARRAY(struct station) roots; /* one for each thread that the program had at first */
	ARRAY(struct cpu_station) cpus;
	struct thread_counters threads;
	uint64_t program_ns; /* how long all its threads have run */
	uint64_t start_ns, read_ns;
	uint64_t survey_after_ns;
	uint64_t first_tsc, first_tsc_ns;
};

static size_t descriptor_budget(void)
{
	return MIN(perf_raise_descriptor_limit() / DESCRIPTOR_SHARE, MAX_DESCRIPTORS);
}

static void list_all_threads(const struct target *target, pid_list *all)
{
	pid_list tids = { 0 };

	all->count = 0;
	array_each(pid, &target->processes) {
		proc_threads(*pid, &tids);
		array_each(tid, &tids)
			*array_push(all) = *tid;
	}
	array_free(&tids);
}

static bool is_launched(const struct counters *counters)
{
	return counters->collection->target->kind == TARGET_COMMAND;
}

static void close_roots(struct counters *counters)
{
	array_each(root, &counters->roots)
		station_close(root);
	array_free(&counters->roots);
}

/* A total that lacks a thread would pass for the whole, so one failure closes all. */
static void open_roots(struct counters *counters, const pid_list *tids)
{
	struct error why;

	array_each(tid, tids) {
		struct site site = { REACH_PROGRAM, *tid, PERF_ANY_CPU, is_launched(counters) };
		int rc =
			station_open(array_push(&counters->roots), &counters->schedule, site, &why);

		if (rc < 0 && rc != -ESRCH) {
			close_roots(counters);
			source_unavailable(counters->collection, "counts of the whole program", 0,
					   &why);
			return;
		}
	}
}

static void open_program(struct counters *counters, struct wishes *wishes)
{
	struct collection *collection = counters->collection;
	size_t budget = descriptor_budget();
	pid_list tids = { 0 };

	target_refresh(collection->target);
	list_all_threads(collection->target, &tids);

	bool has_totals = tids.count == 1 ||
			  tids.count * (DESCRIPTORS_FOR_TOTALS + wishes->events.count) <= budget;

	schedule_make(&counters->schedule, &counters->uncore, wishes, collection, has_totals);
	if (schedule_descriptors(&counters->schedule, REACH_PROGRAM)) {
		list_all_threads(collection->target, &tids); /* again, since planning took time */
		open_roots(counters, &tids);
	}
	array_free(&tids);

	size_t each = schedule_descriptors(&counters->schedule, REACH_PART);

	if (!each)
		return;
	counters->threads.most = MAX(budget / each, 1);
	thread_counters_survey(&counters->threads, clock_now_ns(), is_launched(counters));
}

static void close_cpus(struct counters *counters)
{
	array_each(cpu, &counters->cpus)
		station_close(&cpu->station);
	array_free(&counters->cpus);
}

static void open_cpus(struct counters *counters, struct wishes *wishes)
{
	struct collection *collection = counters->collection;
	struct error why;

	perf_raise_descriptor_limit();
	schedule_make(&counters->schedule, &counters->uncore, wishes, collection, false);
	array_each(cpu, &collection->topology.cpus) {
		struct site site = { REACH_PART, PERF_ANY_THREAD, (int)cpu->cpu, false };

		if (!CPU_ISSET(cpu->cpu, &collection->target->cpus))
			continue;

		struct cpu_station *open = array_push(&counters->cpus);

		open->cpu = site.cpu;
		if (station_open(&open->station, &counters->schedule, site, &why) < 0) {
			close_cpus(counters);
			source_unavailable(collection, WHAT_COUNTERS, 0, &why);
			return;
		}
	}
}

/* Timed calls read counters of their own, which must not have to take turns. */
static bool is_wanted(const struct collect_options *options)
{
	return !options->calls.count || options->metrics.count ||
	       options->topdown_level != TOPDOWN_AUTOMATIC;
}

static void counters_close(void *state)
{
	struct counters *counters = state;

	close_roots(counters);
	close_cpus(counters);
	thread_counters_close(&counters->threads);
	uncore_close(&counters->uncore);
	array_free(&counters->harvest.readings);
	schedule_free(&counters->schedule);
	free(counters);
}

static int counters_open(void **state, struct collection *collection, struct error *err)
{
	struct wishes wishes;

	if (!is_wanted(&collection->options))
		return 0;

	struct counters *counters = alloc_zeroed(1, sizeof(*counters));
	int rc = wishes_read(&wishes, collection, err);

	counters->collection = collection;
	counters->harvest = (struct harvest){ &counters->schedule, .collection = collection };
	counters->threads.harvest = &counters->harvest;
	counters->first_tsc_ns = clock_now_ns();
	counters->first_tsc = clock_read_tsc();
	if (rc == 0 && target_is_program(collection->target))
		open_program(counters, &wishes);
	else if (rc == 0)
		open_cpus(counters, &wishes);
	wishes_free(&wishes);
	if (counters->schedule.groups.count || counters->uncore.groups.count)
		*state = counters;
	else
		counters_close(counters);
	return rc;
}

/* A launched program's counts began at its exec, and none of them is dropped. */
static void counters_start(void *state, uint64_t now_ns)
{
	struct counters *counters = state;

	array_each(root, &counters->roots)
		if (!is_launched(counters))
			station_read(root, &counters->harvest);
	array_each(cpu, &counters->cpus)
		station_read(&cpu->station, &counters->harvest);
	thread_counters_restart(&counters->threads, now_ns, !is_launched(counters));
	uncore_start(&counters->uncore, now_ns);
	counters->start_ns = counters->read_ns = now_ns;
	counters->survey_after_ns = FIRST_SURVEY_NS;
}

static uint64_t counters_wake(void *state, uint64_t now_ns)
{
	struct counters *counters = state;

	if (!is_launched(counters) || !counters->threads.most ||
	    counters->survey_after_ns > LAST_SURVEY_NS)
		return UINT64_MAX;
	if (now_ns >= counters->start_ns + counters->survey_after_ns) {
		target_refresh(counters->collection->target);
		thread_counters_survey(&counters->threads, now_ns, false);
		counters->survey_after_ns *= 2;
	}
	return counters->start_ns + counters->survey_after_ns;
}

/* Reference cycles tick with the time stamp counter. */
static void put_tsc_rate(const struct counters *counters)
{
	uint64_t span_ns = clock_now_ns() - counters->first_tsc_ns;
	uint64_t ticks = clock_read_tsc() - counters->first_tsc;

	if (ticks)
		settings_put(counters->collection->writer, SETTING_TSC_HZ, "%.0f",
			     (double)ticks * NS_PER_S / (double)span_ns);
}

static void counters_tick(void *state, uint64_t now_ns)
{
	struct counters *counters = state;
	struct record model = { .time_ns = now_ns, .span_ns = now_ns - counters->read_ns };

	if (counters->read_ns == counters->start_ns)
		put_tsc_rate(counters);
	counters->read_ns = now_ns;
	array_each(root, &counters->roots)
		counters->program_ns += station_read(root, &counters->harvest);
	harvest_put(&counters->harvest, model);
	model.counter_values.place_kind = PLACE_CPU;
	array_each(cpu, &counters->cpus) {
		station_read(&cpu->station, &counters->harvest);
		model.counter_values.place = cpu->cpu;
		harvest_put(&counters->harvest, model);
	}
	if (counters->threads.most)
		thread_counters_survey(&counters->threads, now_ns, false);
	thread_counters_put(&counters->threads, now_ns);
	uncore_tick(&counters->uncore, counters->collection->writer, now_ns);
}

static void note_missed_time(const struct counters *counters)
{
	uint64_t missed_ns =
		counters->program_ns - MIN(counters->threads.counted_ns, counters->program_ns);
	struct error why;

	if (!counters->schedule.has_hardware || missed_ns < MISSED_NS ||
	    100 * missed_ns < MISSED_PCT * counters->program_ns)
		return;
	error_set(&why, ESRCH,
		  "%" PRIu64 "%% of the program's time was in threads that had no counters of "
		  "their own yet; it is in the totals and the IPC, but not in top-down",
		  100 * missed_ns / counters->program_ns);
	error_remedy(&why, "pin the program, and record its CPUs with -C");
	source_unavailable(counters->collection, "top-down of brief threads", 0, &why);
}

static void counters_finish(void *state)
{
	note_missed_time(state);
	counters_close(state);
}

const struct source counters_source = {
	.open = counters_open,
	.start = counters_start,
	.tick = counters_tick,
	.wake = counters_wake,
	.close = counters_finish,
};
