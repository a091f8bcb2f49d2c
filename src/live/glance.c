#include "live/glance.h"

#include <errno.h>

#include "collect/dpdk/census.h"
#include "collect/pipelines/pipelines.h"
#include "collect/scheduling.h"
#include "collect/settings.h"
#include "collect/setup/setup.h"

/* A poller may nap in one of these, and still be known by the others. */
#define TICKS 4
#define PAUSE_NS (60 * NS_PER_MS)

struct glance {
	struct collection collection;
	ARRAY(struct open_source {
		const struct source *source;
		void *state;
	})
	open;
};

/* None of these sources can fail to open. */
static void *add(struct glance *glance, const struct source *source)
{
	struct error ignored;
	void *state = NULL;

	source->open(&state, &glance->collection, &ignored);
	*array_push(&glance->open) = (struct open_source){ source, state };
	return state;
}

/* A source that is stopped from the start still reads, but arms no watchpoint. */
static void add_pools(struct glance *glance)
{
	struct collection *collection = &glance->collection;
	struct error not_yet;

	error_set(&not_yet, ENOENT, "they were not found in so brief a look");
	error_remedy(&not_yet, "record the program for a few seconds");
	array_each(pid, &collection->target->processes) {
		if (!census_runs_dpdk(*pid))
			continue;
		*(pid_t *)table_get(&collection->dpdk_processes, pid, sizeof(*pid), sizeof(*pid)) =
			*pid;
		source_unavailable(collection, WHAT_RINGS, *pid, &not_yet); /* until they are */
	}
	pipelines_source.stop(add(glance, &pipelines_source));
}

static void tick(struct glance *glance, bool is_last)
{
	uint64_t now_ns = clock_now_ns();

	array_each(open, &glance->open) {
		if (is_last)
			open->source->stop(open->state);
		open->source->tick(open->state, now_ns);
	}
}

static void watch(struct target *target, bool reads_pools, const struct topology *topology,
		  struct writer *writer)
{
	struct glance glance = { .collection = { .target = target,
						 .writer = writer,
						 .topology = *topology,
						 .found_dataplane = true } };

	array_each(cpu, &topology->cpus)
		CPU_SET(cpu->cpu, &glance.collection.polled_cpus);
	settings_put(writer, SETTING_SPINNERS_POLL, "1");
	if (target)
		add(&glance, &scheduling_source);
	if (target && reads_pools)
		add_pools(&glance);
	add(&glance, &setup_source);
	tick(&glance, false);
	for (int i = 1; target && i <= TICKS; i++) {
		nanosleep(&(struct timespec){ .tv_nsec = PAUSE_NS }, NULL);
		tick(&glance, i == TICKS);
	}
	array_each(open, &glance.open)
		open->source->close(open->state);
	array_free(&glance.open);
	collection_free_learned(&glance.collection);
}

static void find_relatives(pid_t pid, pid_list *pids)
{
	struct instance instance;

	if (instance_read(&instance, pid))
		instance_members(&instance, pids);
	*array_push(pids) = pid;
}

static void find_dpdk_programs(pid_list *pids)
{
	pid_list all = { 0 };

	proc_processes(&all);
	array_each(pid, &all)
		if (census_runs_dpdk(*pid))
			*array_push(pids) = *pid;
	array_free(&all);
}

void glance_describe(const struct check_options *options, const struct topology *topology,
		     struct writer *writer)
{
	struct target target = { 0 };
	pid_list pids = { 0 };
	struct error ignored;

	if (options->pid)
		find_relatives(options->pid, &pids);
	else if (!options->nics.count)
		find_dpdk_programs(&pids);
	/* Any of them may have ended by now. */
	if (pids.count)
		target_init(&target, TARGET_PROCESS, pids.items[0], NULL, &ignored);
	for (size_t i = 1; i < pids.count; i++)
		target_add(&target, pids.items[i], &ignored);
	watch(target.processes.count ? &target : NULL, options->pid, topology, writer);
	target_free(&target);
	array_free(&pids);
}
