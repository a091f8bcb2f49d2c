#include "collect/setup/interrupts.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/array.h"
#include "base/clock.h"
#include "base/cpus.h"

/* An IRQ that was quiet while it was watched counts if the CPU has taken this many since boot. */
#define ACTIVE_IRQ_TOTAL 1000

struct reading {
	struct interrupts *interrupts;
	const cpu_set_t *chosen;
	struct writer *writer;
	uint64_t now_ns;
	ARRAY(uint64_t) columns; /* the CPU of each; offline ones have none */
};

static void read_heading(struct reading *reading, char *line)
{
	while ((line = strstr(line, "CPU")))
		*array_push(&reading->columns) = strtoull(line + strlen("CPU"), &line, 10);
}

/* The handlers' names end the line, after two spaces. They may hold single ones. */
static const char *handlers_in(char *line)
{
	size_t at = strcspn(line, "\n");

	line[at] = '\0';
	while (at >= 2 && !(line[at - 1] == ' ' && line[at - 2] == ' '))
		at--;
	return at >= 2 ? line + at : "";
}

/* A polled NIC's own interrupts are ones that the program asked for. */
static bool is_disturbance(const char *handlers)
{
	return *handlers && strcmp(handlers, "timer") != 0 &&
	       strncmp(handlers, "vfio-", strlen("vfio-")) != 0 && !strstr(handlers, "_uio") &&
	       strcmp(handlers, "uio_pci_generic") != 0;
}

/* The effective list changes only at the next interrupt after a move, so both must agree. */
static bool is_routed_to(uint64_t irq, uint64_t cpu)
{
	static const char *const files[] = { "smp_affinity_list", "effective_affinity_list" };
	bool is_known = false;
	cpu_set_t cpus;

	for (size_t i = 0; i < LENGTH(files); i++) {
		if (!cpus_read(&cpus, "/proc/irq/%" PRIu64 "/%s", irq, files[i]) ||
		    !CPU_COUNT(&cpus))
			continue;
		if (!CPU_ISSET(cpu, &cpus))
			return false;
		is_known = true;
	}
	return is_known;
}

static void take_count(struct reading *reading, struct cpu_irq_record irq, uint64_t total)
{
	struct interrupts *interrupts = reading->interrupts;
	uint64_t key[] = { irq.cpu, irq.irq };
	uint64_t *first = table_get(&interrupts->first_counts, key, sizeof(key), sizeof(*first));

	irq.watched_ns = reading->now_ns - interrupts->first_ns;
	if (!irq.watched_ns)
		*first = total;
	irq.count = total >= *first ? total - *first : total;
	if (CPU_ISSET(irq.cpu, reading->chosen) &&
	    (irq.count || (total >= ACTIVE_IRQ_TOTAL && is_routed_to(irq.irq, irq.cpu))))
		writer_put(reading->writer, &(struct record){ .type = RECORD_CPU_IRQ,
							      .time_ns = reading->now_ns,
							      .cpu_irq = irq });
}

/* The kernel's own lines, such as LOC, have no number. */
static void read_line(struct reading *reading, char *line)
{
	struct cpu_irq_record irq = { .name = handlers_in(line) };
	char *rest;

	irq.irq = strtoull(line, &rest, 10);
	if (rest == line || *rest++ != ':' || !is_disturbance(irq.name))
		return;
	array_each(cpu, &reading->columns) {
		uint64_t total = strtoull(rest, &rest, 10);

		irq.cpu = *cpu;
		if (total && *cpu < CPU_SETSIZE)
			take_count(reading, irq, total);
	}
}

bool interrupts_describe(struct interrupts *interrupts, const cpu_set_t *chosen,
			 struct writer *writer)
{
	struct reading reading = { interrupts, chosen, writer, .now_ns = clock_now_ns() };
	FILE *file = fopen("/proc/interrupts", "re");
	char *line = NULL;
	size_t size = 0;

	if (!file)
		return false;
	interrupts->first_ns = interrupts->first_ns ?: reading.now_ns;
	if (getline(&line, &size, file) > 0)
		read_heading(&reading, line);

	bool is_listed = reading.columns.count;
	while (is_listed && getline(&line, &size, file) > 0)
		read_line(&reading, line);
	array_free(&reading.columns);
	free(line);
	fclose(file);
	return is_listed;
}

void interrupts_free(struct interrupts *interrupts)
{
	table_free(&interrupts->first_counts);
}
