/* PCIe traffic as the host's own counters measured it. A figure that was not measured is NAN. */
#pragma once

#include "analyze/analysis.h"
#include "analyze/series.h"
#include "hardware/io.h"
#include "hardware/pcie.h"

#define IO_UTILISATION_STEPS 10

struct nic;
struct pci_device;

struct io_rates {
	uint64_t start_ns; /* in a series */
	double per_s[IO_QUANTITIES];
	double counted_ns[IO_QUANTITIES]; /* of a socket's, since its counters take turns */
	double link_pct;		  /* of a device; as below */
};

/* One card, or whatever is behind a counter where the devices are not known. */
struct io_device {
	const char *label;	      /* "ens1f0", or else the place; never empty */
	const char *place;	      /* where it was counted: "socket 0, stack 2, part 0" */
	const char *address;	      /* NULL if the device is not known */
	const struct pci_device *pci; /* NULL if it was not described */
	const struct nic *nic;	      /* the first that was watched on it, or NULL */
	enum io_meter_kind kind;
	int socket;	  /* -1 if unknown */
	bool is_inferred; /* that this traffic is this device's */
	bool is_shared;	  /* other cards' traffic may be in it */
	bool whole_lines; /* bytes are overstated: 64 for each transfer, however small */

	/* IOMMU figures are of the whole IOMMU or stack, so other devices may add to them. */
	struct io_rates rates;
	double totals[IO_QUANTITIES]; /* known even where the length of the run is not */
	double coverage_pct;	      /* of the time, in which its bytes were counted */
	ARRAY(struct io_rates) series;

	/* Payload and estimated headers, over the usable capacity. It can pass 100. */
	struct pcie_link link; /* gen is 0 if unknown */
	double direction_pct[PCIE_DIRECTIONS];
	double link_pct;	/* of the busier direction */
	double payload_pct;	/* of the bytes in that direction; the rest is headers */
	bool link_pct_is_least; /* transactions were not counted, and are taken to be full */
	uint64_t link_ns[IO_UTILISATION_STEPS]; /* the time at 0-10%, 10-20% and so on */

	/* Over the packets that its watched ports received and sent. */
	double pps;
	double bytes_per_packet;
	double transactions_per_packet;
	double mmio_reads_per_packet;
	double iotlb_misses_per_packet;
	double iotlb_miss_pct;
};

struct io_socket {
	uint64_t socket;
	struct io_rates rates;
	ARRAY(struct io_rates) series;
	double write_miss_pct; /* DDIO: of the whole lines that devices wrote */
	double read_miss_pct;
	double write_ns, read_ns;	    /* from the root complex's queue (IRP) */
	double write_miss_ns, read_miss_ns; /* of misses, in the cache's queue (TOR) */
	double ddio_bytes;		    /* the usual share of the cache */
	double ring_bytes; /* that packets fill in one turn of the watched NICs' Rx rings */
};

struct io {
	ARRAY(struct io_device) devices; /* the busiest first */
	ARRAY(struct io_socket) sockets;
	struct io_meters *meters; /* private */
};

extern const struct analysis io_analysis;

/* Accepts a report with no I/O part, and returns NULL if it finds nothing. */
const struct io_device *io_device_of(const struct report *report, const struct nic *nic);

/* How closely the host's counters can follow the device at this address. */
enum io_reach io_reach_of(const struct report *report, const char *address);

static inline double io_miss_pct(const struct io_rates *rates, enum io_quantity hits,
				 enum io_quantity misses)
{
	return percent(rates->per_s[misses], rates->per_s[hits] + rates->per_s[misses]);
}
