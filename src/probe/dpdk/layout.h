/*
 * Where DPDK keeps what its inline fast path reads.
 *
 * Every release has rte_eth_devices, an array with a device for each port:
 *
 *   Rx function, Tx function, ...   a few more words, which vary by release
 *   link_intr_cbs                   the head of a TAILQ, set up before main() for every port
 *   post_rx_burst_cbs[queues]       a list of callbacks for each queue
 *   pre_tx_burst_cbs[queues]
 *   ...                             padded to 64 bytes
 *
 * From 21.11 the fast path reads rte_eth_fp_ops instead: for each port a 64-byte Rx half and a like
 * Tx half, which a port start fills from the device and a stop points at dummies.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "probe/dpdk/shared.h"
#include "probe/memory.h"

#define DPDK_WORD_BYTES 8
#define DPDK_FAST_HALF_BYTES 64
#define DPDK_LONGEST_LIST 64 /* of callbacks; a longer one is taken for a loop */

struct dpdk_layout {
	const char *name;

	/* With no rte_eth_fp_ops: */
	uint32_t device_lists_offset;
	uint32_t device_spare_bytes; /* the device's size less its lists */

	/* With it, offsets within a half: */
	bool has_fast_table;
	uint32_t function_offset;
	uint32_t queues_offset;
	uint32_t lists_offset;
};

extern const struct dpdk_layout dpdk_layouts[];
extern const size_t dpdk_layout_count;

/* One process's tables. */
struct dpdk_tables {
	const struct dpdk_layout *layout;
	uint64_t devices;
	uint64_t fast_table;
	uint32_t device_bytes;
	uint32_t device_lists_offset;
	uint32_t port_count; /* RTE_MAX_ETHPORTS */
	uint32_t list_count; /* RTE_MAX_QUEUES_PER_PORT */
	uint32_t tid_offset; /* where its libc keeps a thread's id, from the thread pointer */
};

/* Addresses, by side number. */
uint64_t dpdk_device_function(const struct dpdk_tables *tables, unsigned side);
uint64_t dpdk_lists(const struct dpdk_tables *tables, unsigned side);
uint64_t dpdk_fast_half(const struct dpdk_tables *tables, unsigned side);

/* False if that cannot be told, as before DPDK 21.11 or while the tables have no layout. */
bool dpdk_port_is_stopped(const struct dpdk_tables *tables, const struct memory *memory,
			  unsigned port);
