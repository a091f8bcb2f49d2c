/* What the files of the PCI analysis share. */
#pragma once

#include "analyze/pci/pci.h"
#include "analyze/report.h"

/* The report's PCI part, which is made on first use. */
struct pci *pci_of(struct report *report);

/* places.c: what lies on other sockets than a NIC. */
void places_take(struct report *report, const struct record *record);
void places_finish(struct report *report);

/* load.c: the model, applied to each NIC's traffic. */
void loads_finish(struct report *report);
