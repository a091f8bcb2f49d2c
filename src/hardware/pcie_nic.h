/* What a NIC moves over its PCIe link for each packet, by the way its descriptors work. */
#pragma once

#include <stddef.h>

#include "hardware/nic.h"
#include "hardware/pcie.h"

#define ETHERNET_LEAST_FRAME_BYTES 64

enum packet_path {
	PACKET_RECEIVED,
	PACKET_SENT,
	PACKET_PATHS,
};

struct nic_step {
	const char *name; /* NULL ends a list */
	enum pcie_operation operation;
	unsigned bytes; /* 0 for the packet itself */
	unsigned every; /* once in so many packets */
};

struct nic_scheme {
	const char *name;
	const char *summary;
	const struct nic_step *steps[PACKET_PATHS];
};

enum nic_scheme_id {
	SCHEME_SIMPLE,
	SCHEME_KERNEL,
	SCHEME_DPDK,
	SCHEME_MLX5,
	SCHEME_MLX5_COMPRESSED,
	SCHEME_COUNT,
};

extern const struct nic_scheme nic_schemes[SCHEME_COUNT];

/* NULL if there is none of this name. */
const struct nic_scheme *nic_scheme_find(const char *name);
/* The same for what a user typed: the error lists the names. */
int nic_scheme_parse(const struct nic_scheme **scheme, const char *name, struct error *err);

/* Packets of one size, which is without the FCS. */
struct packets {
	double count;
	double bytes;
};

void nic_step_cost_add(struct pcie_cost *cost, const struct pcie_link *link,
		       const struct nic_step *step, struct packets packets);

/* The same for every step in a list. */
void nic_steps_cost_add(struct pcie_cost *cost, const struct pcie_link *link,
			const struct nic_step *steps, struct packets packets);
