#include "live/glance.h"

#include "collect/dpdk/instance.h"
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

static void add(struct glance *glance, const struct source *source)
{
	struct error ignored;
	void *state = NULL;

	if (source->open(&state, &glance->collection, &ignored) == 0 && state)
		*array_push(&glance->open) = (struct open_source){ source, state };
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
	add(&glance, &setup_source);
	tick(&glance, false);
	for (int i = 1; target && i <= TICKS; i++) {
		nanosleep(&(struct timespec){ .tv_nsec = PAUSE_NS }, NULL);
		tick(&glance, i == TICKS);
	}
	array_each(open, &glance.open)
		open->source->close(open->state);
	array_free(&glance.open);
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
