#include "analyze/topology.h"

#include "analyze/report.h"

static void take(struct report *report, const struct record *record)
{
	const struct cpu_record *cpu = &record->cpu;

	if (record->type == RECORD_CPU)
		*(struct cpu_record *)table_get(&report->cpus, &cpu->cpu, sizeof(cpu->cpu),
						sizeof(*cpu)) = *cpu;
}

static void release(struct report *report)
{
	table_free(&report->cpus);
}

const struct analysis topology_analysis = { .take = take, .free = release };

const struct cpu_record *report_cpu(const struct report *report, uint64_t cpu)
{
	return table_find(&report->cpus, &cpu, sizeof(cpu));
}
