/*
 * Reading these registers interrupts their CPU, and wakes it if it sleeps. So idle CPUs are read
 * only once a second, isolated ones only if the user chose them, and none while calls are timed.
 */
#include "collect/uncore/frequency.h"

#include "base/cpus.h"

#define PMU "msr"
#define IDLE_READ_TICKS 10
#define BUSY_SHARE 0.1

enum {
	APERF,
	MPERF,
	TSC
};

static const struct uncore_event events[] = {
	[APERF] = { "msr/aperf/", "aperf" },
	[MPERF] = { "msr/mperf/", "mperf" },
	[TSC] = { "msr/tsc/", "tsc" },
};

static bool is_listed(const char *list_name, uint64_t cpu)
{
	cpu_set_t cpus;

	return cpus_read(&cpus, "/sys/devices/system/cpu/%s", list_name) && CPU_ISSET(cpu, &cpus);
}

static bool may_interrupt(const struct target *target, uint64_t cpu)
{
	if (target->kind == TARGET_CPUS)
		return CPU_ISSET(cpu, &target->cpus);
	return !is_listed("isolated", cpu) && !is_listed("nohz_full", cpu);
}

static int by_socket(const void *a, const void *b)
{
	const struct cpu_clock *first = a, *second = b;

	return COMPARE(first->socket, second->socket);
}

static void open_cpus(struct frequency *frequency, struct collection *collection,
		      const struct pmu *pmu)
{
	array_each(cpu, &collection->topology.cpus) {
		struct cpu_clock clock = { .socket = cpu->socket };
		struct error ignored;

		if (may_interrupt(collection->target, cpu->cpu) &&
		    uncore_open(&clock.counters, pmu, (int)cpu->cpu, events, LENGTH(events),
				&ignored) == 0)
			*array_push(&frequency->cpus) = clock;
	}
	array_sort(&frequency->cpus, by_socket);
}

bool frequency_open(struct frequency *frequency, struct collection *collection)
{
	pmu_list pmus = { 0 };

	pmus_find(&pmus, PMU);
	if (pmus.count && !collection->options.calls.count)
		open_cpus(frequency, collection, pmus.items);
	array_free(&pmus);
	if (frequency->cpus.count)
		frequency->group = uncore_describe(collection, PMU, events, LENGTH(events));
	return frequency->cpus.count;
}

static void add_reading(struct group_reading *sum, struct cpu_clock *clock)
{
	struct group_reading one;

	if (counter_group_read(&clock->counters, &one) < 0)
		return;
	clock->was_busy = (double)one.values[MPERF] >= BUSY_SHARE * (double)one.values[TSC];
	sum->enabled_ns += one.enabled_ns;
	sum->running_ns += one.running_ns;
	for (size_t i = 0; i < LENGTH(events); i++)
		sum->values[i] += one.values[i];
}

void frequency_start(struct frequency *frequency, uint64_t now_ns)
{
	struct group_reading ignored = { 0 };

	array_each(clock, &frequency->cpus) {
		add_reading(&ignored, clock);
		clock->was_busy = true;
	}
	frequency->last_ns = now_ns;
}

/* Unlike other groups' times, these are sums: the TSC's count over them is its rate. */
void frequency_tick(struct frequency *frequency, struct writer *writer, uint64_t now_ns)
{
	struct group_reading sum = { 0 };

	frequency->ticks++;
	for (size_t i = 0; i < frequency->cpus.count; i++) {
		struct cpu_clock *clock = &frequency->cpus.items[i];

		if (clock->was_busy || (frequency->ticks + i) % IDLE_READ_TICKS == 0)
			add_reading(&sum, clock);
		if (i + 1 < frequency->cpus.count && clock[1].socket == clock->socket)
			continue;
		if (sum.running_ns)
			uncore_put(writer, frequency->group, clock->socket, &sum, LENGTH(events),
				   frequency->last_ns, now_ns);
		sum = (struct group_reading){ 0 };
	}
	frequency->last_ns = now_ns;
}

void frequency_close(struct frequency *frequency)
{
	array_each(clock, &frequency->cpus)
		counter_group_close(&clock->counters);
	array_free(&frequency->cpus);
}
