#include "collect/topology.h"

#include <glob.h>
#include <inttypes.h>
#include <stdio.h>

#include "base/clock.h"
#include "base/cpus.h"
#include "base/file.h"
#include "collect/settings.h"

#define CPU_FOLDER "/sys/devices/system/cpu/cpu%d"

static uint64_t node_of(int cpu)
{
	char pattern[64];
	glob_t found;
	uint64_t node = 0;

	snprintf(pattern, sizeof(pattern), CPU_FOLDER "/node[0-9]*", cpu);
	if (glob(pattern, 0, NULL, &found) == 0)
		node = strtoull(strrchr(found.gl_pathv[0], '/') + strlen("/node"), NULL, 10);
	globfree(&found);
	return node;
}

static void add_cpu(struct topology *topology, int cpu)
{
	struct cpu_record *record = array_push(&topology->cpus);
	char siblings[64], *rest;
	long socket = 0;

	*record = (struct cpu_record){ .cpu = cpu, .core = cpu, .node = node_of(cpu) };
	if (file_read_number(&socket, CPU_FOLDER "/topology/physical_package_id", cpu) == 0 &&
	    socket > 0)
		record->socket = socket;
	if (file_read(siblings, sizeof(siblings), CPU_FOLDER "/topology/thread_siblings_list",
		      cpu) > 0) {
		record->core = strtoull(siblings, &rest, 10);
		topology->smt |= *rest == ',' || *rest == '-';
	}
}

static void read_cpu_id(struct topology *topology)
{
	char text[4096];
	uint64_t family, model, stepping = 0;
	int first = topology->cpus.count ? (int)topology->cpus.items[0].cpu : 0;

	if (file_read(text, sizeof(text), CPU_FOLDER "/regs/identification/midr_el1", first) > 0) {
		snprintf(topology->cpu_id, sizeof(topology->cpu_id), "%#llx",
			 strtoull(text, NULL, 16));
		return;
	}
	if (file_read(text, sizeof(text), "/proc/cpuinfo") <= 0)
		return;

	const char *vendor = file_field(text, "vendor_id");
	file_field_number(text, "stepping", &stepping);
	if (vendor && file_field_number(text, "cpu family", &family) &&
	    file_field_number(text, "model", &model))
		snprintf(topology->cpu_id, sizeof(topology->cpu_id),
			 "%.*s-%" PRIu64 "-%" PRIX64 "-%" PRIX64, (int)strcspn(vendor, "\n"),
			 vendor, family, model, stepping);
}

void topology_read(struct topology *topology)
{
	struct error ignored;
	cpu_set_t online;

	*topology = (struct topology){ 0 };
	if (cpus_online(&online, &ignored) == 0)
		for (int cpu = 0; cpu < CPU_SETSIZE; cpu++)
			if (CPU_ISSET(cpu, &online))
				add_cpu(topology, cpu);
	read_cpu_id(topology);
}

void topology_describe(const struct topology *topology, struct writer *writer)
{
	array_each(cpu, &topology->cpus)
		writer_put(writer, &(struct record){ .type = RECORD_CPU,
						     .time_ns = clock_now_ns(),
						     .cpu = *cpu });
	if (*topology->cpu_id)
		settings_put(writer, SETTING_CPU_ID, "%s", topology->cpu_id);
	settings_put(writer, SETTING_SMT, "%d", topology->smt);
}

void topology_free(struct topology *topology)
{
	array_free(&topology->cpus);
}
