/*
 * The segment that a program marked with whystall.h attaches when it finds a site wanted.
 *
 *   0                       struct whystall_probe, and the stub a page further   read, execute
 *   REGIONS_OWN_OFFSET      struct regions_own                                   private
 *   REGIONS_SHARED_OFFSET   struct regions_shared                                read, write
 *
 * Programs know only the first struct. All the rest comes with each whystall, and is free to
 * change.
 */
#pragma once

#include <whystall.h>

#include "probe/calls/board.h"

#define REGIONS_LARGEST_PAGE ((size_t)65536)
#define REGIONS_STUB_OFFSET 4096
#define REGIONS_OWN_OFFSET WHYSTALL_CODE_BYTES
#define REGIONS_SHARED_OFFSET (REGIONS_OWN_OFFSET + REGIONS_LARGEST_PAGE)
#define REGIONS_BYTES (REGIONS_SHARED_OFFSET + sizeof(struct regions_shared))

#define REGIONS_MARKS 4096

/* Zero in a forked child, and in any process but the one that the segment was made for. */
struct regions_own {
	bool is_target;
};

/* When a thread last found its marker gone. Threads whose ids collide take it from each other. */
struct regions_mark {
	uint64_t tid;
	uint64_t ticks;
};

struct regions_shared {
	union {
		struct {
			uint64_t pid;	  /* the target's own idea of it */
			uint64_t session; /* one for each whystall that uses the segment */
			uint64_t lease_end_ticks;
			uint64_t attached_at; /* from the target: where it last attached the
						 segment, or 0 */
			bool uses_marker;
			bool reads_cpu;
		};
		char first_page[REGIONS_LARGEST_PAGE];
	};

	/* Discarded between sessions, so they start a page. */
	struct regions_mark marks[REGIONS_MARKS];
	struct call_board board;
};

/* What makes a site count as this function of the board. */
static inline uint64_t regions_wanted(uint64_t session, unsigned function)
{
	return session * CALL_FUNCTIONS + function;
}

static inline uint64_t regions_read_ticks(void)
{
#ifdef __x86_64__
	return __builtin_ia32_rdtsc();
#else
	uint64_t ticks;

	__asm__ volatile("isb\n mrs %0, cntvct_el0" : "=r"(ticks) : : "memory");
	return ticks;
#endif
}
