/* The stub's image, and telling a loaded copy of it where DPDK's tables are. */
#pragma once

#include "probe/area.h"
#include "probe/dpdk/layout.h"

extern const char dpdk_stub_image[];
extern const size_t dpdk_stub_bytes;

/* The target's address for something in the area's data. */
static inline uint64_t dpdk_address(const struct area *area, const void *here)
{
	return area->data_address + ((const char *)here - (const char *)area->data);
}

/* The target's address of what stands in for a side's burst function. */
uint64_t dpdk_burst_entry(const struct area *area, unsigned side);

/* The same for one of an event device's two sides. */
uint64_t dpdk_event_entry(const struct area *area, unsigned side);

/* Fills in a side, and the callbacks of its first queues. Safe to repeat while the stub runs. */
void dpdk_describe_side(const struct area *area, const struct dpdk_tables *tables, unsigned side,
			unsigned queue_count);
