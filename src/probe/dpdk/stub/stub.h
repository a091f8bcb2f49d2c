/* What the stub's files offer each other. They run in the target, with no libc or system call. */
#pragma once

#include "probe/dpdk/stub/offsets.h"
#include "probe/stub.h"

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
	return stub_tid(side->tid_offset);
}

/* The handle is whatever names the queue to the caller: the driver's pointer or our own. */
static inline uint32_t cache_index(const void *handle)
{
	return (uint32_t)(uintptr_t)handle * CACHE_MULTIPLIER >> (32 - DPDK_CACHE_BITS);
}

/* Whether the program has callbacks of its own on a queue's list. */
static inline bool has_company(struct dpdk_callback **list, struct dpdk_queue *queue)
{
	if (likely(*list == &queue->callback))
		return queue->callback.next != NULL;
	return *list != NULL;
}

static inline bool is_quiet(struct dpdk_side *side)
{
	return load(*side->fast_lists) == side->quiet_lists;
}

static inline uint16_t count_poll(struct dpdk_counter *counter, uint16_t count)
{
	size_t batch = count;

	if (unlikely(count > counter->largest_batch)) {
		batch = counter->largest_batch;
		counter->totals.excess_packets += count - batch;
	}

	struct dpdk_bucket *bucket = &counter->buckets[batch];
	struct dpdk_clock *clock = counter->clock;

	bucket->polls++;
	clock->countdown_cycles -= bucket->usual_cycles;
	if (unlikely(clock->countdown_cycles < 0)) {
		clock->last_poll = bucket;
		clock->pass = 0;
	}
	return count;
}

/* The caller took its pointer from this array, so the search ends before the array does. */
static inline unsigned find_queue(struct dpdk_side *side, const void *driver_queue)
{
	void **queues = load(*side->fast_queues);

	for (unsigned number = 0; number < DPDK_QUEUES && number < side->list_count; number++)
		if (queues[number] == driver_queue)
			return number;
	return DPDK_QUEUES;
}

/* counters.c */

/* Finds this thread's counter in the cache, if it has one with room for this burst. */
struct dpdk_counter *whystall_cached_counter(struct dpdk_side *side, const void *handle,
					     uint16_t burst);

/* Finds or makes it, and caches it under the handle. NULL if there is no room. */
struct dpdk_counter *whystall_make_counter(struct dpdk_side *side, unsigned queue_number,
					   const void *handle, uint16_t burst);

/* Fills the cache with a counter that matches no thread. */
void whystall_empty_cache(struct dpdk_side *side);

/* handover.c */

/* Returns whether the stub's entry now stands in for the driver's function. */
bool whystall_take_over(struct dpdk_side *side);
void whystall_give_back(struct dpdk_side *side);
void whystall_end_quiet(struct dpdk_side *side);

/* refusals.c */

#define NO_TX_PASS UINT32_MAX

void whystall_note_refusal(struct dpdk_counter *counter, void **packets, uint16_t offered,
			   uint16_t accepted);

/* Called before the driver, on each Tx call that the entry leaves to calls.c. */
void whystall_judge_refusal(struct dpdk_counter *counter, void **packets, uint16_t count);

/* timing.c */

#define CLOCK_STRIDE_CYCLES 65536

/* Called as a poll begins, once the thread's countdown has run out. */
void whystall_read_clock(struct dpdk_counter *counter);

/* trial.c */

static inline bool is_on_trial(const struct dpdk_clock *clock)
{
	return __atomic_load_n(&clock->trial.phase, __ATOMIC_ACQUIRE) != TRIAL_OVER;
}

/* Called once such a thread's poll has been counted. May spin. */
void whystall_trial_poll(struct dpdk_counter *counter, uint64_t began_tsc, uint16_t count,
			 uint16_t burst);

#pragma GCC visibility pop
