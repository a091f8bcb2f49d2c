#include "live/glance.h"

#include "collect/dpdk/instance.h"
#include "collect/pipelines/pipelines.h"
#include "collect/scheduling.h"
#include "collect/settings.h"
#include "collect/setup/setup.h"
#include "probe/dpdk/find.h"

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
	struct maps maps = { 0 };
	struct error ignored;

	array_each(pid, &collection->target->processes)
		if (maps_read(&maps, *pid, &ignored) == 0 && dpdk_sign(&maps) != DPDK_NO_SIGN)
			*(pid_t *)table_get(&collection->dpdk_processes, pid, sizeof(*pid),
					    sizeof(*pid)) = *pid;
	maps_free(&maps);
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

static void watch(struct target *target, const struct topology *topology, struct writer *writer)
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
	if (target)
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
	table_free(&glance.collection.dpdk_processes);
}

static void find_relatives(pid_t pid, pid_list *pids)
{
	struct instance instance;

	if (instance_read(&instance, pid))
		instance_members(&instance, pids);
	*array_push(pids) = pid;
}

void glance_describe(pid_t pid, const struct topology *topology, struct writer *writer)
{
	struct target target = { 0 };
	pid_list pids = { 0 };
	struct error ignored;

	if (pid)
		find_relatives(pid, &pids);
	/* Any of them may have ended by now. */
	if (pids.count)
		target_init(&target, TARGET_PROCESS, pids.items[0], NULL, &ignored);
	for (size_t i = 1; i < pids.count; i++)
		target_add(&target, pids.items[i], &ignored);
	watch(target.processes.count ? &target : NULL, topology, writer);
	target_free(&target);
	array_free(&pids);
}
