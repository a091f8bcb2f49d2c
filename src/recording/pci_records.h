/* The records of PCI devices and of what should sit near them. record.h has their rules. */
#pragma once

#include <stdint.h>

#define PCI_MOST_DEVICES 4096

/* One more than the port type in the PCI Express capability. */
enum pci_kind {
	PCI_KIND_UNKNOWN = 0,
	PCI_KIND_ENDPOINT = 1,
	PCI_KIND_LEGACY_ENDPOINT = 2,
	PCI_KIND_ROOT_PORT = 5,
	PCI_KIND_SWITCH_UPSTREAM = 6,
	PCI_KIND_SWITCH_DOWNSTREAM = 7,
	PCI_KIND_TO_PCI_BRIDGE = 8,
	PCI_KIND_FROM_PCI_BRIDGE = 9,
	PCI_KIND_INTEGRATED = 10, /* part of the processor, with no link */
	PCI_KIND_EVENT_COLLECTOR = 11,
};

enum pci_device_flag {
	PCI_WATCHED = 1 << 0, /* the target uses it, or the user named it */
	PCI_VIRTUAL_FUNCTION = 1 << 1,
	PCI_ASLEEP = 1 << 2,
	PCI_NOMINAL_LINK = 1 << 3,  /* its registers tell nothing, as over Thunderbolt */
	PCI_CONFIG_DENIED = 1 << 4, /* what needs root to read is missing */
	PCI_SURVEYED = 1 << 5,	    /* its set-up is of interest whether it is used or not */
};

/* Description, keyed by address. Numbers that are not known are 0, and such texts are empty. */
struct pci_device_record {
	const char *address;	       /* "0000:81:00.0" */
	const char *parent;	       /* the bridge above it */
	const char *physical_function; /* of a virtual one */
	const char *name;	       /* its maker and model */
	const char *driver;
	const char *interfaces; /* their names, with spaces between */
	const char *iommu;	/* its group's type in sysfs, such as "DMA-FQ", or as below */
	uint64_t vendor;
	uint64_t device;
	uint64_t class; /* and subclass */
	uint64_t kind;
	uint64_t flags;
	uint64_t node_plus_one;
	uint64_t gen;
	uint64_t width;
	uint64_t max_gen;
	uint64_t max_width;
	uint64_t mps;
	uint64_t max_mps;
	uint64_t mrrs;
	uint64_t ports_bits_per_s; /* the line rates of its interfaces that are up, together */
};

#define PCI_IOMMU_OFF "off"
#define PCI_IOMMU_ON "on" /* in a group, whose type the kernel does not give */

/* Description, keyed by irq: an interrupt that a device's driver handles. */
struct pci_irq_record {
	uint64_t irq;
	const char *address;
	const char *cpus; /* that it goes to: "0-3,8" */
};

/* Description, keyed by tid: where a thread may run. It stands in for scheduling records. */
struct affinity_record {
	uint64_t tid;
	const char *cpus;
};

#define SETTING_PCIE_LINK "pcie.link" /* as the user stated it: "gen3x16" */
