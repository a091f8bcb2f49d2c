#include "probe/dpdk/layout.h"

#include "base/array.h"

/* Those with a fast table come first: they are the easier to be sure of. */
const struct dpdk_layout dpdk_layouts[] = {
	{ "23.11 and later", .has_fast_table = true, .function_offset = 16, .queues_offset = 0,
	  .lists_offset = 8 },
	{ "21.11 to 23.07", .has_fast_table = true, .function_offset = 0, .queues_offset = 24,
	  .lists_offset = 32 },
	{ "20.11 to 21.08", .device_lists_offset = 112, .device_spare_bytes = 192 },
	{ "19.11 to 20.08", .device_lists_offset = 80, .device_spare_bytes = 192 },
};

const size_t dpdk_layout_count = LENGTH(dpdk_layouts);

static uint64_t device(const struct dpdk_tables *tables, unsigned side)
{
	return tables->devices + (uint64_t)dpdk_side_port(side) * tables->device_bytes;
}

uint64_t dpdk_device_function(const struct dpdk_tables *tables, unsigned side)
{
	return device(tables, side) + dpdk_side_direction(side) * DPDK_WORD_BYTES;
}

uint64_t dpdk_lists(const struct dpdk_tables *tables, unsigned side)
{
	return device(tables, side) + tables->device_lists_offset +
	       dpdk_side_direction(side) * tables->list_count * DPDK_WORD_BYTES;
}

uint64_t dpdk_fast_half(const struct dpdk_tables *tables, unsigned side)
{
	return tables->fast_table + side * DPDK_FAST_HALF_BYTES;
}

bool dpdk_port_is_stopped(const struct dpdk_tables *tables, const struct memory *memory,
			  unsigned port)
{
	uint64_t halves[2][DPDK_FAST_HALF_BYTES / DPDK_WORD_BYTES];

	if (!tables->layout || !tables->layout->has_fast_table || port >= tables->port_count ||
	    memory_read(memory, dpdk_fast_half(tables, dpdk_side_number(port, DPDK_RX)), halves,
			sizeof(halves)) < 0)
		return false;

	/* Both halves then have the same dummy lists. */
	size_t lists = tables->layout->lists_offset / DPDK_WORD_BYTES;

	return halves[DPDK_RX][lists] == halves[DPDK_TX][lists];
}
