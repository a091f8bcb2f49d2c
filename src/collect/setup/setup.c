#include "collect/setup/setup.h"

#include <sys/param.h>

#include "collect/napi/cpu_times.h"
#include "collect/settings.h"
#include "collect/setup/interrupts.h"
#include "collect/setup/partitions.h"
#include "collect/setup/power.h"

/* /proc/interrupts is megabytes on a large machine, so the pause doubles between these. */
#define SHORTEST_PAUSE_NS NS_PER_S
#define LONGEST_PAUSE_NS (60 * NS_PER_S)

struct setup_watch {
	struct collection *collection;
	cpu_set_t polled; /* at any time so far */
	struct interrupts interrupts;
	struct cpu_times first_times;
	uint64_t first_ns, due_ns;
};

static cpu_set_t with_siblings(const struct topology *topology, const cpu_set_t *cpus)
{
	cpu_set_t cores, all;

	CPU_ZERO(&cores);
	CPU_ZERO(&all);
	array_each(cpu, &topology->cpus)
		if (CPU_ISSET(cpu->cpu, cpus))
			CPU_SET(cpu->core, &cores);
	array_each(cpu, &topology->cpus)
		if (CPU_ISSET(cpu->core, &cores))
			CPU_SET(cpu->cpu, &all);
	return all;
}

static uint64_t busy_ns(struct cpu_times *times, uint64_t cpu)
{
	const struct cpu_time_record *time = &array_slot(&times->by_cpu, cpu)->present;

	return time->user_ns + time->system_ns + time->irq_ns + time->softirq_ns;
}

static void describe_cpu(struct setup_watch *watch, uint64_t cpu, struct cpu_times *times,
			 uint64_t now_ns)
{
	struct record record = { .type = RECORD_CPU_SETUP, .time_ns = now_ns };
	uint64_t first_busy_ns = busy_ns(&watch->first_times, cpu);
	struct power power;

	power_read(&power, (int)cpu);
	record.cpu_setup = (struct cpu_setup_record){
		.cpu = cpu,
		.governor = power.governor,
		.frequency_driver = power.driver,
		.knows_idle_states = power.knows_idle_states,
		.busy_ns = MAX(busy_ns(times, cpu), first_busy_ns) - first_busy_ns,
		.watched_ns = now_ns - watch->first_ns,
	};
	array_each(state, &power.idle_states) {
		record.cpu_setup.idle_state = state->name;
		record.cpu_setup.idle_exit_us = state->exit_us;
	}
	writer_put(watch->collection->writer, &record);
	power_free(&power);
}

static void describe(struct setup_watch *watch)
{
	struct collection *collection = watch->collection;
	cpu_set_t chosen = with_siblings(&collection->topology, &watch->polled);
	struct cpu_times times = { 0 };
	uint64_t now_ns = clock_now_ns();

	if (!watch->first_ns) {
		watch->first_ns = now_ns;
		cpu_times_read(&watch->first_times);
		settings_describe_machine(collection->writer);
	}
	cpu_times_read(&times);
	settings_put(collection->writer, SETTING_IRQS_LISTED, "%d",
		     interrupts_describe(&watch->interrupts, &watch->polled, collection->writer));
	partitions_describe(collection->writer);
	array_each(cpu, &collection->topology.cpus)
		if (CPU_ISSET(cpu->cpu, &chosen))
			describe_cpu(watch, cpu->cpu, &times, now_ns);
	array_free(&times.by_cpu);
	watch->due_ns =
		now_ns + MIN(MAX(now_ns - watch->first_ns, SHORTEST_PAUSE_NS), LONGEST_PAUSE_NS);
}

static void setup_tick(void *state, uint64_t now_ns)
{
	struct setup_watch *watch = state;

	if (!watch->collection->found_dataplane)
		return;
	CPU_OR(&watch->polled, &watch->polled, &watch->collection->polled_cpus);
	if (now_ns >= watch->due_ns)
		describe(watch);
}

static int setup_open(void **state, struct collection *collection, struct error *err)
{
	struct setup_watch *watch = alloc_zeroed(1, sizeof(*watch));

	(void)err;
	watch->collection = collection;
	*state = watch;
	return 0;
}

static void setup_stop(void *state)
{
	((struct setup_watch *)state)->due_ns = 0;
}

static void setup_close(void *state)
{
	struct setup_watch *watch = state;

	interrupts_free(&watch->interrupts);
	array_free(&watch->first_times.by_cpu);
	free(watch);
}

const struct source setup_source = {
	.open = setup_open,
	.tick = setup_tick,
	.stop = setup_stop,
	.close = setup_close,
};
