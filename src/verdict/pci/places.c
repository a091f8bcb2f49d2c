/* The audit of what lies on another socket than its NIC. */
#include <inttypes.h>

#include "verdict/pci/audit.h"

static uint64_t node_of(const struct pci_device *device)
{
	return device->is.node_plus_one - 1;
}

static const char *say_other_socket(struct verdict *verdict, const struct pci_device *device)
{
	return say(verdict, "another socket than %s, which is on socket %d (NUMA node %" PRIu64 ")",
		   say_device(verdict, device), device->socket, node_of(device));
}

void audit_threads(struct verdict *verdict, const struct report *report,
		   const struct pci_device *device)
{
	const struct thread *thread = device->remote_thread;

	if (!thread)
		return;

	struct finding *finding = audit_finding(verdict, "remote-thread", SEVERITY_WARNING);
	const char *cpus = say_node_cpus(verdict, report, node_of(device));
	finding->summary =
		say(verdict, "Thread %s runs on %s, so packets cross between the sockets.%s",
		    say_thread(verdict, thread), say_other_socket(verdict, device),
		    say_others(verdict, (size_t)device->threads.remote));
	finding->advice = thread->poller ? say(verdict, "Choose its lcore from CPUs %s.", cpus)
					 : say(verdict, "Move it: taskset -pc %s %" PRIu64 ".",
					       cpus, thread->tid);
	finding_evidence(finding, "remote", device->threads.remote, "threads");
	finding_evidence(finding, "of", device->threads.all, "threads");
}

void audit_irqs(struct verdict *verdict, const struct report *report,
		const struct pci_device *device)
{
	const struct remoteness *irqs = &device->irqs;

	if (!(percent(irqs->remote, irqs->all) >= REMOTE_IRQS_PCT))
		return;

	struct finding *finding = audit_finding(verdict, "remote-irqs", SEVERITY_WARNING);
	finding->summary = say(verdict, "%.0f of the NIC's %.0f interrupts go to %s.", irqs->remote,
			       irqs->all, say_other_socket(verdict, device));
	finding->advice =
		say(verdict,
		    "Stop irqbalance and give each a CPU of %s, as in: echo CPU > "
		    "/proc/irq/%" PRIu64 "/smp_affinity_list.",
		    say_node_cpus(verdict, report, node_of(device)), device->remote_irqs.items[0]);
	finding_evidence(finding, "remote", irqs->remote, "interrupts");
	finding_evidence(finding, "of", irqs->all, "interrupts");
}

void audit_memory(struct verdict *verdict, const struct report *report,
		  const struct pci_device *device)
{
	(void)report;
	const struct remoteness *bytes = &device->memory_bytes;
	double remote_pct = percent(bytes->remote, bytes->all);

	if (!(remote_pct > REMOTE_MEMORY_PCT) || bytes->remote < LEAST_REMOTE_BYTES)
		return;

	struct finding *finding = audit_finding(verdict, "remote-nic-memory", SEVERITY_WARNING);
	finding->summary =
		say(verdict, "%s of the program's memory (%s) is on %s.",
		    units_percent(remote_pct).text, units_scaled(bytes->remote, "B").text,
		    say_other_socket(verdict, device));
	finding->advice = say(verdict,
			      "Start it with numactl --membind=%" PRIu64
			      ", or create DPDK's pools on rte_eth_dev_socket_id().",
			      node_of(device));
	finding_evidence(finding, "remote", remote_pct, "%");
}
