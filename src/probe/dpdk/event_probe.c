/*
 * Event devices have no callbacks to set a trap with, so the pointer is swapped from outside, and
 * again at the tick after a restart. The stub gives it back by itself once its lease is over.
 */
#include "probe/dpdk/event_probe.h"

#include "probe/dpdk/sides.h"

#define MOST_EVENT_PORTS 255 /* RTE_EVENT_MAX_PORTS_PER_DEV */

static struct dpdk_side *side_at(const struct dpdk_probe *probe, unsigned number)
{
	return &((struct dpdk_shared *)probe->area->data)->sides[number];
}

/* Another function than before could be a wrapper that calls our entry, and never return. */
static bool wrap(const struct dpdk_probe *probe, unsigned number, uint64_t address,
		 uint64_t function)
{
	struct dpdk_side *side = side_at(probe, number);
	uint64_t entry = dpdk_event_entry(probe->area, number);

	if (function == entry || !function)
		return true;
	if (side->driver && function != (uintptr_t)side->driver)
		return false;
	side->fast_function = (void *)address;
	side->entry = (dpdk_burst)entry;
	side->driver = (dpdk_burst)function;
	memory_replace_word(probe->memory, address, function, entry);
	return true;
}

static bool arm(const struct dpdk_probe *probe, const struct event_table *table, unsigned device,
		const uint64_t *words)
{
	const struct event_layout *layout = table->layout;
	uint64_t address = event_entry_address(table, device);
	unsigned number = dpdk_event_side_number(device);
	struct dpdk_side *side = side_at(probe, number);

	side->fast_queues = (void *)address;
	side->list_count = MOST_EVENT_PORTS;
	side->tid_offset = probe->tables.tid_offset;
	/* After a restart there may be new ports, at the addresses of old ones. */
	for (unsigned i = 0; i < MOST_EVENT_PORTS; i++)
		side->queues[i].driver_queue = NULL;
	return wrap(probe, number, address + layout->burst_word * DPDK_WORD_BYTES,
		    words[layout->burst_word]) &&
	       (!layout->single_word ||
		wrap(probe, number + 1, address + layout->single_word * DPDK_WORD_BYTES,
		     words[layout->single_word]));
}

bool event_probe_tend(const struct dpdk_probe *probe, const struct event_table *table)
{
	uint64_t words[EVENT_ENTRY_WORDS];
	bool all = true;

	for (unsigned device = 0; device < DPDK_EVENT_DEVICES; device++) {
		uint64_t entry = dpdk_event_entry(probe->area, dpdk_event_side_number(device));

		if (!event_entry_read(words, table, probe->memory, device) ||
		    words[table->layout->burst_word] == entry || area_lock(probe->area) < 0)
			continue;
		all &= arm(probe, table, device, words);
		area_unlock(probe->area);
	}
	return all;
}

void event_probe_disarm(const struct dpdk_probe *probe)
{
	for (unsigned number = DPDK_SIDES; number < DPDK_ALL_SIDES; number++) {
		const struct dpdk_side *side = side_at(probe, number);

		if (side->fast_function)
			memory_replace_word(probe->memory, (uintptr_t)side->fast_function,
					    dpdk_event_entry(probe->area, number),
					    (uintptr_t)side->driver);
	}
}
