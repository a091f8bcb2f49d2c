/* This machine's PCI devices, as sysfs arranges them. Nothing here writes to one. */
#pragma once

#include "base/array.h"
#include "hardware/pci.h"
#include "recording/writer.h"

#define PCI_FOLDER "/sys/bus/pci/devices"

struct pci_node {
	struct pci_name name;
	struct pci_address address;
	unsigned class;
	unsigned root_domain, root_bus; /* from /sys/devices/pciDDDD:BB */
	const struct pci_node *parent;	/* NULL on a root bus */
	const struct pci_node *top;	/* its root port, or itself on a root bus */
};

struct pci_tree {
	ARRAY(struct pci_node) nodes; /* in order of address */
};

/* Reads only names and classes, so it is quick and touches no device. Empty without PCI. */
void pci_tree_read(struct pci_tree *tree);
void pci_tree_free(struct pci_tree *tree);

/* Takes an address with or without its domain, and ignores what follows it. NULL if none. */
const struct pci_node *pci_tree_find(const struct pci_tree *tree, const char *address);

/*
 * Records the device with these flags and its interrupts, and the others under its root port,
 * which share its link or its counters. Interfaces are those in whystall's own network namespace.
 */
void pci_describe_nic(const struct pci_tree *tree, const struct pci_node *node, uint64_t flags,
		      struct writer *writer);

/* The same for every NIC but the virtual functions. */
void pci_survey_nics(const struct pci_tree *tree, struct writer *writer);

/* The last part of where one of the device's links in sysfs leads, such as "driver"; or empty. */
const char *pci_read_link(const struct pci_node *node, const char *name, struct arena *arena);
