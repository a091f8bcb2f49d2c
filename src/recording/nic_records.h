/* The records of NICs, whether the kernel or DPDK drives them. record.h has their rules. */
#pragma once

#include <stdint.h>

#include "recording/counts.h"

enum nic_flag {
	NIC_VIRTUAL_FUNCTION = 1 << 0,
	NIC_HAS_PAUSE = 1 << 1, /* the next two are known */
	NIC_PAUSE_RX = 1 << 2,	/* it obeys pause frames */
	NIC_PAUSE_TX = 1 << 3,	/* it sends them */
	NIC_HAS_COALESCING = 1 << 4,
	NIC_ADAPTIVE_RX = 1 << 5,
	NIC_LINK_DOWN = 1 << 6,
};

/* Description, keyed by name and pid: how a NIC is set up. 0 or empty is not known. */
struct nic_record {
	const char *name; /* as --nic gave it, or DPDK's name for the device */
	uint64_t pid;	  /* of the DPDK program that drives it; 0 for the kernel */
	uint64_t port;	  /* DPDK's number for it */
	const char *driver;
	const char *firmware;
	const char *pci_address; /* "0000:3b:00.0" */
	uint64_t speed_bits_per_s;
	uint64_t rx_ring; /* descriptors in each queue */
	uint64_t rx_ring_max;
	uint64_t tx_ring;
	uint64_t tx_ring_max;
	uint64_t rx_queues;
	uint64_t rx_queues_max;
	uint64_t tx_queues;
	uint64_t rx_coalesce_us;
	uint64_t rx_coalesce_frames;
	const char *options; /* private flags or device arguments, as NAME=VALUE, a line each */
	const char *cpus;    /* that take its queues' interrupts: "0-3,8" */
	uint64_t flags;
	uint64_t mtu;
};

/*
 * Description, keyed by all but its names: those of a NIC's counters, from the index `first` on.
 * A NIC starts a new layout whenever its list of counters changes.
 */
struct nic_names_record {
	const char *nic;
	uint64_t pid;
	uint64_t layout;
	uint64_t first;
	const char *names; /* a line each */
};

enum nic_counts_flag {
	NIC_COUNTS_RESET = 1 << 0,   /* counters went backwards, so the span has no values */
	NIC_COUNTS_PRINTED = 1 << 1, /* they are rates that another tool printed */
	NIC_COUNTS_SPARSE = 1 << 2,  /* the layout leaves out counters that did not change */
	/* The NIC refreshes its counters seldom, and did so at both ends of the span. */
	NIC_COUNTS_ALIGNED = 1 << 3,
};

/* What each counter of a layout grew by; for a gauge, its value. A span of 0 is since boot. */
struct nic_counts_record {
	const char *nic;
	uint64_t pid;
	uint64_t layout;
	uint64_t flags;
	struct counts values;
};
