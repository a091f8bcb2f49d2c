#include "collect/napi/cpu_times.h"

#include <ctype.h>
#include <stdio.h>
#include <unistd.h>

#include "base/clock.h"

enum {
	STAT_CPU,
	STAT_USER,
	STAT_NICE,
	STAT_SYSTEM,
	STAT_IDLE,
	STAT_IOWAIT,
	STAT_IRQ,
	STAT_SOFTIRQ
};
enum {
	SOFTNET_SQUEEZES = 2
};

#define MAX_COLUMNS 8
#define LINE_BYTES 512

void cpu_times_charge(struct cpu_times *times, size_t cpu, uint64_t watch_ns)
{
	struct cpu_time_record *present = &array_slot(&times->by_cpu, cpu)->present;

	present->watch_ns = watch_ns;
	present->flags |= CPU_TIME_HAS_WATCH;
}

static void read_columns(char *text, int base, uint64_t *columns)
{
	for (size_t i = 0; i < MAX_COLUMNS; i++)
		columns[i] = strtoull(text, &text, base);
}

static void take_times(struct cpu_times *times, const uint64_t *columns)
{
	struct cpu_time_record *present = &array_slot(&times->by_cpu, columns[STAT_CPU])->present;
	uint64_t step_ns = NS_PER_S / sysconf(_SC_CLK_TCK);

	present->cpu = columns[STAT_CPU];
	present->flags |=
		CPU_TIME_HAS_IDLE | CPU_TIME_HAS_SOFTIRQ | CPU_TIME_HAS_TASKS | CPU_TIME_HAS_IRQ;
	present->idle_ns = (columns[STAT_IDLE] + columns[STAT_IOWAIT]) * step_ns;
	present->softirq_ns = columns[STAT_SOFTIRQ] * step_ns;
	present->user_ns = (columns[STAT_USER] + columns[STAT_NICE]) * step_ns;
	present->system_ns = columns[STAT_SYSTEM] * step_ns;
	present->irq_ns = columns[STAT_IRQ] * step_ns;
}

void cpu_times_read(struct cpu_times *times)
{
	FILE *file = fopen("/proc/stat", "re");
	uint64_t columns[MAX_COLUMNS];
	char line[LINE_BYTES];

	if (!file)
		return;
	while (fgets(line, sizeof(line), file) && strncmp(line, "cpu", strlen("cpu")) == 0) {
		read_columns(line + strlen("cpu"), 10, columns);
		if (isdigit(line[strlen("cpu")]) && columns[STAT_CPU] < CPU_SETSIZE)
			take_times(times, columns);
	}
	fclose(file);
}

/* It has a line for each online CPU, in order, as /proc/stat has. */
static void read_squeezes(struct cpu_times *times)
{
	FILE *file = fopen("/proc/net/softnet_stat", "re");
	uint64_t columns[MAX_COLUMNS];
	char line[LINE_BYTES];

	if (!file)
		return;
	array_each(clock, &times->by_cpu) {
		if (!(clock->present.flags & CPU_TIME_HAS_IDLE) || !fgets(line, sizeof(line), file))
			continue;
		read_columns(line, 16, columns);
		clock->present.squeezes = columns[SOFTNET_SQUEEZES];
		clock->present.flags |= CPU_TIME_HAS_SQUEEZES;
	}
	fclose(file);
}

static void put_growth(struct cpu_clock *clock, const struct napi_tick *tick)
{
	struct cpu_time_record *present = &clock->present, *last = &clock->last;
	struct cpu_time_record growth = {
		.cpu = present->cpu,
		.flags = present->flags & last->flags,
		.idle_ns = napi_growth(&last->idle_ns, present->idle_ns),
		.softirq_ns = napi_growth(&last->softirq_ns, present->softirq_ns),
		.user_ns = napi_growth(&last->user_ns, present->user_ns),
		.system_ns = napi_growth(&last->system_ns, present->system_ns),
		.irq_ns = napi_growth(&last->irq_ns, present->irq_ns),
		.squeezes = (uint32_t)(present->squeezes - last->squeezes),
		.watch_ns = napi_growth(&last->watch_ns, present->watch_ns),
	};

	last->squeezes = present->squeezes;
	last->flags = present->flags;
	present->flags = 0;
	if (growth.flags & CPU_TIME_HAS_IDLE)
		napi_tick_put(tick, (struct record){ .type = RECORD_CPU_TIME, .cpu_time = growth });
}

void cpu_times_tick(struct cpu_times *times, const struct napi_tick *tick)
{
	cpu_times_read(times);
	read_squeezes(times);
	array_each(clock, &times->by_cpu)
		put_growth(clock, tick);
}
