/* A quick function whose rare slow calls all follow a quiet millisecond. */
#include <stdalign.h>
#include <stdint.h>

#include "base/clock.h"
#include "scenario.h"

#define LEVELS 48
#define LEVEL_BYTES 4160 /* a page and a line apart, so that no prefetcher follows */
#define ORDERS_A_BURST 1000
#define QUIET_NS (3 * NS_PER_MS / 2)

static struct level {
	alignas(64) const struct level *next;
	uint64_t price;
	char unused[LEVEL_BYTES - 64];
} book[LEVELS];

static volatile uint64_t best_price;

DEMO_FUNCTION void demo_match_order(void)
{
	for (const struct level *level = book; level; level = level->next)
		best_price = level->price;
}

/* What other work on a shared cache does to a line that goes unused, made certain. */
static void evict(const void *line)
{
#if defined(__x86_64__)
	__asm__ volatile("clflush (%0)" : : "r"(line) : "memory");
#else
	__asm__ volatile("dc civac, %0" : : "r"(line) : "memory");
#endif
}

static void be_quiet(void)
{
	for (size_t i = 0; i < LEVELS; i++)
		evict(&book[i]);
	for (uint64_t end_ns = clock_now_ns() + QUIET_NS; clock_now_ns() < end_ns;)
		continue;
}

int demo_cold_call(void)
{
	/* 29 shares no factor with 48, so this visits every level, out of order. */
	for (size_t step = 0; step + 1 < LEVELS; step++)
		book[step * 29 % LEVELS].next = &book[(step + 1) * 29 % LEVELS];

	for (;;) {
		for (int i = 0; i < ORDERS_A_BURST; i++)
			demo_match_order();
		be_quiet();
	}
}
