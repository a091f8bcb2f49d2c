/* Which NICs a process drives itself, as DPDK does, told by the device files that it has open. */
#pragma once

#include <sys/types.h>

#include "collect/pci/tree.h"

bool pci_is_held_by(const struct pci_node *node, pid_t pid);
