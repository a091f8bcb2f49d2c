/*
 * What each driver's counters mean. A name alone says nothing: rx_missed_errors is a full ring on
 * i40e and a full port on ixgbe. So counters are always looked up through their driver.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

#define BITS_PER_MEGABIT 1000000
#define ETHERNET_FCS_BYTES 4  /* the NIC adds and strips it, so it never crosses PCIe */
#define ETHERNET_GAP_BYTES 20 /* the preamble and the gap between frames */

/* The kernel's own statistics of an interface are recorded with this in front of their names. */
#define NIC_LINK_PREFIX "link."

enum nic_quantity {
	NIC_OFFERED,	    /* arrived at the port, dropped or not */
	NIC_PASSED,	    /* got past the port's buffer */
	NIC_ACCEPTED,	    /* got past the address filters too; ring drops are among them */
	NIC_ACCEPTED_BYTES, /* without the FCS */
	NIC_PORT_DROPS,
	NIC_RING_DROPS,
	NIC_ALL_DROPS, /* those two as one */
	NIC_ERRORS,
	NIC_RECEIVED,	    /* by software; see xdp_apart */
	NIC_RECEIVED_BYTES, /* without the FCS */
	NIC_RX_WIRE_BYTES,  /* of all that was offered, with the FCS */
	NIC_QUEUE_WORK,	    /* no count of packets, but a sign that the kernel handles them */
	NIC_SENT,
	NIC_SENT_BYTES,
	NIC_TX_WIRE_BYTES,
	NIC_TX_FULL,
	NIC_PAUSES_SENT,
	NIC_PAUSES_RECEIVED,
	NIC_PCIE_WRITE_STALL, /* a gauge, in percent */
	NIC_PCIE_READ_STALL,  /* likewise */
	NIC_PCIE_STALL_EVENTS,
	NIC_PCIE_DROPS,
	NIC_PCIE_SIGNAL_ERRORS,
	NIC_OVER_ALLOWANCE,
	NIC_ALLOC_FAILURES,
	NIC_POLLS,
	NIC_ARMS,
	NIC_XDP_DROPS,
	NIC_XDP_TX,
	NIC_XDP_REDIRECTS,
	NIC_XDP_FAILURES, /* to send or redirect, where these are not among the drops */
	NIC_COMPRESSED,
	NIC_QUANTITY_COUNT
};

/*
 * In a pattern, # is a number, which for packets, polls and arms is their queue's, and * is
 * anything. A quantity is the sum of the counters of the lowest rank that the NIC has: higher ranks
 * are the same thing by queue, or under another version's name.
 */
struct nic_counter {
	const char *pattern;
	enum nic_quantity quantity;
	int rank;
};

struct nic_driver {
	const char *family;
	const char *name; /* as the kernel or DPDK has it */
	bool dpdk;
	const char *const *marks; /* patterns that no other driver's counters match; NULL ends */
	const struct nic_counter *counters; /* a NULL pattern ends them */
	bool xdp_apart;			    /* NIC_RECEIVED leaves out what XDP did not pass on */
	bool ring_pushes_back; /* unless set to drop, a full ring overflows the port instead */
	bool lags;	       /* its hardware counters may be a second old */
};

/* The generic driver, if the table has none by this name or family. */
const struct nic_driver *nic_driver_find(const char *name, bool dpdk);
bool nic_driver_is_generic(const struct nic_driver *driver);

/* Every driver in turn, and then NULL. */
const struct nic_driver *nic_driver_at(size_t index);

/* The one that alone has a counter of this name, or NULL. */
const struct nic_driver *nic_driver_marked_by(const char *counter, bool dpdk);

/* NULL if the table does not know it. *number, if wanted, is what # matched, or -1. */
const struct nic_counter *nic_counter_find(const struct nic_driver *driver, const char *name,
					   long *number);

/* "port drops" */
const char *nic_quantity_name(enum nic_quantity quantity);

static inline bool nic_counter_is_gauge(const struct nic_counter *counter)
{
	return counter && (counter->quantity == NIC_PCIE_WRITE_STALL ||
			   counter->quantity == NIC_PCIE_READ_STALL);
}

/*
 * What a counter grew by, or a gauge's value. False if it went backwards, which is a reset. One
 * that the table does not know may be a gauge, and so is allowed to.
 */
bool nic_counter_growth(const struct nic_counter *counter, uint64_t before, uint64_t after,
			uint64_t *growth);
