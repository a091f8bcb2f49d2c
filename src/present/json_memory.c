/* The JSON report's memory. */
#include "analyze/memory/memory.h"
#include "base/clock.h"
#include "present/json_parts.h"

static void put_use(json_t *object, const struct memory_use *use)
{
	put_figure(object, "read_bytes_per_s", use->read_bytes_per_s);
	put_figure(object, "write_bytes_per_s", use->write_bytes_per_s);
	put_figure(object, "total_bytes_per_s", use->total_bytes_per_s);
	put_figure(object, "upi_bytes_per_s", use->upi_bytes_per_s);
	put_figure(object, "upi_pct", use->upi_pct);
	put_figure(object, "ghz", use->ghz);
}

static void put_times(json_t *object, const char *key, const struct utilisation_times *times)
{
	json_t *steps = times->total_ns ? put_array(object, key) : NULL;

	for (size_t i = 0; steps && i < UTILISATION_STEPS; i++) {
		json_t *step = push_object(steps);

		put_count(step, "from_pct", i * 100 / UTILISATION_STEPS);
		put_figure(step, "time_pct", percent(times->ns[i], times->total_ns));
	}
}

static void put_place(json_t *object, const struct memory_place *place)
{
	put_use(object, &place->use);
	put_figure(object, "peak_bytes_per_s", place->peak_bytes_per_s);
	put_figure(object, "theoretical_bytes_per_s", place->theoretical_bytes_per_s);
	put_figure(object, "dram_pct", place->dram_pct);
	put_times(object, "dram_histogram", &place->dram_times);
	put_times(object, "upi_histogram", &place->upi_times);

	json_t *intervals = place->series.count ? put_array(object, "intervals") : NULL;
	array_each(use, &place->series)
		put_use(push_interval(intervals, use->start_ns), use);
}

static void put_step(json_t *object, const struct peak_step *step)
{
	json_t *instructions = put_object(object, "instructions");

	put_count(object, "threads", step->threads);
	for (enum traffic traffic = 0; traffic < TRAFFIC_KINDS; traffic++) {
		char key[32];

		snprintf(key, sizeof(key), "%s_bytes_per_s", traffic_name(traffic));
		put_figure(object, key, step->bytes_per_s[traffic]);
		put_text(instructions, traffic_name(traffic), step->instructions[traffic]);
	}
}

static void put_node_peak(json_t *object, const struct peaks *peaks, const struct node_peak *node)
{
	put_count(object, "node", node->node);
	put_figure(object, "peak_bytes_per_s", node->bytes_per_s);

	json_t *steps = put_array(object, "by_threads");
	array_each(step, &node->steps)
		put_step(push_object(steps), step);

	json_t *latencies = put_array(object, "latencies");
	array_each(latency, &peaks->latencies) {
		if (latency->memory_node != node->node)
			continue;

		json_t *item = push_object(latencies);
		put_count(item, "from_node", latency->cpu_node);
		put_figure(item, "latency_ns", (double)latency->ps / PS_PER_NS);
	}
}

static void put_peaks(json_t *object, const struct memory *memory)
{
	const struct peaks *peaks = &memory->peaks;

	if (!isnan(memory->machine.theoretical_bytes_per_s)) {
		json_t *dimms = put_object(object, "dimms");

		put_count(dimms, "count", peaks->dimms.dimms);
		put_count(dimms, "channels", peaks->dimms.channels);
		put_count(dimms, "megatransfers_per_s", peaks->dimms.megatransfers_per_s);
	}
	if (!peaks->nodes.count)
		return;
	put_flag(object, "peak_understated", peaks->understated);

	json_t *nodes = put_array(object, "peaks");
	array_each(node, &peaks->nodes)
		put_node_peak(push_object(nodes), peaks, node);
}

static void put_nodes(json_t *object, const struct memory *memory)
{
	json_t *nodes = memory->nodes.count ? put_array(object, "nodes") : NULL;

	put_figure(object, "remote_pct", memory->remote_pct);
	array_each(node, &memory->nodes) {
		json_t *item = push_object(nodes);

		put_count(item, "node", node - memory->nodes.items);
		put_count(item, "bytes", node->bytes);
		put_figure(item, "running_pct", node->running_pct);
	}
}

void json_put_memory(json_t *root, const struct report *report)
{
	const struct memory *memory = report->memory;

	if (!memory)
		return;

	json_t *object = put_object(root, "memory");
	put_text(object, "estimated_from", memory->estimated_from);
	put_figure(object, "own_read_bytes_per_s", memory->own_read_bytes_per_s);
	if (!isnan(memory->more_copies)) {
		put_count(object, "more_copies", (uint64_t)fmin(memory->more_copies, UINT32_MAX));
		put_flag(object, "copies_of_whole_load", memory->copies_of_whole_load);
	}
	put_place(object, &memory->machine);

	json_t *sockets = memory->sockets.count ? put_array(object, "sockets") : NULL;
	array_each(socket, &memory->sockets) {
		json_t *item = push_object(sockets);

		put_count(item, "socket", socket->socket);
		put_place(item, socket);
	}
	put_peaks(object, memory);
	put_nodes(object, memory);
}
