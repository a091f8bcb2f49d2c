/* The audit of how NICs are set up. Its findings never name a limit. */
#pragma once

#include "analyze/pci/pci.h"
#include "verdict/rules.h"

typedef void audit(struct verdict *verdict, const struct report *report,
		   const struct pci_device *device);

/* links.c; each is given one device of a card. */
audit audit_links, audit_payload_size, audit_line_rate;
/* places.c */
audit audit_threads, audit_irqs, audit_memory;

struct finding *audit_finding(struct verdict *verdict, const char *id, enum severity severity);

/* "eth0 (0000:81:00.0)" */
const char *say_device(struct verdict *verdict, const struct pci_device *device);
