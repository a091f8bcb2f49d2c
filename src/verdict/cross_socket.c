/* Heavy traffic between sockets, and the placement of threads and data behind it. */
#include <inttypes.h>

#include "analyze/memory/memory.h"
#include "base/cpus.h"
#include "verdict/setup/setup.h"

const char *say_node_cpus(struct verdict *verdict, const struct report *report, uint64_t node)
{
	cpu_set_t cpus;

	CPU_ZERO(&cpus);
	table_each(struct cpu_record, cpu, &report->cpus)
		if (cpu->node == node)
			CPU_SET(cpu->cpu, &cpus);
	return say_cpu_list(verdict, &cpus);
}

/* Threads are easier to move than data. taskset would undo a poller's own pinning. */
static const char *advise_pinning(struct verdict *verdict, const struct report *report, size_t node)
{
	const char *cpus = say_node_cpus(verdict, report, node);

	if (report->dpdk.pollers.count)
		return "Take the lcores (-l), the memory (--socket-mem) and the mempools from the "
		       "NIC's own node.";

	const char *restart = say(verdict, "numactl --cpunodebind=%zu --membind=%zu", node, node);
	if (report->run.target_kind == TARGET_COMMAND || !*cpus)
		return say(verdict, "Keep both on one node: %s %s", restart, report->run.command);
	return say(verdict,
		   "Start it under %s, or move its threads to the data now: taskset -a -p -c %s "
		   "%" PRIu64,
		   restart, cpus, report->run.pid);
}

static void blame_placement(struct verdict *verdict, const struct report *report,
			    struct finding *finding)
{
	const struct node_use *nodes = report->memory->nodes.items, *runs = nodes, *holds = nodes;

	array_each(node, &report->memory->nodes) {
		runs = node->running_ns > runs->running_ns ? node : runs;
		holds = node->bytes > holds->bytes ? node : holds;
	}
	finding->summary = say(
		verdict, "%s The program runs %s on node %td, and has %s of its data on node %td.",
		finding->summary, units_percent(runs->running_pct).text, runs - nodes,
		units_percent(holds->bytes_pct).text, holds - nodes);
	finding->advice = advise_pinning(verdict, report, holds - nodes);
}

void rule_cross_socket(struct verdict *verdict, const struct report *report)
{
	const struct memory *memory = report->memory;

	if (!memory)
		return;

	double upi_pct = memory->machine.use.upi_pct;
	bool links_are_busy = upi_pct >= BUSY_UPI_PCT;
	bool is_remote = memory->nodes.count && memory->remote_pct >= REMOTE_ACCESSES_PCT;

	if (!links_are_busy && !(is_remote && may_wait_for_dram(report)))
		return;

	struct finding *finding = finding_add(
		verdict, (struct finding){ .id = "cross-socket-traffic",
					   .severity = SEVERITY_WARNING,
					   .confidence = links_are_busy || memory->remote_is_counted
								 ? CONFIDENCE_OBSERVED
								 : CONFIDENCE_INFERRED });
	finding->summary =
		links_are_busy ? say(verdict,
				     "Traffic between sockets is heavy: %s, and the busiest "
				     "socket's links are %s used.",
				     units_scaled(memory->machine.use.upi_bytes_per_s, "B/s").text,
				     units_percent(upi_pct).text)
			       : "The cores wait for memory, and much of it is on another node.";
	if (is_remote)
		blame_placement(verdict, report, finding);
	else if (memory->nodes.count && !isnan(memory->remote_pct))
		finding->advice = "The program's data is on the node that it runs on, so look for "
				  "other programs, or a NIC, that reach across.";
	else
		finding->advice =
			"Record the busiest program with -p to see where its threads and data are, "
			"and keep both on one node with numactl --cpunodebind=N --membind=N.";
	finding_evidence(finding, "UPI use", upi_pct, "%");
	finding_evidence(finding, "UPI data", memory->machine.use.upi_bytes_per_s, "B/s");
	finding_evidence(finding, "remote accesses", memory->remote_pct, "%");
}
