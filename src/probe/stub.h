/* What the code of every stub uses. It runs in the target, with no libc. */
#pragma once

#include "probe/area_layout.h"

#define likely(condition) __builtin_expect(!!(condition), 1)
#define unlikely(condition) __builtin_expect(!!(condition), 0)

/* For what another thread or process may be changing. */
#define load(place) __atomic_load_n(&(place), __ATOMIC_RELAXED)
#define store(place, value) __atomic_store_n(&(place), value, __ATOMIC_RELEASE)
#define exchange_if(place, expected, value) __sync_bool_compare_and_swap(&(place), expected, value)

/* In the target's PID namespace. probe/thread_id.h has the offset. */
static inline uint32_t stub_tid(uint64_t tid_offset)
{
	uint32_t tid;

	__asm__ volatile("movl %%fs:(%1), %0" : "=r"(tid) : "r"(tid_offset));
	return tid;
}
