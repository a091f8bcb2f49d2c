#include "collect/memory/peak.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/param.h>

#include "collect/memory/bandwidth.h"
#include "collect/memory/dimms.h"
#include "collect/memory/latency.h"

#define NODE_BUDGET_NS (2400 * NS_PER_MS)

/* One for each core, and then their siblings. */
static cpu_list usable_cpus(const struct topology *topology, uint64_t node)
{
	cpu_list cpus = { 0 };
	cpu_set_t allowed;

	sched_getaffinity(0, sizeof(allowed), &allowed);
	for (int siblings = 0; siblings <= 1; siblings++)
		array_each(cpu, &topology->cpus)
			if (cpu->node == node && CPU_ISSET(cpu->cpu, &allowed) &&
			    (cpu->cpu != cpu->core) == siblings)
				*array_push(&cpus) = (int)cpu->cpu;
	return cpus;
}

/* A few cores of one AMD chiplet fill its link, so each next thread goes far from those before. */
static void spread(int *cpus, size_t count)
{
	int *ordered = alloc_zeroed(count, sizeof(*ordered));
	size_t span = 1, placed = 0;

	while (span < count)
		span *= 2;
	for (size_t i = 0; i < span; i++) {
		size_t reversed = 0;

		for (size_t bit = 1; bit < span; bit *= 2)
			reversed = 2 * reversed + !!(i & bit);
		if (reversed < count)
			ordered[placed++] = cpus[reversed];
	}
	memcpy(cpus, ordered, count * sizeof(*cpus));
	free(ordered);
}

static size_t count_cores(const struct topology *topology, const cpu_list *cpus)
{
	size_t cores = 0;

	array_each(cpu, &topology->cpus)
		cores += cores < cpus->count && cpu->cpu == cpu->core &&
			 (int)cpu->cpu == cpus->items[cores];
	return cores;
}

/* 1, 2, 4 and so on, then every core, then every CPU, and then 0. */
static size_t more_threads(size_t threads, size_t cores, size_t cpus)
{
	return threads == cpus ? 0 : threads < cores ? MIN(2 * threads, cores) : cpus;
}

static int measure_bandwidth(struct collection *collection, uint64_t node,
			     const struct buffer *buffer, cpu_list *cpus, struct error *err)
{
	size_t cores = count_cores(&collection->topology, cpus), steps = 1;
	int rc = bandwidth_fill(buffer, cpus, err);

	spread(cpus->items, cores);
	for (size_t threads = 1; (threads = more_threads(threads, cores, cpus->count));)
		steps++;
	for (size_t threads = 1; threads; threads = more_threads(threads, cores, cpus->count)) {
		for (enum traffic traffic = 0; traffic < TRAFFIC_KINDS && rc == 0; traffic++) {
			struct record record = { .type = RECORD_MEMORY_PEAK,
						 .time_ns = clock_now_ns(),
						 .memory_peak = { .node = node,
								  .traffic = traffic,
								  .threads = threads } };

			rc = bandwidth_measure(&record.memory_peak, buffer, cpus,
					       NODE_BUDGET_NS / MAX(steps, 2) / TRAFFIC_KINDS, err);
			if (rc == 0)
				writer_put(collection->writer, &record);
		}
	}
	return rc;
}

static int measure_latency(struct collection *collection, uint64_t node, const cpu_set_t *nodes,
			   struct chain *chain, struct error *err)
{
	int rc = 0;

	for (uint64_t from = 0; from < NODES_MAX && rc == 0; from++) {
		if (!CPU_ISSET(from, nodes))
			continue;

		cpu_list cpus = usable_cpus(&collection->topology, from);
		if (cpus.count && (rc = chain_follow(chain, cpus.items[0], err)) == 0)
			writer_put(collection->writer,
				   &(struct record){ .type = RECORD_MEMORY_LATENCY,
						     .time_ns = clock_now_ns(),
						     .memory_latency = { from, node, chain->ps } });
		array_free(&cpus);
	}
	return rc;
}

static int measure_node(struct collection *collection, uint64_t node, const cpu_set_t *nodes,
			struct error *err)
{
	cpu_list cpus = usable_cpus(&collection->topology, node);
	struct buffer buffer;
	struct chain chain;

	if (!cpus.count) {
		error_set(err, EPERM, "whystall may not use any CPU of node %" PRIu64, node);
		error_remedy(err, "let it run on more CPUs with taskset, or outside its cpuset");
		return -EPERM;
	}

	int rc = buffer_map(&buffer, &collection->topology, node, err);
	if (rc == 0) {
		rc = measure_bandwidth(collection, node, &buffer, &cpus, err)
			     ?: chain_lay(&chain, &buffer, cpus.items[0], err)
			     ?: measure_latency(collection, node, nodes, &chain, err);
		buffer_unmap(&buffer);
	}
	array_free(&cpus);
	return rc;
}

int peak_measure(struct collection *collection, struct error *err)
{
	int best_rc = error_set(err, ENODEV, "cannot find the machine's CPUs in /sys");
	cpu_set_t nodes;

	CPU_ZERO(&nodes);
	array_each(cpu, &collection->topology.cpus)
		CPU_SET(cpu->node, &nodes);
	for (uint64_t node = 0; node < NODES_MAX; node++) {
		if (!CPU_ISSET(node, &nodes))
			continue;

		int rc = measure_node(collection, node, &nodes, err);
		char what[64];

		snprintf(what, sizeof(what), "the peak bandwidth of node %" PRIu64, node);
		if (rc < 0)
			source_unavailable(collection, what, 0, err);
		best_rc = best_rc ? rc : 0;
	}

	struct error why;
	if (dimms_describe(&collection->topology, collection->writer, &why) < 0)
		source_unavailable(collection, "the theoretical peak", 0, &why);
	return best_rc;
}

static int open_peak(void **state, struct collection *collection, struct error *err)
{
	(void)state;
	if (collection->options.peak)
		peak_measure(collection, err);
	return 0;
}

const struct source peak_source = { .open = open_peak, .opens_first = true };
