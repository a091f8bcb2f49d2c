/*
 * What lies on another socket than its NIC. A DPDK poller is judged against the NIC that it polls.
 * Which NIC any other thread or page serves is not known, so it is remote only if it is on the
 * socket of none of the program's NICs.
 */
#include "analyze/memory/memory.h"
#include "analyze/pci/parts.h"
#include "analyze/topology.h"
#include "base/cpus.h"

#define MOST_SOCKETS 16
/* A thread that ran less than this moves no packets worth the name, unless it is pinned. */
#define WORKING_THREAD_PCT 5
#define OF_BUSIEST_THREAD_PCT 10

typedef unsigned socket_set;

struct irq_place {
	uint64_t irq;
	const char *address;
	socket_set sockets;
};

struct thread_place {
	uint64_t tid;
	socket_set allowed; /* if its affinity was described */
	double running_ns[MOST_SOCKETS];
};

static int socket_of_cpu(const struct report *report, uint64_t number)
{
	const struct cpu_record *cpu = report_cpu(report, number);

	return cpu && cpu->socket < MOST_SOCKETS ? (int)cpu->socket : -1;
}

static int socket_of_node(const struct report *report, uint64_t node)
{
	table_each(struct cpu_record, cpu, &report->cpus)
		if (cpu->node == node)
			return socket_of_cpu(report, cpu->cpu);
	return -1;
}

static socket_set only(int socket)
{
	return socket < 0 ? 0 : 1U << socket;
}

static socket_set sockets_of(const struct report *report, const char *list)
{
	socket_set sockets = 0;
	struct error ignored;
	cpu_set_t cpus;

	if (cpus_parse(&cpus, list, &ignored) == 0)
		table_each(struct cpu_record, cpu, &report->cpus)
			if (cpu->cpu < CPU_SETSIZE && CPU_ISSET(cpu->cpu, &cpus))
				sockets |= only(socket_of_cpu(report, cpu->cpu));
	return sockets;
}

static struct thread_place *place_of(struct pci *pci, uint64_t tid)
{
	struct thread_place *place =
		table_get(&pci->thread_places, &tid, sizeof(tid), sizeof(*place));

	place->tid = tid;
	return place;
}

static void take_irq(struct report *report, const struct pci_irq_record *record)
{
	struct irq_place *place =
		table_get(&report->pci->irqs, &record->irq, sizeof(record->irq), sizeof(*place));

	*place = (struct irq_place){ record->irq, arena_string(&report->strings, record->address),
				     sockets_of(report, record->cpus) };
}

/* A thread that only slept still counts for the place where it did. */
static void take_scheduling(struct report *report, const struct scheduling_record *record)
{
	int socket = socket_of_cpu(report, record->cpu);

	if (socket >= 0 && report_selected_thread(report, record->tid))
		place_of(report->pci, record->tid)->running_ns[socket] += record->running_ns + 1.0;
}

void places_take(struct report *report, const struct record *record)
{
	if (!report->pci)
		return;
	if (record->type == RECORD_PCI_IRQ)
		take_irq(report, &record->pci_irq);
	else if (record->type == RECORD_SCHEDULING)
		take_scheduling(report, &record->scheduling);
	else if (record->type == RECORD_AFFINITY)
		place_of(report->pci, record->affinity.tid)->allowed =
			sockets_of(report, record->affinity.cpus);
}

static void count_irqs(const struct report *report, struct pci_device *device)
{
	/* A polled NIC's interrupts bring only news of its link. */
	if (strstr(device->is.driver, "vfio") || strstr(device->is.driver, "uio"))
		return;
	table_each(struct irq_place, place, &report->pci->irqs) {
		if (!place->sockets || strcmp(place->address, device->is.address) != 0)
			continue;
		device->irqs.all++;
		if (!(place->sockets & only(device->socket))) {
			device->irqs.remote++;
			*array_push(&device->remote_irqs) = place->irq;
		}
	}
}

static bool is_away(const struct thread_place *place, socket_set home)
{
	double lead_ns = 0;

	if (place->allowed)
		return !(place->allowed & home);
	for (int socket = 0; socket < MOST_SOCKETS; socket++)
		lead_ns += (home & only(socket) ? -1 : 1) * place->running_ns[socket];
	return lead_ns > 0;
}

static void count_thread(struct pci_device *device, const struct thread *thread, bool is_remote)
{
	device->threads.all++;
	if (!is_remote)
		return;
	device->threads.remote++;
	if (!device->remote_thread ||
	    thread->time.running_ns > device->remote_thread->time.running_ns)
		device->remote_thread = thread;
}

static bool polls(const struct report *report, uint64_t tid, const struct pci_device *device)
{
	array_each(port, &report->dpdk.ports) {
		if (pci_find(report, (*port)->name) != device)
			continue;
		array_each(queue, &report->dpdk.queues)
			if ((*queue)->id.tid == tid && (*queue)->id.port == (*port)->port &&
			    (*queue)->owner == (*port)->pid)
				return true;
	}
	return false;
}

static void count_pollers(struct report *report, struct pci_device *device)
{
	table_each(struct thread_place, place, &report->pci->thread_places) {
		const struct thread *thread = threads_get(&report->threads, place->tid);

		if (thread->poller && polls(report, place->tid, device))
			count_thread(device, thread, is_away(place, only(device->socket)));
	}
}

static bool works(const struct report *report, const struct thread *thread)
{
	uint64_t running_ns = thread->time.running_ns;
	uint64_t most_ns = 0;

	if (report->threads.active.count)
		most_ns = report->threads.active.items[0]->time.running_ns;
	if (!report_is_of_program(report) || percent(running_ns, most_ns) < OF_BUSIEST_THREAD_PCT)
		return false;
	return thread->allowed_cpus == 1 ||
	       percent(running_ns, report->run.duration_ns) >= WORKING_THREAD_PCT;
}

static void count_threads(struct report *report, struct pci_device *device, socket_set home)
{
	table_each(struct thread_place, place, &report->pci->thread_places) {
		const struct thread *thread = threads_get(&report->threads, place->tid);

		if (place->allowed || works(report, thread))
			count_thread(device, thread, is_away(place, home));
	}
}

static void count_memory(const struct report *report, struct pci_device *device, socket_set home)
{
	if (!report->memory)
		return;
	array_each(process, &report->memory->processes) {
		for (size_t node = 0; node < process->bytes_by_node.count; node++) {
			socket_set socket = only(socket_of_node(report, node));
			double bytes = socket ? (double)process->bytes_by_node.items[node] : 0;

			device->memory_bytes.all += bytes;
			device->memory_bytes.remote += socket & home ? 0 : bytes;
		}
	}
}

/* The program's NICs are those that it uses or, if that is not known, all that were surveyed. */
static void count_program(struct report *report)
{
	struct pci_device *first = NULL;
	bool some_used = false, some_polled = false;
	socket_set home = 0;

	array_each(device, &report->pci->devices)
		some_used |= (*device)->is_used;
	array_each(each, &report->pci->devices) {
		struct pci_device *device = *each;

		if (!pci_is_nic(device) || !(some_used ? device->is_used : device->is_audited))
			continue;
		if (device->socket < 0)
			return;
		count_pollers(report, device);
		some_polled |= device->threads.all > 0;
		home |= only(device->socket);
		first = first ?: device;
	}
	if (first && !some_polled)
		count_threads(report, first, home);
	if (first)
		count_memory(report, first, home);
}

void places_finish(struct report *report)
{
	array_each(each, &report->pci->devices) {
		struct pci_device *device = *each;
		uint64_t node_plus_one = device->is.node_plus_one;

		device->socket = node_plus_one ? socket_of_node(report, node_plus_one - 1) : -1;
		if (device->socket >= 0)
			count_irqs(report, device);
	}
	count_program(report);
}
