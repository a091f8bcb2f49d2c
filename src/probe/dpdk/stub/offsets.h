/* What entries.S knows of shared.h. The compiler checks each figure. */
#pragma once

#define PORTS 64
#define ENTRY_BYTES 256
#define EVENT_DEVICES 16
#define EVENT_ENTRY_BYTES 32
#define FIRST_SIDE 0x11000
#define SIDE_BYTES 20544
#define CACHE_BITS 9
#define CACHE_MULTIPLIER 0x9e3779b1
#define BUCKET_BYTES 32

#define SIDE_FAST_LISTS 32
#define SIDE_TID_OFFSET 52
#define SIDE_DRIVER 56
#define SIDE_CACHE 64
#define SIDE_QUIET_LISTS 12352

#define QUEUE_NEXT 0
#define QUEUE_DRIVER_QUEUE 24

#define COUNTER_QUEUE 0
#define COUNTER_LIST 8
#define COUNTER_CLOCK 16
#define COUNTER_BUCKETS 24
#define COUNTER_USUAL_BURST 36
#define COUNTER_TX_PASS 56
#define COUNTER_TX_CALLS 64
#define COUNTER_OFFERED 72

#define BUCKET_POLLS 0
#define BUCKET_USUAL_CYCLES 24

#define CLOCK_COUNTDOWN 0
#define CLOCK_PASS 8
#define CLOCK_LAST_POLL 16

#ifndef __ASSEMBLER__

#include <stddef.h>

#include "probe/area_layout.h"
#include "probe/dpdk/shared.h"

#define CHECK(name, value) _Static_assert((name) == (value), #name " is out of date")

CHECK(PORTS, DPDK_PORTS);
CHECK(ENTRY_BYTES, DPDK_BURST_ENTRY_BYTES);
CHECK(EVENT_DEVICES, DPDK_EVENT_DEVICES);
CHECK(EVENT_ENTRY_BYTES, DPDK_EVENT_ENTRY_BYTES);
CHECK(FIRST_SIDE, AREA_DATA_OFFSET + offsetof(struct dpdk_shared, sides));
CHECK(SIDE_BYTES, sizeof(struct dpdk_side));
CHECK(CACHE_BITS, DPDK_CACHE_BITS);
CHECK(BUCKET_BYTES, sizeof(struct dpdk_bucket));
CHECK((UINT16_MAX + 1) / BUCKET_BYTES, DPDK_SPARE_BUCKETS);

CHECK(SIDE_FAST_LISTS, offsetof(struct dpdk_side, fast_lists));
CHECK(SIDE_TID_OFFSET, offsetof(struct dpdk_side, tid_offset));
CHECK(SIDE_DRIVER, offsetof(struct dpdk_side, driver));
CHECK(SIDE_CACHE, offsetof(struct dpdk_side, cache));
CHECK(SIDE_QUIET_LISTS, offsetof(struct dpdk_side, quiet_lists));

CHECK(QUEUE_NEXT, offsetof(struct dpdk_queue, callback.next));
CHECK(QUEUE_DRIVER_QUEUE, offsetof(struct dpdk_queue, driver_queue));

CHECK(COUNTER_QUEUE, offsetof(struct dpdk_counter, queue));
CHECK(COUNTER_LIST, offsetof(struct dpdk_counter, list));
CHECK(COUNTER_CLOCK, offsetof(struct dpdk_counter, clock));
CHECK(COUNTER_BUCKETS, offsetof(struct dpdk_counter, buckets));
CHECK(COUNTER_TX_PASS, offsetof(struct dpdk_counter, tx_pass));
CHECK(COUNTER_USUAL_BURST, offsetof(struct dpdk_counter, usual_burst));
CHECK(COUNTER_TX_CALLS, offsetof(struct dpdk_counter, totals.tx_calls));
CHECK(COUNTER_OFFERED, offsetof(struct dpdk_counter, totals.offered_packets));

CHECK(BUCKET_POLLS, offsetof(struct dpdk_bucket, polls));
CHECK(BUCKET_USUAL_CYCLES, offsetof(struct dpdk_bucket, usual_cycles));

CHECK(CLOCK_COUNTDOWN, offsetof(struct dpdk_clock, countdown_cycles));
CHECK(CLOCK_PASS, offsetof(struct dpdk_clock, pass));
CHECK(CLOCK_LAST_POLL, offsetof(struct dpdk_clock, last_poll));

#endif
