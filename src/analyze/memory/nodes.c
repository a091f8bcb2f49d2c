#include "analyze/memory/nodes.h"

#include <sys/param.h>

#include "analyze/limits.h"
#include "analyze/topology.h"

#define MOST_PROCESSES 4096

static void take_process(struct report *report, const struct process_memory_record *record)
{
	struct memory *memory = report->memory;

	array_each(known, &memory->processes)
		if (known->pid == record->pid)
			return;
	if (!report_has_room(report, memory->processes.count, MOST_PROCESSES,
			     "processes with memory on NUMA nodes", "record fewer of them"))
		return;

	struct process_memory *process = array_push(&memory->processes);
	process->pid = record->pid;
	for (size_t node = 0; node < MIN(record->bytes_by_node.count, NODES_MAX); node++) {
		*array_push(&process->bytes_by_node) = record->bytes_by_node.items[node];
		array_slot(&memory->nodes, node)->bytes += record->bytes_by_node.items[node];
	}
}

static void take_time(struct report *report, const struct scheduling_record *record)
{
	const struct cpu_record *cpu = report_cpu(report, record->cpu);

	if (cpu && cpu->node < NODES_MAX && report_selected_thread(report, record->tid))
		array_slot(&report->memory->nodes, cpu->node)->running_ns += record->running_ns;
}

void nodes_take(struct report *report, const struct record *record)
{
	if (record->type == RECORD_PROCESS_MEMORY)
		take_process(report, &record->process_memory);
	else if (record->type == RECORD_SCHEDULING && report->memory->processes.count)
		take_time(report, &record->scheduling);
}

void nodes_finish(struct memory *memory)
{
	double running_ns = 0, bytes = 0, local = 0;

	array_each(node, &memory->nodes) {
		running_ns += (double)node->running_ns;
		bytes += (double)node->bytes;
		local += (double)node->running_ns * (double)node->bytes;
	}
	array_each(node, &memory->nodes) {
		node->running_pct = percent(node->running_ns, running_ns);
		node->bytes_pct = percent(node->bytes, bytes);
	}
	memory->remote_pct = 100 - percent(local, running_ns * bytes);
}

void nodes_free(struct memory *memory)
{
	array_each(process, &memory->processes)
		array_free(&process->bytes_by_node);
	array_free(&memory->processes);
	array_free(&memory->nodes);
}
