/* The records of PCIe traffic as the host counts it. record.h has their rules. */
#pragma once

#include <stdint.h>

#include "recording/counts.h"

#define IO_MOST_METERS 4096

enum io_meter_kind {
	IO_METER_PORT = 1,   /* one root port: a part of an Intel stack */
	IO_METER_STACK = 2,  /* several: a stack, or an AMD I/O moderator */
	IO_METER_SOCKET = 3, /* the cache and queues that all of a socket's devices use */
	IO_METER_IOMMU = 4,
};

enum io_meter_flag {
	IO_WHOLE_LINES = 1 << 0, /* its bytes are 64 for each transfer, however small */
};

/* Description, keyed by name: somewhere that traffic is counted. */
struct io_meter_record {
	const char *name; /* "socket 0, stack 2, part 0" */
	uint64_t kind;
	uint64_t flags;
	uint64_t socket_plus_one;
	uint64_t part_plus_one;
	const char *address;	 /* of its root port, or its root bus ("0000:17"); may be empty */
	const char *iommu_meter; /* that counts its translations; may be empty */
};

/* Counts that were taken together, by enum io_quantity. Multiplexing is made up for. */
struct io_counts_record {
	const char *meter;
	uint64_t known;	     /* a bit for each quantity */
	uint64_t enabled_ns; /* the time that they stand for; 0 if it is not known */
	uint64_t running_ns; /* the part of that in which they were counted */
	struct counts values;
};

/* How closely a device's traffic can be counted. */
enum io_reach {
	IO_REACH_NONE = 0,
	IO_REACH_OWN = 1,     /* its card has a counter to itself */
	IO_REACH_SHARED = 2,  /* with other cards behind the same root port */
	IO_REACH_BY_LOAD = 3, /* the kernel does not say which counter; only its traffic can */
	IO_REACH_LISTED = 4,  /* another tool listed it beside the counter */
};

/* Description, keyed by address: where a device's traffic is counted. */
struct io_device_record {
	const char *address;
	uint64_t reach;
	const char *meter;	 /* empty unless the reach names one */
	const char *iommu_meter; /* if its IOMMU has a PMU of its own */
	uint64_t socket_plus_one;
	uint64_t part_plus_one;
	/* As another tool gave them. */
	const char *name;
	uint64_t gen;
	uint64_t width;
};

#define SETTING_LLC_BYTES "cache.llc_bytes" /* of one socket's last-level cache */
#define SETTING_LLC_WAYS "cache.llc_ways"
