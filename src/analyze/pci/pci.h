/* PCI devices, their links, and how full the model says each NIC's link is. */
#pragma once

#include "analyze/analysis.h"
#include "base/array.h"
#include "base/table.h"
#include "hardware/pcie_nic.h"

struct nic;

enum iommu_mode {
	IOMMU_UNKNOWN,
	IOMMU_OFF,
	IOMMU_ON, /* in one of the modes below */
	IOMMU_PASSTHROUGH,
	IOMMU_LAZY, /* it translates, and flushes its cache in batches */
	IOMMU_STRICT,
	IOMMU_USER, /* it translates for a program, through VFIO */
};

/* How much of something lies on other sockets than a device's. */
struct remoteness {
	double remote;
	double all;
};

struct pci_device {
	struct pci_device_record is; /* its kind is filled in from its place if it was unknown */
	const char *label;	     /* its interfaces, DPDK port, name or class; never empty */
	const struct pci_device *parent; /* NULL if there is none, or it was not described */
	const struct pci_device *top;	 /* the furthest ancestor, or itself */
	const struct nic *nic;		 /* the first that was watched on it, or NULL */
	bool is_used;			 /* by the target, or named by the user */
	bool is_audited;
	bool leads_to_audited; /* it or one below it is */
	enum iommu_mode iommu;
	int socket; /* -1 if unknown */

	/* The device at the lower end of the slowest link on its way up; NULL if none is known. */
	const struct pci_device *slowest;
	/* That link with the device's own MPS and MRRS, or the usual ones. gen is 0 if unknown. */
	struct pcie_link link;

	/* For NICs. */
	double card_bits_per_s; /* the line rate of all ports on its card; 0 if unknown */
	const struct pci_device *neighbour; /* another device under its root port, or NULL */
	struct remoteness irqs, threads, memory_bytes;
	const struct thread *remote_thread; /* the busiest of them */
	ARRAY(uint64_t) remote_irqs;
};

/* What the model makes of the packets that crossed a NIC's link. Unknown figures are NAN. */
struct pcie_load {
	const struct nic *nic;
	const struct pci_device *device; /* NULL if the user stated the link */
	struct pcie_link link;
	bool mps_is_assumed;
	const struct nic_scheme *scheme;
	bool scheme_is_assumed; /* the driver has no model of its own */
	double compressed_pct;	/* of received packets, on mlx5 */
	bool is_upper_bound;	/* ring drops, which never cross, are unknown */

	/* In a second, with that of the other watched ports on the card. */
	struct pcie_cost cost;
	double usable_pct[PCIE_DIRECTIONS]; /* can pass 100, since usable is no hard bound */
	enum pcie_direction busier;

	/* The rest are of the busier direction. */
	double raw_pct;
	double payload_pct; /* of the bytes that cross; the rest is overhead */
	double pps;	    /* this NIC's, received and sent */
	double usable_ceiling_pps, raw_ceiling_pps;
};

struct pci {
	ARRAY(struct pci_device *) devices; /* in order of address */
	ARRAY(struct pcie_load) loads;	    /* those that the link could not carry are refused */

	/* Private. */
	struct table by_address, irqs, thread_places;
};

extern const struct analysis pci_analysis;

/* These three accept a report that has no PCI part, and return NULL if they find nothing. */
const struct pci_device *pci_find(const struct report *report, const char *address);
const struct pci_device *pci_device_of(const struct report *report, const struct nic *nic);
const struct pcie_load *pcie_load_of(const struct report *report, const struct nic *nic);

bool pci_is_bridge(const struct pci_device *device);
bool pci_is_nic(const struct pci_device *device);
/* Traffic is counted by root port, so only a NIC with one to itself can be measured alone. */
bool pci_is_alone(const struct pci_device *device);
/* Whether its link's registers say what a real link does. */
bool pci_has_real_link(const struct pci_device *device);
bool pci_on_one_card(const struct pci_device *a, const struct pci_device *b);

const char *pci_kind_name(const struct pci_device *device); /* "root port" */
const char *iommu_mode_name(enum iommu_mode mode);	    /* NULL if unknown */
