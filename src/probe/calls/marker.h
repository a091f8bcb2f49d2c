/* What a stub notes of a slow call beyond its time: whether it was interrupted, and on which CPU.
 */
#pragma once

#include "probe/calls/board.h"

/*
 * Returning from an interrupt or a fault zeroes a null selector, which 64-bit code never uses.
 * Of the three, ptrace accepts only this one back, so another would break debuggers and us.
 */
#define CALL_MARKER 3

#ifdef __x86_64__

#define CALL_CPU_MASK 0xfff /* Linux keeps the node above it */

static inline uint32_t call_marker_read(void)
{
	uint32_t selector;

	__asm__ volatile("mov %%es, %0" : "=r"(selector));
	return selector;
}

static inline void call_marker_write(uint32_t selector)
{
	__asm__ volatile("mov %0, %%es" : : "r"(selector) : "memory");
}

/* Keep the time that this returns: a call further out must still learn that the marker was lost. */
static inline uint64_t call_marker_renew(void)
{
	uint64_t now_tsc = __builtin_ia32_rdtsc();

	call_marker_write(CALL_MARKER);
	/* Loading a selector is slow, and must not run on into the call. */
	__asm__ volatile("lfence" ::: "memory");
	return now_tsc;
}

/* The flags of a call that is ending. Its marker may have been renewed since, by an inner call. */
static inline unsigned call_marker_flags(uint64_t renewed_tsc, const struct call_timing *timing)
{
	uint32_t selector = call_marker_read();

	if (selector > CALL_MARKER)
		return 0;
	return CALL_HAS_MARKER |
	       (selector == 0 || renewed_tsc > timing->start ? CALL_INTERRUPTED : 0);
}

static inline void call_note_cpu(struct call_entry *slow)
{
	unsigned cpu;

	__builtin_ia32_rdtscp(&cpu);
	slow->cpu = cpu & CALL_CPU_MASK;
	slow->flags |= CALL_HAS_CPU;
}

#else

/* arm64 has no marker, and cannot name its CPU without a system call. */
#define call_marker_read() CALL_MARKER
#define call_marker_renew() 0
#define call_marker_flags(renewed_tsc, timing) 0
#define call_note_cpu(slow) ((void)0)

#endif
