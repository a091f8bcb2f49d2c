/* What the stub's files offer each other. They run in the target, with no libc or system call. */
#pragma once

#include <stddef.h>

#include "probe/area_layout.h"
#include "probe/dpdk/shared.h"

#define likely(condition) __builtin_expect(!!(condition), 1)
#define unlikely(condition) __builtin_expect(!!(condition), 0)

/* For what another thread or process may be changing. */
#define load(place) __atomic_load_n(&(place), __ATOMIC_RELAXED)
#define store(place, value) __atomic_store_n(&(place), value, __ATOMIC_RELEASE)
#define exchange_if(place, expected, value) __sync_bool_compare_and_swap(&(place), expected, value)

#pragma GCC visibility push(hidden)

static inline struct dpdk_shared *shared(void)
{
	return stub_data();
}

static inline bool is_on(void)
{
	return stub_is_leased() && load(shared()->state) == DPDK_ARMED;
}

/* Partial counts would mislead, and searching in vain on every call would be dear. */
static inline void run_out_of_room(void)
{
	store(shared()->state, DPDK_OUT_OF_ROOM);
}

static inline uint32_t current_tid(const struct dpdk_side *side)
{
	uint32_t tid;

	__asm__("movl %%fs:(%1), %0" : "=r"(tid) : "r"((uint64_t)side->tid_offset));
	return tid;
}

static inline uint64_t counter_key(const struct dpdk_side *side)
{
	return (uint64_t)side << 32 | current_tid(side);
}

/* The handle is whatever names the queue to the caller: the driver's pointer or our own. */
static inline size_t cache_index(uint64_t key, const void *handle)
{
	return (key + (uint64_t)handle) * UINT64_C(0x9e3779b97f4a7c15) >> (64 - DPDK_CACHE_BITS);
}

/* Whether the program has callbacks of its own on a queue's list. */
static inline bool has_company(struct dpdk_callback **list, struct dpdk_queue *queue)
{
	struct dpdk_callback *first = load(*list);

	return likely(first == &queue->callback) ? load(queue->callback.next) != NULL
						 : first != NULL;
}

static inline bool is_quiet(struct dpdk_side *side)
{
	return load(*side->fast_lists) == side->quiet_lists;
}

/* counters.c */

/* Finds this thread's counter in the cache, if it has one with room for this burst. */
struct dpdk_counter *whystall_cached_counter(struct dpdk_side *side, const void *handle,
					     uint16_t burst);

/* Finds or makes it, and caches it under the handle. NULL if there is no room. */
struct dpdk_counter *whystall_make_counter(struct dpdk_side *side, unsigned queue_number,
					   const void *handle, uint16_t burst);

/* handover.c */

/* Returns whether the stub's entry now stands in for the driver's function. */
bool whystall_take_over(struct dpdk_side *side);
void whystall_give_back(struct dpdk_side *side);
void whystall_end_quiet(struct dpdk_side *side);

/* timing.c */

#define CLOCK_STRIDE_CYCLES 40000

/* Called as a poll begins, once the thread's countdown has run out. */
void whystall_read_clock(struct dpdk_counter *counter);

#pragma GCC visibility pop
