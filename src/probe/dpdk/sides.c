#include "probe/dpdk/sides.h"

#include <elf.h>

static uint64_t entries_offset(void)
{
	return ((const Elf64_Ehdr *)dpdk_stub_image)->e_entry;
}

static const struct dpdk_entries *entries(void)
{
	return (const struct dpdk_entries *)(dpdk_stub_image + entries_offset());
}

static uint64_t code_address(const struct area *area, int32_t distance)
{
	return area->stub_address + entries_offset() + distance;
}

uint64_t dpdk_burst_entry(const struct area *area, unsigned side)
{
	return code_address(area, entries()->bursts) + side * DPDK_BURST_ENTRY_BYTES;
}

uint64_t dpdk_event_entry(const struct area *area, unsigned side)
{
	return code_address(area, entries()->events) + (side - DPDK_SIDES) * DPDK_EVENT_ENTRY_BYTES;
}

void dpdk_describe_side(const struct area *area, const struct dpdk_tables *tables, unsigned side,
			unsigned queue_count)
{
	struct dpdk_side *place = &((struct dpdk_shared *)area->data)->sides[side];
	const struct dpdk_layout *layout = tables->layout;
	uint64_t callback = code_address(area, entries()->callbacks[dpdk_side_direction(side)]);

	place->lists = (void *)dpdk_lists(tables, side);
	place->list_count = tables->list_count;
	place->tid_offset = tables->tid_offset;
	for (unsigned i = 0; i < queue_count; i++) {
		place->queues[i].callback.function = (void *)callback;
		place->queues[i].callback.context = (void *)dpdk_address(area, place);
	}
	if (!layout->has_fast_table)
		return;

	uint64_t half = dpdk_fast_half(tables, side);

	place->device_function = (void *)dpdk_device_function(tables, side);
	place->fast_function = (void *)(half + layout->function_offset);
	place->fast_queues = (void *)(half + layout->queues_offset);
	place->fast_lists = (void *)(half + layout->lists_offset);
	place->entry = (dpdk_burst)dpdk_burst_entry(area, side);
}
