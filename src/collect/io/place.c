/*
 * An Intel socket has several I/O stacks. Each is a root bus with a PMU, and its root ports are its
 * parts. Up to Ice Lake the kernel lists each PMU's bus in a file for each die. For later CPUs it
 * does not, and the numbering differs from one die to another, so only traffic can tell.
 */
#include "collect/io/place.h"

#include <limits.h>
#include <stdio.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "hardware/catalog.h"

#define AMD_IOMMU_PREFIX "ivhd"

void io_host_read(struct io_host *host, const struct topology *topology)
{
	const struct cpu_model *model = cpu_model_find(topology->cpu_id);

	*host = (struct io_host){ .topology = topology,
				  .platform = model ? io_platform_find(model->code) : NULL };
	if (host->platform)
		pmus_find(&host->pmus, host->platform->moderators ? "amd_df" : "uncore_iio");
}

void io_host_free(struct io_host *host)
{
	array_free(&host->pmus);
}

int io_host_socket(const struct io_host *host, int cpu)
{
	array_each(each, &host->topology->cpus)
		if ((int)each->cpu == cpu)
			return (int)each->socket;
	return -1;
}

void io_name_port(char *name, size_t size, int socket, int stack, int part)
{
	snprintf(name, size, "socket %d, stack %d, part %d", socket, stack, part);
}

static int socket_of(const struct io_host *host, const struct pci_node *node)
{
	long numa_node = -1;

	file_read_number(&numa_node, PCI_FOLDER "/%s/numa_node", node->name.text);
	array_each(cpu, &host->topology->cpus)
		if ((long)cpu->node == numa_node)
			return (int)cpu->socket;
	return -1;
}

/* Die N is read on the Nth CPU of the PMU's mask. Returns that CPU, or -1. */
static int cpu_for_bus(const struct pmu *stack, const struct pci_node *node)
{
	char bus[32], text[32];
	int die = 0;

	snprintf(bus, sizeof(bus), "%04x:%02x\n", node->root_domain, node->root_bus);
	for (int cpu = 0; cpu < CPU_SETSIZE; cpu++)
		if (CPU_ISSET(cpu, &stack->cpus) &&
		    file_read(text, sizeof(text), PMU_FOLDER "/%s/die%d", stack->name, die++) > 0 &&
		    strcmp(text, bus) == 0)
			return cpu;
	return -1;
}

static bool shares_root_port(const struct pci_tree *tree, const struct pci_node *node)
{
	array_each(other, &tree->nodes)
		if (other->top == node->top && other->class != PCI_CLASS_BRIDGE &&
		    other->parent != node->parent)
			return true;
	return false;
}

static void find_port(struct io_place *place, const struct io_host *host,
		      const struct pci_tree *tree, const struct pci_node *node)
{
	unsigned part = node->top->address.slot - host->platform->first_slot;

	/* Such as a device behind the chipset. */
	if (part >= host->platform->parts) {
		place->reach = IO_REACH_NONE;
		return;
	}
	place->part = (int)part;
	array_each(stack, &host->pmus) {
		place->cpu = cpu_for_bus(stack, node);
		if (place->cpu < 0)
			continue;
		place->stack = stack;
		place->socket = io_host_socket(host, place->cpu);
		place->reach = shares_root_port(tree, node) ? IO_REACH_SHARED : IO_REACH_OWN;
		io_name_port(place->meter, sizeof(place->meter), place->socket, stack->index,
			     place->part);
		return;
	}
}

static void find_iommu(struct io_place *place, const struct pci_node *node)
{
	char path[PATH_MAX], target[PATH_MAX] = "";
	long type;

	snprintf(path, sizeof(path), PCI_FOLDER "/%s/iommu", node->name.text);
	if (readlink(path, target, sizeof(target) - 1) < 0)
		return;
	snprintf(place->iommu, sizeof(place->iommu), "%.20s", basename(target));

	bool is_amd = strncmp(place->iommu, AMD_IOMMU_PREFIX, strlen(AMD_IOMMU_PREFIX)) == 0;

	snprintf(place->iommu_pmu, sizeof(place->iommu_pmu), "%s%.20s", is_amd ? "amd_iommu_" : "",
		 place->iommu + (is_amd ? strlen(AMD_IOMMU_PREFIX) : 0));
	if (file_read_number(&type, PMU_FOLDER "/%s/type", place->iommu_pmu) < 0)
		*place->iommu_pmu = '\0';
}

struct io_place io_place_of(const struct io_host *host, const struct pci_tree *tree,
			    const struct pci_node *node)
{
	struct io_place place = { .socket = socket_of(host, node), .part = -1, .cpu = -1 };

	find_iommu(&place, node);
	if (!host->pmus.count || node->top == node)
		return place;
	place.reach = IO_REACH_BY_LOAD;
	if (host->platform->parts)
		find_port(&place, host, tree, node);
	return place;
}

void io_place_describe(const struct io_place *place, const struct pci_node *node,
		       struct writer *writer)
{
	writer_put(writer, &(struct record){ .type = RECORD_IO_DEVICE,
					     .time_ns = clock_now_ns(),
					     .io_device = { .address = node->name.text,
							    .reach = place->reach,
							    .meter = place->meter,
							    .iommu_meter = place->iommu_pmu,
							    .socket_plus_one = place->socket + 1,
							    .part_plus_one = place->part + 1 } });
}

void io_describe_nics(const struct topology *topology, struct writer *writer)
{
	struct pci_tree tree = { 0 };
	struct io_host host;

	io_host_read(&host, topology);
	pci_tree_read(&tree);
	array_each(node, &tree.nodes) {
		if (!pci_class_is_nic(node->class))
			continue;

		struct io_place place = io_place_of(&host, &tree, node);

		io_place_describe(&place, node, writer);
	}
	pci_tree_free(&tree);
	io_host_free(&host);
}
