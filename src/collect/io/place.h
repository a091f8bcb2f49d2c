/* Which of the host's counters see a PCI device's traffic. */
#pragma once

#include "collect/pci/tree.h"
#include "collect/pmu/pmu.h"
#include "collect/topology.h"
#include "hardware/io.h"

struct io_host {
	const struct topology *topology;
	const struct io_platform *platform; /* NULL if the CPU has no such counters */
	pmu_list pmus;			    /* Intel's stacks, or AMD's data fabric */
};

struct io_place {
	enum io_reach reach;
	int socket, part;	 /* -1 if unknown */
	const struct pmu *stack; /* with the CPU to read it on, where the kernel tells */
	int cpu;
	char meter[64];
	char iommu[32];	    /* "dmar3" or "ivhd0"; empty if its DMA goes through none */
	char iommu_pmu[32]; /* empty if that has none of its own */
};

void io_host_read(struct io_host *host, const struct topology *topology);
void io_host_free(struct io_host *host);

/* -1 for a CPU that is not online. */
int io_host_socket(const struct io_host *host, int cpu);

struct io_place io_place_of(const struct io_host *host, const struct pci_tree *tree,
			    const struct pci_node *node);
void io_place_describe(const struct io_place *place, const struct pci_node *node,
		       struct writer *writer);

void io_name_port(char *name, size_t size, int socket, int stack, int part);

/* Records where each NIC would be counted, and opens nothing. See io_reach_of(). */
void io_describe_nics(const struct topology *topology, struct writer *writer);
