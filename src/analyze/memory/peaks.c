#include "analyze/memory/peaks.h"

#include <sched.h>

#include "analyze/report.h"

#define MOST_STEPS 64
#define MOST_LATENCIES 4096
/* A gain from the last threads that were added, above which more would have added more. */
#define STILL_RISING 1.1

static struct node_peak *find_node(const struct peaks *peaks, uint64_t id)
{
	array_each(node, &peaks->nodes)
		if (node->node == id)
			return node;
	return NULL;
}

static struct peak_step *step_at(struct node_peak *node, uint64_t threads)
{
	array_each(step, &node->steps)
		if (step->threads == threads)
			return step;
	if (node->steps.count == MOST_STEPS)
		return NULL;

	struct peak_step *step = array_push(&node->steps);
	step->threads = threads;
	for (size_t i = 0; i < TRAFFIC_KINDS; i++)
		step->bytes_per_s[i] = NAN;
	return step;
}

static void take_peak(struct report *report, struct peaks *peaks,
		      const struct memory_peak_record *record)
{
	if (record->node >= NODES_MAX || record->traffic >= TRAFFIC_KINDS || !record->bytes_per_s)
		return;

	struct node_peak *node = find_node(peaks, record->node) ?: array_push(&peaks->nodes);
	struct peak_step *step = step_at(node, record->threads);

	node->node = record->node;
	if (!step || step->instructions[record->traffic])
		return;
	step->bytes_per_s[record->traffic] = (double)record->bytes_per_s;
	step->instructions[record->traffic] = arena_string(&report->strings, record->instructions);
	node->bytes_per_s = fmax(node->bytes_per_s, (double)record->bytes_per_s);
	if (record->threads == 1 && record->traffic == TRAFFIC_READ)
		peaks->thread_bytes_per_s =
			fmax(peaks->thread_bytes_per_s, (double)record->bytes_per_s);
}

static void take_latency(struct peaks *peaks, const struct memory_latency_record *record)
{
	array_each(known, &peaks->latencies)
		if (known->cpu_node == record->cpu_node &&
		    known->memory_node == record->memory_node)
			return;
	if (peaks->latencies.count < MOST_LATENCIES)
		*array_push(&peaks->latencies) = *record;
}

void peaks_take(struct report *report, struct peaks *peaks, const struct record *record)
{
	if (record->type == RECORD_MEMORY_PEAK)
		take_peak(report, peaks, &record->memory_peak);
	else if (record->type == RECORD_MEMORY_LATENCY)
		take_latency(peaks, &record->memory_latency);
	else if (record->type == RECORD_DIMMS)
		peaks->dimms = record->dimms;
}

static int by_threads(const void *a, const void *b)
{
	const struct peak_step *first = a, *second = b;

	return COMPARE(first->threads, second->threads);
}

static bool more_cpus_would_help(const struct report *report, const struct node_peak *node)
{
	const struct peak_step *last = &node->steps.items[node->steps.count - 1];
	uint64_t cores = 0;

	table_each(struct cpu_record, cpu, &report->cpus)
		cores += cpu->node == node->node && cpu->cpu == cpu->core;
	return last->threads < cores && (node->steps.count == 1 ||
					 last->bytes_per_s[TRAFFIC_READ] >
						 STILL_RISING * last[-1].bytes_per_s[TRAFFIC_READ]);
}

void peaks_finish(const struct report *report, struct peaks *peaks)
{
	array_each(node, &peaks->nodes) {
		array_sort(&node->steps, by_threads);
		peaks->understated |= more_cpus_would_help(report, node);
	}
}

void peaks_free(struct peaks *peaks)
{
	array_each(node, &peaks->nodes)
		array_free(&node->steps);
	array_free(&peaks->nodes);
	array_free(&peaks->latencies);
}

/* A node that was not measured leaves the sum unknown. */
static double sum_of_nodes(const struct peaks *peaks, const cpu_set_t *nodes)
{
	double sum = CPU_COUNT(nodes) ? 0 : NAN;

	for (uint64_t id = 0; id < NODES_MAX; id++) {
		if (CPU_ISSET(id, nodes)) {
			const struct node_peak *node = find_node(peaks, id);

			sum += node ? node->bytes_per_s : NAN;
		}
	}
	return sum;
}

void peaks_of_place(const struct report *report, enum place_kind kind, struct memory_place *place)
{
	const struct peaks *peaks = &report->memory->peaks;
	cpu_set_t nodes, all_nodes, sockets;

	CPU_ZERO(&nodes);
	CPU_ZERO(&all_nodes);
	CPU_ZERO(&sockets);
	table_each(struct cpu_record, cpu, &report->cpus) {
		CPU_SET(cpu->socket, &sockets);
		CPU_SET(cpu->node, &all_nodes);
		if (kind == PLACE_ALL || cpu->socket == place->socket)
			CPU_SET(cpu->node, &nodes);
	}
	place->peak_bytes_per_s = sum_of_nodes(peaks, &nodes);
	/* With NUMA turned off, one node spans the sockets. */
	if (kind != PLACE_ALL && CPU_COUNT(&all_nodes) == 1)
		place->peak_bytes_per_s /= CPU_COUNT(&sockets);
	place->theoretical_bytes_per_s =
		peaks->dimms.bytes_per_s ? ratio(peaks->dimms.bytes_per_s,
						 kind == PLACE_ALL ? 1 : CPU_COUNT(&sockets))
					 : NAN;
}

double memory_dram_pct(const struct memory_place *place, double bytes_per_s)
{
	return percent(bytes_per_s, isnan(place->peak_bytes_per_s) ? place->theoretical_bytes_per_s
								   : place->peak_bytes_per_s);
}
