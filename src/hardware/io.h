/* The counters of the I/O path in servers. See docs/pcie-traffic.md. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Recordings hold these numbers: add at the end. Inbound is a device's DMA, outbound is MMIO. */
enum io_quantity {
	IO_WRITE_BYTES,
	IO_READ_BYTES,
	IO_MMIO_WRITE_BYTES,
	IO_MMIO_READ_BYTES,
	IO_WRITES,
	IO_READS,
	IO_MMIO_WRITES,
	IO_MMIO_READS,

	IO_IOTLB_LOOKUPS,
	IO_IOTLB_HITS,
	IO_IOTLB_MISSES,
	IO_CONTEXT_MISSES,
	IO_TABLE_MISSES, /* in the caches of the IOMMU's page tables */
	IO_IOMMU_READS,	 /* of those tables, from memory */

	/* Lines that devices found in the last-level cache, or did not (DDIO). */
	IO_WRITE_HITS,
	IO_WRITE_MISSES,
	IO_PARTIAL_WRITE_HITS,
	IO_PARTIAL_WRITE_MISSES,
	IO_READ_HITS,
	IO_READ_MISSES,

	/* An occupancy grows in each cycle by the requests that are waiting. */
	IO_WRITE_MISS_OCCUPANCY,
	IO_READ_MISS_OCCUPANCY,
	IO_CACHE_CYCLES,
	IO_WRITE_OCCUPANCY,
	IO_WRITE_INSERTS,
	IO_READ_OCCUPANCY,
	IO_READ_INSERTS,
	IO_QUEUE_CYCLES,

	IO_QUANTITIES
};

#define IO_LINE_BYTES 64
#define IO_DDIO_WAYS 2 /* of the last-level cache, unless the firmware was told otherwise */
#define IO_SET_EVENTS 4

struct io_event {
	enum io_quantity quantity; /* events of one set that share it are added */
	const char *terms;	   /* NULL past the end of a set */
	unsigned each;		   /* bytes a count; 0 where it counts things */
};

/* Events that fit a PMU's counters together. A list of sets ends with an empty one. */
struct io_set {
	struct io_event events[IO_SET_EVENTS];
};

struct io_platform {
	/* Intel's. A port's sets are completed with ch_mask and fc_mask. */
	const struct io_set *port_sets, *stack_sets, *cache_sets, *queue_sets;
	unsigned first_slot; /* the PCI device number of part 0's root port */
	unsigned parts;

	/* AMD's: where root complexes join the data fabric. */
	unsigned moderators;
};

/* Takes a cpu_model's code. NULL for a CPU that does not count I/O traffic. */
const struct io_platform *io_platform_find(const char *code);

/* A moderator's set, without its event code. */
extern const struct io_set io_moderator_sets[];
unsigned io_moderator_event(unsigned moderator);

/* For IOMMUs with a PMU of their own. */
extern const struct io_set io_vtd_sets[], io_amd_iommu_sets[];

static inline bool io_is_bytes(enum io_quantity quantity)
{
	return quantity <= IO_MMIO_READ_BYTES;
}

/* Whether one socket could count this fast. */
bool io_is_possible(enum io_quantity quantity, double per_s);
