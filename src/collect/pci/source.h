/* Describes the PCI devices behind --nic and behind the target's DPDK ports. */
#pragma once

#include "collect/source.h"
#include "hardware/pci.h"

/* What collection->pci_wanted holds. */
struct pci_wanted {
	struct pci_name name;
	bool described;
};

extern const struct source pci_source;

/* Asks for the device to be described at the next tick. A name that is no address is ignored. */
void pci_want(struct collection *collection, const char *address);
