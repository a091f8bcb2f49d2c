/*
 * The data that the stub shares with whystall. Every pointer here is an address in the target, and
 * whystall trusts nothing that it reads back. Raise DPDK_SHARED_VERSION with any change.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "probe/trial.h"

#define DPDK_SHARED_VERSION 3

#define DPDK_PORTS 64
#define DPDK_SIDES (2 * DPDK_PORTS)
#define DPDK_EVENT_DEVICES 16 /* RTE_EVENT_MAX_DEVS. Their sides follow the ports'. */
#define DPDK_ALL_SIDES (DPDK_SIDES + 2 * DPDK_EVENT_DEVICES)
#define DPDK_BURST_ENTRY_BYTES 256
#define DPDK_EVENT_ENTRY_BYTES 32
#define DPDK_QUEUES 256	      /* of a port, that are counted */
#define DPDK_QUIET_LISTS 1024 /* the usual RTE_MAX_QUEUES_PER_PORT */
#define DPDK_COUNTERS 2048
#define DPDK_BUCKETS 32768
#define DPDK_SPARE_BUCKETS 2048 /* in case a driver returns more than it was asked for */
#define DPDK_LARGEST_BATCH 1024 /* larger ones share its bucket */
#define DPDK_LEAST_DRIVER_CAP 32
#define DPDK_CACHE_BITS 9
#define DPDK_STALL_LOG 1024

/* 65 us at 2 GHz: more than an interrupt or a sample takes. */
#define DPDK_SHORTEST_STALL_CYCLES (1 << 17)
#define DPDK_STALL_TIMES_USUAL 4

#define DPDK_OWN_LINE __attribute__((aligned(64)))

enum dpdk_state {
	DPDK_DISARMED,
	DPDK_ARMED,
	DPDK_OUT_OF_ROOM
};
enum dpdk_direction {
	DPDK_RX,
	DPDK_TX
};

typedef uint16_t (*dpdk_burst)(void *driver_queue, void *packets, uint16_t count);

/* DPDK's struct rte_eth_rxtx_callback, which is the same in every release. */
struct dpdk_callback {
	struct dpdk_callback *next;
	void *function;
	void *context;
};

struct dpdk_queue {
	struct dpdk_callback callback;
	void *driver_queue; /* set once the queue's calls are known to pass through the stub */
};

/* One direction of one port. */
struct dpdk_side {
	/* Where things are, from whystall. Only lists is set before DPDK 21.11. */
	struct dpdk_callback **lists; /* in rte_eth_devices, a list of callbacks for each queue */
	const dpdk_burst *device_function;
	dpdk_burst *fast_function; /* these three are in rte_eth_fp_ops */
	void ***fast_queues;
	struct dpdk_callback ***fast_lists;
	dpdk_burst entry; /* the stub's stand-in for the driver's function */
	uint32_t list_count;
	uint32_t tid_offset; /* from the thread pointer */

	dpdk_burst driver;
	struct dpdk_counter *cache[1 << DPDK_CACHE_BITS]; /* hashed by queue */
	struct dpdk_queue queues[DPDK_QUEUES];
	struct dpdk_callback *quiet_lists[DPDK_QUIET_LISTS];
} DPDK_OWN_LINE;

/* The polls that returned one number of packets. */
struct dpdk_bucket {
	uint64_t polls;
	uint64_t timed_polls;
	uint64_t timed_cycles;
	uint32_t usual_cycles; /* a running mean of the time until the next poll */
	uint32_t learned;
};

/* A thread's progress from poll to poll, across all its queues. See stub/timing.c. */
struct dpdk_clock {
	int64_t countdown_cycles;
	uint32_t pass; /* the thread's id until the countdown runs out, so that one test does for
			  both */
	struct dpdk_bucket *last_poll;
	int64_t allowed_cycles;
	uint64_t read_tsc;
	uint32_t session;
	uint32_t in_window;
	uint32_t polls_to_check;
	struct trial trial; /* see stub/trial.c */
} DPDK_OWN_LINE;

/* One thread's calls on one queue. Only that thread writes to it, and its counts only grow. */
struct dpdk_counter {
	struct dpdk_queue *queue;
	struct dpdk_callback **list;
	struct dpdk_clock *clock; /* in the thread's first counter */
	struct dpdk_bucket *buckets;
	uint32_t tid;		/* in the target's PID namespace; 0 until the rest is filled in */
	uint16_t usual_burst;	/* the lesser of the next two */
	uint16_t largest_batch; /* the last bucket */
	uint16_t burst_limit;
	uint16_t side_number;
	uint16_t queue_number;
	uint64_t born_tsc;
	uint32_t tx_pass; /* the thread's id, except from a refusal until its next Tx call */

	struct dpdk_totals {
		uint64_t tx_calls;
		uint64_t offered_packets;
		uint64_t refused_packets;
		uint64_t unanswered_packets; /* offered, with the driver's answer unseen */
		uint64_t excess_packets;     /* received, beyond the last bucket's number */
		uint64_t stalls;
		uint64_t stall_cycles;
		uint64_t retried_packets; /* these two are of the refused: see stub/refusals.c */
		uint64_t abandoned_packets;
	} totals;

	struct dpdk_refusal {
		void **place; /* in the caller's array */
		void *first, *last;
		uint16_t count;
		uint16_t is_mid_burst;
	} refusal;

	struct dpdk_clock own_clock;
};

struct dpdk_stall {
	uint64_t cycles;
	uint64_t counter_number;
	uint64_t from_tsc, to_tsc; /* the readings of the clock that it lies between */
	uint64_t serial;	   /* its place in the log's order, from 1; written last */
};

struct dpdk_shared {
	struct dpdk_side sides[DPDK_ALL_SIDES];

	uint32_t state;	  /* enum dpdk_state */
	uint32_t session; /* raised when counting resumes, lest the pause be taken for a stall */

	uint32_t counters_taken;
	uint32_t buckets_taken;
	uint64_t stalls_logged;
	struct dpdk_stall stall_log[DPDK_STALL_LOG];

	struct dpdk_counter
		nobody; /* fills the caches, so that the entries need not test for NULL */
	struct dpdk_counter counters[DPDK_COUNTERS];
	struct dpdk_bucket buckets[DPDK_BUCKETS + DPDK_SPARE_BUCKETS];
};

/* At the stub's ELF entry point: distances from there to its code. */
struct dpdk_entries {
	int32_t callbacks[2]; /* by direction */
	int32_t bursts;	      /* one for each side, DPDK_BURST_ENTRY_BYTES apart */
	int32_t events;	      /* likewise for the event devices' sides */
};

static inline unsigned dpdk_side_number(unsigned port, enum dpdk_direction direction)
{
	return 2 * port + direction;
}

static inline unsigned dpdk_event_side_number(unsigned device)
{
	return dpdk_side_number(DPDK_PORTS + device, DPDK_RX);
}

static inline unsigned dpdk_side_port(unsigned side_number)
{
	return side_number / 2;
}

static inline enum dpdk_direction dpdk_side_direction(unsigned side_number)
{
	return side_number % 2;
}

static inline uint64_t dpdk_stall_threshold(uint32_t usual_cycles)
{
	return DPDK_SHORTEST_STALL_CYCLES + DPDK_STALL_TIMES_USUAL * (uint64_t)usual_cycles;
}

/* Vector drivers stop at a power of two, whatever was asked for. */
static inline bool dpdk_batch_is_full(uint32_t count, uint32_t burst)
{
	return count >= burst || (count >= DPDK_LEAST_DRIVER_CAP && !(count & (count - 1)));
}
