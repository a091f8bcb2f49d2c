/* Turns readings of one NIC's counters into records, for the kernel's NICs and DPDK's alike. */
#pragma once

#include "base/array.h"
#include "hardware/nic.h"
#include "recording/writer.h"

struct tally_counter {
	const struct nic_counter *meaning; /* NULL if the table has none */
	uint64_t value;
};

/* Set the first three and zero the rest. */
struct nic_tally {
	struct writer *writer;
	const char *nic;
	uint64_t pid;

	uint64_t layout;
	ARRAY(struct tally_counter) counters;
	uint64_t read_ns; /* 0 until there is a baseline */
};

/* Says which counters the next readings have. If they are new, it starts over. */
void nic_tally_name(struct nic_tally *tally, const struct nic_driver *driver,
		    const char *const *names, size_t count, uint64_t now_ns);

/* Puts what they grew by since the last reading. */
void nic_tally_put(struct nic_tally *tally, const uint64_t *values, uint64_t flags,
		   uint64_t now_ns);

/* Whether the port's own count of packets has moved since then; true if it has none. */
bool nic_tally_port_moved(const struct nic_tally *tally, const uint64_t *values);

void nic_tally_free(struct nic_tally *tally);
