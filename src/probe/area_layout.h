/*
 * The shared area as a stub sees it. Needs no libc.
 *
 *   0                   the stub, a position-independent ELF image   read, execute
 *   AREA_LEASE_OFFSET   struct area_lease                            private; zero after a fork
 *   AREA_DATA_OFFSET    the stub's data                              read, write; shared
 *
 * Nothing loads or relocates the stub: link it so that its addresses equal its file offsets, with
 * no relocations and nothing writable.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define AREA_STUB_MAX_BYTES 0xf000
#define AREA_LEASE_OFFSET 0x10000
#define AREA_DATA_OFFSET 0x11000

/* Two to four seconds on today's processors. */
#define AREA_LEASE_CYCLES (UINT64_C(1) << 33)

struct area_lease {
	uint64_t end_tsc; /* 0 once it is over */

	/* For whystall alone. */
	uint64_t inode;	 /* of the area's file; 0 until the area is complete */
	uint64_t holder; /* a pid and, in the low half, its descriptor of that file */
};

/* The linker's name for the first byte of the image that refers to it. */
extern char __ehdr_start[] __attribute__((visibility("hidden")));

static inline char *stub_area(void)
{
	char *start = __ehdr_start;

	/* The compiler must not take the rest of the area for part of the ELF header. */
	__asm__("" : "+r"(start));
	return start;
}

static inline void *stub_data(void)
{
	return stub_area() + AREA_DATA_OFFSET;
}

static inline struct area_lease *stub_lease(void)
{
	return (struct area_lease *)(stub_area() + AREA_LEASE_OFFSET);
}

/* One load, for every call. While it is false a stub passes straight through and writes nothing. */
static inline bool stub_is_leased(void)
{
	return __atomic_load_n(&stub_lease()->end_tsc, __ATOMIC_RELAXED) != 0;
}

/* Ends the lease if its time is up. A stub calls this now and then, when it has read the TSC. */
static inline void stub_check_lease(uint64_t now_tsc)
{
	uint64_t *end_tsc = &stub_lease()->end_tsc;
	uint64_t seen = __atomic_load_n(end_tsc, __ATOMIC_RELAXED);

	if (now_tsc > seen)
		__atomic_compare_exchange_n(end_tsc, &seen, 0, false, __ATOMIC_RELAXED,
					    __ATOMIC_RELAXED);
}
