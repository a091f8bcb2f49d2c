/*
 * From outside, whystall only links and unlinks callbacks, at the head of DPDK's own lists. No
 * release frees these or clears the lists, even when a port is closed, so one that is left behind
 * is harmless. The stub does the rest (stub/handover.c). Before 21.11 it swaps no function, because
 * drivers then compared the same pointer with their own to choose how to free a queue.
 */
#include "probe/dpdk/probe.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/param.h>

#include "base/alloc.h"
#include "probe/dpdk/event_probe.h"
#include "probe/dpdk/sides.h"

/* Ports not yet in use get a callback on this many queues, to catch their very first polls. */
#define EARLY_QUEUES 16

static struct dpdk_shared *shared_of(const struct dpdk_probe *probe)
{
	return probe->area->data;
}

static unsigned side_count(const struct dpdk_probe *probe)
{
	return MIN(2 * probe->tables.port_count, DPDK_SIDES);
}

static unsigned queue_count(const struct dpdk_probe *probe)
{
	return MIN(probe->tables.list_count, DPDK_QUEUES);
}

/* A word that cannot be read is 0: the target has gone, and writes will fail as well. */
static uint64_t read_word(const struct dpdk_probe *probe, uint64_t address)
{
	uint64_t word;

	return memory_read(probe->memory, address, &word, sizeof(word)) == 0 ? word : 0;
}

/* The address of the pointer that leads to the callback, or 0. A callback starts with its next. */
static uint64_t find_link(const struct dpdk_probe *probe, uint64_t list, uint64_t callback)
{
	for (int length = 0; list && length < DPDK_LONGEST_LIST; length++) {
		uint64_t next = read_word(probe, list);

		if (next == callback)
			return list;
		list = next;
	}
	return 0;
}

static uint64_t list_of(const struct dpdk_probe *probe, unsigned side, unsigned queue)
{
	return dpdk_lists(&probe->tables, side) + queue * DPDK_WORD_BYTES;
}

static void link_callback(const struct dpdk_probe *probe, unsigned side, unsigned queue)
{
	struct dpdk_callback *callback = &shared_of(probe)->sides[side].queues[queue].callback;
	uint64_t address = dpdk_address(probe->area, callback);
	uint64_t list = list_of(probe, side, queue);
	uint64_t first = read_word(probe, list);

	if (first == address)
		return;
	if (first && find_link(probe, first, address))
		return;
	callback->next = (void *)first;
	memory_write_word(probe->memory, list, address);
}

static void unlink_callback(const struct dpdk_probe *probe, unsigned side, unsigned queue)
{
	struct dpdk_callback *callback = &shared_of(probe)->sides[side].queues[queue].callback;
	uint64_t link =
		find_link(probe, list_of(probe, side, queue), dpdk_address(probe->area, callback));

	if (!link)
		return;

	uint64_t next = (uintptr_t)__atomic_load_n(&callback->next, __ATOMIC_SEQ_CST);

	memory_write_word(probe->memory, link, next);
	/* The program may have added or removed a callback behind ours just then. */
	uint64_t newer = (uintptr_t)__atomic_load_n(&callback->next, __ATOMIC_SEQ_CST);

	if (newer != next)
		memory_replace_word(probe->memory, link, next, newer);
}

static void end_quiet(const struct dpdk_probe *probe, unsigned side)
{
	const struct dpdk_tables *tables = &probe->tables;

	memory_replace_word(probe->memory,
			    dpdk_fast_half(tables, side) + tables->layout->lists_offset,
			    dpdk_address(probe->area, shared_of(probe)->sides[side].quiet_lists),
			    dpdk_lists(tables, side));
}

static uint64_t fast_function(const struct dpdk_probe *probe, unsigned side)
{
	return dpdk_fast_half(&probe->tables, side) + probe->tables.layout->function_offset;
}

static void disarm(void *context)
{
	const struct dpdk_probe *probe = context;
	struct dpdk_shared *shared = shared_of(probe);

	__atomic_store_n(&shared->state, DPDK_DISARMED, __ATOMIC_SEQ_CST);
	event_probe_disarm(probe);
	for (unsigned side = 0; side < side_count(probe); side++)
		for (unsigned queue = 0; queue < queue_count(probe); queue++)
			if (shared->sides[side].queues[queue].callback.function)
				unlink_callback(probe, side, queue);
	if (!probe->tables.layout->has_fast_table)
		return;

	/* By now the stub has given back, atomically, every side that is being called. */
	for (unsigned side = 0; side < side_count(probe); side++) {
		end_quiet(probe, side);
		memory_replace_word(probe->memory, fast_function(probe, side),
				    dpdk_burst_entry(probe->area, side),
				    (uintptr_t)shared->sides[side].driver);
	}
}

static int refuse_architecture(struct error *err)
{
	error_set(err, ENOTSUP, "the probe that counts polls exists only for x86-64");
	error_remedy(err, "the ports' own counters and the profile are still recorded");
	return -ENOTSUP;
}

int dpdk_probe_open(struct dpdk_probe **out, const struct memory *memory,
		    const struct dpdk_tables *tables, struct error *err)
{
	const struct area_spec spec = {
		.kind = "dpdk",
		.version = DPDK_SHARED_VERSION,
		.stub = dpdk_stub_image,
		.stub_bytes = dpdk_stub_bytes,
		.data_bytes = sizeof(struct dpdk_shared),
	};

	if (!spec.stub_bytes)
		return refuse_architecture(err);

	struct dpdk_probe *probe = alloc_zeroed(1, sizeof(*probe));

	probe->memory = memory;
	probe->tables = *tables;

	int result = area_open(&probe->area, memory, &spec, err);

	if (result == 0)
		result = area_guard(probe->area, disarm, probe, err);
	if (result < 0) {
		dpdk_probe_close(probe);
		return result;
	}
	/* No lock is needed: nobody disarms while we take part. */
	shared_of(probe)->session++;
	__atomic_store_n(&shared_of(probe)->state, DPDK_ARMED, __ATOMIC_SEQ_CST);
	*out = probe;
	return 0;
}

static void link_queues(struct dpdk_probe *probe, unsigned side, unsigned count)
{
	if (probe->linked_count[side] >= count || area_lock(probe->area) < 0)
		return;
	dpdk_describe_side(probe->area, &probe->tables, side, count);
	while (probe->linked_count[side] < count)
		link_callback(probe, side, probe->linked_count[side]++);
	area_unlock(probe->area);
}

static void tend_side(struct dpdk_probe *probe, unsigned side)
{
	if (!read_word(probe, dpdk_device_function(&probe->tables, side)))
		return;
	link_queues(probe, side, queue_count(probe));
	probe->saw_port = probe->saw_port || !dpdk_port_is_stopped(&probe->tables, probe->memory,
								   dpdk_side_port(side));

	/* A driver that writes its function again leaves the lists quiet, and the trap unsprung. */
	if (probe->tables.layout->has_fast_table &&
	    read_word(probe, fast_function(probe, side)) != dpdk_burst_entry(probe->area, side))
		end_quiet(probe, side);
}

int dpdk_probe_tend(struct dpdk_probe *probe)
{
	struct area_lease lease;

	/* Before the lease is renewed, so that no thread takes the lapse for a stall. */
	if (memory_read(probe->memory, probe->area->stub_address + AREA_LEASE_OFFSET, &lease,
			sizeof(lease)) == 0 &&
	    !lease.end_tsc)
		shared_of(probe)->session++;

	int lapsed = area_renew(probe->area);

	if (lapsed < 0)
		return lapsed;
	for (unsigned side = 0; side < side_count(probe); side++)
		link_queues(probe, side, EARLY_QUEUES);
	for (unsigned side = 0; side < side_count(probe); side++)
		tend_side(probe, side);
	return lapsed;
}

bool dpdk_probe_is_out_of_room(const struct dpdk_probe *probe)
{
	return probe->left_out_of_room ||
	       __atomic_load_n(&shared_of(probe)->state, __ATOMIC_RELAXED) == DPDK_OUT_OF_ROOM;
}

bool dpdk_probe_misses_ports(const struct dpdk_probe *probe)
{
	/* DPDK gives out the lowest free number. */
	return probe->tables.port_count > DPDK_PORTS &&
	       read_word(probe, dpdk_device_function(&probe->tables, DPDK_SIDES));
}

void dpdk_probe_leave(struct dpdk_probe *probe)
{
	probe->left_out_of_room = dpdk_probe_is_out_of_room(probe);
	area_leave(probe->area);
}

void dpdk_probe_close(struct dpdk_probe *probe)
{
	if (!probe)
		return;
	area_close(probe->area);
	free(probe);
}
