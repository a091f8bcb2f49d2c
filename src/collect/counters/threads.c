#include "collect/counters/threads.h"

#include <errno.h>
#include <sys/param.h>

#include "base/cpus.h"
#include "collect/perf/event.h"

/* Ranking reads a file for each thread, so after the first few times it is done once a second. */
#define EARLY_RANKINGS 2
#define SURVEYS_PER_RANKING 10

/* A thread's counters go to one that has run this many times as long. */
#define BUSIER_FACTOR 2

struct counted_thread {
	pid_t pid, tid;
	struct station station;
	uint64_t read_ns;
	uint64_t survey; /* the last that found it */
	uint64_t cpu_plus_one;
	uint64_t ran_ns;	  /* in its life, as of the last ranking */
	uint64_t ran_recently_ns; /* between the last two */
	bool refused;
};

static bool has_counters(const struct counted_thread *thread)
{
	return thread->station.groups.count;
}

static uint64_t only_cpu_plus_one(pid_t tid)
{
	cpu_set_t cpus;

	if (sched_getaffinity(tid, sizeof(cpus), &cpus) < 0 || CPU_COUNT(&cpus) != 1)
		return 0;
	return cpus_first(&cpus) + 1;
}

static void give_counters(struct thread_counters *counters, struct counted_thread *thread,
			  uint64_t now_ns, bool at_exec)
{
	struct site site = { REACH_PART, thread->tid, PERF_ANY_CPU, at_exec };
	struct error why;
	int rc = station_open(&thread->station, counters->harvest->schedule, site, &why);

	if (rc < 0 && rc != -ESRCH)
		source_unavailable(counters->harvest->collection, WHAT_THREADS, 0, &why);
	thread->refused = rc < 0;
	thread->read_ns = now_ns;
	thread->cpu_plus_one = only_cpu_plus_one(thread->tid);
}

/* A span is a CPU's if the thread was pinned there at both its ends. */
static void put_thread(struct thread_counters *counters, struct counted_thread *thread,
		       uint64_t now_ns)
{
	uint64_t ran_ns = station_read(&thread->station, counters->harvest);
	struct record model = {
		.time_ns = now_ns,
		.span_ns = now_ns - thread->read_ns,
		.counter_values = { .place_kind = PLACE_THREAD, .place = thread->tid },
	};

	thread->read_ns = now_ns;
	if (!ran_ns)
		return;

	bool has_ended = thread->survey != counters->surveys;
	uint64_t cpu_plus_one = has_ended ? thread->cpu_plus_one : only_cpu_plus_one(thread->tid);

	if (cpu_plus_one == thread->cpu_plus_one)
		model.counter_values.cpu_plus_one = cpu_plus_one;
	thread->cpu_plus_one = cpu_plus_one;
	counters->counted_ns += ran_ns;
	harvest_put(counters->harvest, model);
}

static void measure_busyness(struct counted_thread *thread)
{
	struct proc_times times = { 0 };

	proc_times(thread->pid, thread->tid, &times);
	thread->ran_recently_ns = times.running_ns - MIN(thread->ran_ns, times.running_ns);
	thread->ran_ns = times.running_ns;
}

/* Those that have counters are favoured, so that equals do not keep changing places. */
static uint64_t claim_of(const struct counted_thread *thread)
{
	return has_counters(thread) ? BUSIER_FACTOR * thread->ran_recently_ns + 1
				    : thread->ran_recently_ns;
}

static int by_claim(const void *a, const void *b)
{
	return COMPARE(claim_of(*(struct counted_thread *const *)b),
		       claim_of(*(struct counted_thread *const *)a));
}

static void note_crowd(const struct thread_counters *counters, size_t count)
{
	struct error why;

	error_set(&why, EMFILE, "of %zu threads, only the busiest %zu are counted apart", count,
		  counters->most);
	error_remedy(&why, "count less in each, as with --topdown 1");
	source_unavailable(counters->harvest->collection, WHAT_THREADS, 0, &why);
}

static void serve_the_busiest(struct thread_counters *counters, uint64_t now_ns)
{
	ARRAY(struct counted_thread *) ranking = { 0 };

	table_each(struct counted_thread, thread, &counters->threads) {
		if (thread->refused || thread->survey != counters->surveys)
			continue;
		measure_busyness(thread);
		*array_push(&ranking) = thread;
	}
	array_sort(&ranking, by_claim);
	for (size_t i = ranking.count; i--;) {
		struct counted_thread *thread = ranking.items[i];

		if (i >= counters->most && has_counters(thread)) {
			put_thread(counters, thread, now_ns);
			station_close(&thread->station);
		} else if (i < counters->most && !has_counters(thread)) {
			give_counters(counters, thread, now_ns, false);
		}
	}
	if (ranking.count > counters->most)
		note_crowd(counters, ranking.count);
	array_free(&ranking);
}

/* Returns how many could have counters. */
static size_t list_threads(struct thread_counters *counters)
{
	struct target *target = counters->harvest->collection->target;
	size_t count = 0;

	counters->surveys++;
	array_each(pid, &target->processes) {
		const pid_list *tids = target_threads(target, *pid);

		array_each(tid, tids) {
			struct counted_thread *thread =
				table_get(&counters->threads, tid, sizeof(*tid), sizeof(*thread));

			thread->pid = *pid;
			thread->tid = *tid;
			thread->survey = counters->surveys;
			count += !thread->refused;
		}
	}
	return count;
}

void thread_counters_survey(struct thread_counters *counters, uint64_t now_ns, bool at_exec)
{
	if (list_threads(counters) > counters->most) {
		uint64_t survey = counters->crowded_surveys++;

		if (survey < EARLY_RANKINGS || survey % SURVEYS_PER_RANKING == 0)
			serve_the_busiest(counters, now_ns);
		return;
	}
	table_each(struct counted_thread, thread, &counters->threads)
		if (!has_counters(thread) && !thread->refused &&
		    thread->survey == counters->surveys)
			give_counters(counters, thread, now_ns, at_exec);
}

void thread_counters_put(struct thread_counters *counters, uint64_t now_ns)
{
	table_each(struct counted_thread, thread, &counters->threads) {
		if (thread->read_ns < now_ns)
			put_thread(counters, thread, now_ns);
		if (thread->survey == counters->surveys)
			continue;
		station_close(&thread->station);
		table_remove(&counters->threads, thread);
	}
}

void thread_counters_restart(struct thread_counters *counters, uint64_t now_ns, bool discard)
{
	table_each(struct counted_thread, thread, &counters->threads) {
		thread->read_ns = now_ns;
		if (discard)
			station_read(&thread->station, counters->harvest);
	}
	counters->harvest->readings.count = 0;
}

void thread_counters_close(struct thread_counters *counters)
{
	table_each(struct counted_thread, thread, &counters->threads)
		station_close(&thread->station);
	table_free(&counters->threads);
}
