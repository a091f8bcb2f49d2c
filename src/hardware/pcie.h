/* What a PCIe link can carry, and what each kind of transfer costs on it. See docs/pcie.md. */
#pragma once

#include <stdbool.h>

#include "base/error.h"

#define PCIE_LAST_MODELLED_GEN 5
#define PCIE_USUAL_MPS 256
#define PCIE_USUAL_MRRS 512
#define PCIE_LEAST_PAYLOAD_BYTES 128
#define PCIE_MOST_PAYLOAD_BYTES 4096

struct pcie_link {
	unsigned gen;
	unsigned width; /* lanes */
	unsigned mps;	/* the most data in one transaction, in bytes */
	unsigned mrrs;	/* the most that one read may ask for */
	bool ecrc;
	bool short_addresses;	/* 32 bits */
	bool split_completions; /* the host answers reads 64 bytes at a time */
};

/* Sets gen and width from text such as "gen3x16", and leaves the rest. */
int pcie_link_parse(struct pcie_link *link, const char *text, struct error *err);

/* A lane's rate; NAN for a generation that there is not. */
double pcie_gt_per_s(unsigned gen);
/* The generation that signals at this rate, or 0. */
unsigned pcie_gen_of(double gt_per_s);

/* The functions below take only links for which this is true. */
bool pcie_link_is_modelled(const struct pcie_link *link);

/* In each direction. Raw is after the line code; usable is what the link's upkeep leaves of it. */
double pcie_raw_bits_per_s(const struct pcie_link *link);
double pcie_usable_bits_per_s(const struct pcie_link *link);

/* Symbol times between acknowledgements, and between flow-control updates. */
unsigned pcie_update_interval(const struct pcie_link *link);

/* What wraps a write or a read's request, and what wraps the data that answers a read. */
unsigned pcie_request_header_bytes(const struct pcie_link *link);
unsigned pcie_completion_header_bytes(const struct pcie_link *link);

enum pcie_direction {
	PCIE_UPSTREAM, /* from the device to the host */
	PCIE_DOWNSTREAM,
	PCIE_DIRECTIONS,
};

enum pcie_operation {
	PCIE_DMA_WRITE,
	PCIE_DMA_READ,
	PCIE_MMIO_WRITE,
	PCIE_MMIO_READ,
};

struct pcie_transfer {
	enum pcie_operation operation;
	double bytes;
	bool is_control; /* descriptors, doorbells and the like, as against the payload */
};

struct pcie_flow {
	double payload_bytes;
	double control_bytes;
	double header_bytes;
	double transactions;
};

/* What crosses the link for one operation, or in one second. Start with a zeroed one. */
struct pcie_cost {
	struct pcie_flow flows[PCIE_DIRECTIONS];
};

void pcie_cost_add(struct pcie_cost *cost, const struct pcie_link *link,
		   struct pcie_transfer transfer, double times);

static inline double pcie_flow_bytes(const struct pcie_flow *flow)
{
	return flow->payload_bytes + flow->control_bytes + flow->header_bytes;
}

enum pcie_direction pcie_busier_direction(const struct pcie_cost *cost);

/* How many times a second a link of this capacity can bear the cost. */
double pcie_ceiling_per_s(const struct pcie_cost *cost, double bits_per_s);
