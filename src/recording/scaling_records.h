/* The record of a table of cores against rate. record.h has its rules. */
#pragma once

#include <stdint.h>

#define SCALING_MOST_ROWS 10000 /* of one curve */

enum rate_unit {
	RATE_UNKNOWN = 0,
	RATE_PACKETS = 1,
	RATE_BITS = 2,
	RATE_CALLS = 3,
	RATE_UNITS
};

/* Description, keyed by curve and row: one run's rate a second, and what is known of its NIC. */
struct scaling_point_record {
	const char *curve;
	uint64_t row;
	uint64_t cores;
	uint64_t unit;
	double rate;
	double offered; /* in the same unit */
	uint64_t speed_bits_per_s;
	uint64_t frame_bytes; /* with the FCS */
	const char *nic_model;
	uint64_t forwards; /* 1 if its packets are known to be sent on */
};
