/*
 * Where each NIC's packets went. A figure that was not measured is NAN.
 *
 *	offered = port drops + ring drops + merged drops + errors + delivered + unaccounted
 *
 * A port drop found the NIC's own buffer full, and a ring drop found no free descriptor, because
 * software was late. Some drivers count the two as one: those are merged drops.
 */
#pragma once

#include <stdbool.h>

#include "analyze/analysis.h"
#include "analyze/series.h"
#include "base/table.h"

#define NIC_BALANCE_PCT 2 /* counters are not read at one instant */

/* Either counts or rates a second, as the member that holds it says. */
struct nic_flow {
	double offered;
	double port_drops;
	double ring_drops;
	double merged_drops;
	double errors;	    /* damaged frames */
	double delivered;   /* reached software, whatever XDP then did */
	double unaccounted; /* NAN unless offered and delivered were counted apart */
	double rx_bytes;    /* of the offered frames, with their FCS */

	double sent;
	double tx_bytes; /* with the FCS */
	double tx_full;	 /* dropped because a Tx ring was full */

	double pauses_sent;
	double pauses_received;

	double pcie_stall_events; /* seconds of heavy stalling, or the onsets of congestion */
	double pcie_drops;
	double pcie_signal_errors;
	double over_allowance; /* packets that a cloud's quota queued or dropped */
	double alloc_failures;

	double polls;	  /* NAPI polls, as the driver counts them */
	double arms;	  /* those that finished and turned the interrupt back on */
	double xdp_drops; /* may include tx_full */
	double xdp_tx;
	double xdp_redirects;
	double xdp_failures; /* to send or redirect, if the driver counts them apart */
	double xdp_passes;   /* the rest of the delivered, whether or not a program is attached */
	double compressed;   /* packets whose completion (CQE) was compressed */
};

struct nic_figures {
	uint64_t start_ns; /* in a series */
	double seconds;	   /* that were measured; 0 for totals since boot, which have no rates */
	struct nic_flow total;
	struct nic_flow per_s;
	double rx_frame_bytes; /* the mean, with the FCS */
	double tx_frame_bytes;
	double rx_wire_bits_per_s; /* with preamble and gap */
	double tx_wire_bits_per_s;
	double rx_wire_pct; /* of the link's speed */
	double tx_wire_pct;
	/* The mean share of the time in which the NIC had no PCIe credits. */
	double pcie_write_stall_pct;
	double pcie_read_stall_pct;
};

struct nic_queue {
	uint64_t number;
	double packets; /* delivered */
	double pps;
	double polls_per_s;
	double arms_per_s;
};

/* One of the driver's own counters that moved, and that the figures rest on. */
struct nic_evidence {
	const char *name;
	const char *quantity; /* what it counts: "port drops" */
	double total;	      /* a gauge's mean */
	double per_s;	      /* NAN for a gauge */
};

struct nic {
	struct nic_record setup; /* its strings are never NULL */
	const char *family;	 /* its row in the table of drivers: "mlx5", or "generic" */
	bool counted;		 /* if not, every figure is NAN */
	bool rates_printed;   /* by another tool, so `seconds` says nothing of the load's length */
	bool sparse;	      /* quiet queues and steady gauges are hidden */
	bool offered_derived; /* the port has no count of its own: it is the sum of the rest */
	bool delivered_derived; /* it is what is left after the drops */
	bool bypassed; /* the kernel's queues do not get the traffic, so ring drops are unknown */
	uint64_t resets;

	struct nic_figures figures;
	ARRAY(struct nic_figures) series;
	ARRAY(struct nic_queue) queues; /* Rx, by number; empty if not counted apart */
	ARRAY(struct nic_evidence) evidence;
};

struct nics {
	ARRAY(struct nic *) all; /* in the order in which they were described */
	struct table books;	 /* private */
};

extern const struct analysis nics_analysis;

/* By name or by PCI address. NULL if there is none, or if nics is NULL. */
const struct nic *nics_find(const struct nics *nics, const char *name);

/* A virtual device has no port that could overflow, and its speed is only a label. */
bool nic_has_a_wire(const struct nic *nic);

/* Whether completions are compressed: 1, 0 or NAN, from its counters or else its options. */
double nic_compresses(const struct nic *nic);

/* The standard Ethernet speed that this rate on the wire fills to 98% or more, or NAN. */
double nic_filled_speed(double wire_bits_per_s);

static inline bool nic_is_dpdk(const struct nic *nic)
{
	return nic->setup.pid;
}

static inline bool nic_is_veth(const struct nic *nic)
{
	return strcmp(nic->family, "veth") == 0;
}

/* All that are known. */
static inline double nic_drops(const struct nic_flow *flow)
{
	return or_zero(flow->port_drops) + or_zero(flow->ring_drops) + or_zero(flow->merged_drops);
}

/* True also where there is nothing to check. */
static inline bool nic_balances(const struct nic_flow *flow)
{
	return !(fabs(flow->unaccounted) > flow->offered * NIC_BALANCE_PCT / 100);
}
