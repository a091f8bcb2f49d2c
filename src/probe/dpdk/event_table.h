/*
 * Finding rte_event_fp_ops, the table that an event device's inline fast path reads. Only reads.
 *
 * From DPDK 21.11 it has an entry for each device: a pointer to the array of its ports, and then
 * the driver's functions. A start fills them in, and a stop points them at dummies.
 */
#pragma once

#include "probe/memory.h"
#include "symbols/maps.h"

#define EVENT_ENTRY_WORDS 16 /* that are read */

struct event_layout {
	unsigned first_release; /* 2111 is DPDK 21.11 */
	unsigned entry_bytes;
	unsigned burst_word;  /* dequeue_burst; the words before it are functions too */
	unsigned single_word; /* dequeue, which bursts of one go to; 0 if there is none */
};

struct event_table {
	const struct event_layout *layout; /* NULL until it is found */
	uint64_t address;
};

/* By a version such as "22.11.1", since the shapes can be alike. NULL if none is known for it. */
const struct event_layout *event_layout_for(const char *version);

/* It shows only once a device has been started. */
int event_table_find(struct event_table *table, const struct event_layout *layout,
		     const struct memory *memory, const struct maps *maps, struct error *err);

static inline uint64_t event_entry_address(const struct event_table *table, unsigned device)
{
	return table->address + (uint64_t)device * table->layout->entry_bytes;
}

/* Reads a device's entry, and returns whether that device is started. */
bool event_entry_read(uint64_t words[EVENT_ENTRY_WORDS], const struct event_table *table,
		      const struct memory *memory, unsigned device);
