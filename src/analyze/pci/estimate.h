/* The model's answer to `whystall pcie`: what a link can carry, and where its bytes go. */
#pragma once

#include "hardware/pcie_nic.h"

#define ESTIMATE_SIZES 10
#define ESTIMATE_MOST_STEPS 12
#define ESTIMATE_LARGEST_FRAME_BYTES 16384

struct pcie_question {
	struct pcie_link link;
	unsigned bytes; /* of a transfer; for NICs, of a frame with its FCS */
	double latency_ns;
	const struct nic_scheme *scheme; /* to break down; may be NULL */
};

/* Of payload. Reading and writing at once gives this much of each. */
struct pcie_bandwidth {
	unsigned bytes;
	double write_bits_per_s, read_bits_per_s, read_write_bits_per_s;
};

enum nic_use {
	NIC_USE_RECEIVE,
	NIC_USE_SEND,
	NIC_USE_FORWARD,
	NIC_USES,
};

struct nic_ceiling {
	const struct nic_scheme *scheme;
	double usable_pps[NIC_USES], raw_pps[NIC_USES];
};

/* Averaged over packets. */
struct step_cost {
	enum packet_path path;
	const struct nic_step *step;
	struct pcie_cost cost;
};

/* Shares of the signal, in the direction that carries a transfer's data. */
struct signal_use {
	double coding_pct, upkeep_pct, headers_pct, payload_pct;
	double in_flight; /* transactions, to keep the link full in spite of the latency */
};

struct pcie_estimate {
	struct pcie_question question;
	double raw_bits_per_s, usable_bits_per_s;
	struct pcie_bandwidth bandwidth, by_size[ESTIMATE_SIZES];
	struct signal_use writing, reading;

	struct nic_ceiling ceilings[SCHEME_COUNT];
	size_t ceiling_count; /* 0 if no frame has that size */
	struct step_cost steps[ESTIMATE_MOST_STEPS];
	size_t step_count;
};

bool pcie_size_is_frame(unsigned bytes);

/* The link must be modelled, and with a scheme the size must be a frame's. */
void pcie_estimate(struct pcie_estimate *estimate, const struct pcie_question *question);
