/*
 * Where one process's threads post their calls: a tally for each thread and function, and a ring
 * for the slow calls. Needs no libc and holds no pointers, so it may lie in shared memory or in the
 * collector's own. A zeroed board is empty. collect/calls/ledger.h turns it into records.
 *
 *	tally = call_board_tally(board, key);
 *	call_prepare(tally, &call);
 *	call_start(tally, &call, now);
 *	...
 *	if (call_end(tally, &call, now) && (slow = call_board_reserve(board, tally, &call, now))) {
 *		fill in what else is known;
 *		call_board_publish(board, slow);
 *	}
 *
 * No writer ever waits, and one that is stopped halfway holds up nobody.
 */
#pragma once

#include <stddef.h>

#include "probe/calls/tally.h"

#define CALL_FUNCTIONS 8192 /* numbered from 1 */
#define CALL_TALLIES 8192
#define CALL_SLOTS 32768
#define CALL_SLOT_STRIDE 12517 /* the golden section of that */
#define CALL_SLOTS_SEARCHED 64
#define CALL_NUMBER_BITS 16
#define CALL_RING 32768
#define CALL_RING_CROWDED (CALL_RING * 3 / 4)
#define CALL_ARGUMENTS 6
#define CALL_PAGE_BYTES 4096

enum call_entry_state {
	CALL_ENTRY_FREE,
	CALL_ENTRY_RESERVED,
	CALL_ENTRY_PUBLISHED
};

/* The same bits as enum slow_call_flag. */
enum call_entry_flag {
	CALL_HAS_MARKER = 1 << 0,
	CALL_INTERRUPTED = 1 << 1,
	CALL_HAS_ARGUMENTS = 1 << 2,
	CALL_HAS_COUNTERS = 1 << 3,
	CALL_HAS_CPU = 1 << 4,
};

struct call_entry {
	uint64_t key;
	struct call_timing timing;
	uint64_t end;

	/* Zero unless the writer fills them in. */
	uint64_t return_address;
	uint16_t flags;
	uint16_t cpu;
	uint32_t callee; /* from ledger_add_callee() */
	uint64_t callee_ticks;

	/* Only as the flags say. */
	uint64_t arguments[CALL_ARGUMENTS];
	uint64_t counters[CALL_COUNTERS];
};

/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): writers keep to their own lines */
struct call_board {
	struct call_rule rules[CALL_FUNCTIONS]; /* from the ledger */
	uint64_t entries_read;			/* likewise: entries_taken as it last saw it */

	uint64_t entries_taken __attribute__((aligned(64)));
	uint64_t untallied_calls; /* for want of a free tally */
	uint64_t tallies_taken[CALL_TALLIES / 64];
	uint8_t entry_states[CALL_RING];
	/* Each holds a key and its tally's number. A search goes on past empty ones. */
	uint64_t slots[CALL_SLOTS + CALL_SLOTS_SEARCHED];
	struct call_entry entries[CALL_RING];
	struct call_tally tallies[CALL_TALLIES]; /* last: only the first few are ever touched */
};

/* The tid is the thread's own idea of it. */
static inline uint64_t call_key(uint32_t tid, unsigned function)
{
	return (uint64_t)tid << CALL_NUMBER_BITS | function;
}

static inline uint32_t call_key_tid(uint64_t key)
{
	return (uint32_t)(key >> CALL_NUMBER_BITS);
}

static inline unsigned call_key_function(uint64_t key)
{
	return key % CALL_FUNCTIONS;
}

/* Functions are spread evenly and each one's threads lie in a row, so first choices seldom meet. */
static inline uint64_t *call_board_slots(struct call_board *board, uint64_t key)
{
	return &board->slots[(call_key_tid(key) + call_key_function(key) * CALL_SLOT_STRIDE) %
			     CALL_SLOTS];
}

__attribute__((nonnull)) static inline struct call_tally *call_board_find(struct call_board *board,
									  uint64_t key)
{
	const uint64_t *slots = call_board_slots(board, key);

	for (int i = 0; i < CALL_SLOTS_SEARCHED; i++) {
		uint64_t number =
			__atomic_load_n(&slots[i], __ATOMIC_RELAXED) ^ key << CALL_NUMBER_BITS;

		if (number < CALL_TALLIES)
			return &board->tallies[number];
	}
	return NULL;
}

/* The lowest that is free, because those are in memory already. Returns CALL_TALLIES if none is. */
static inline unsigned call_board_take_number(struct call_board *board)
{
	for (unsigned word = 0; word < CALL_TALLIES / 64; word++) {
		uint64_t *place = &board->tallies_taken[word];
		uint64_t taken;

		while ((taken = __atomic_load_n(place, __ATOMIC_RELAXED)) != UINT64_MAX) {
			if (__sync_bool_compare_and_swap(place, taken, taken | (taken + 1)))
				return 64 * word + __builtin_ctzll(~taken);
		}
	}
	return CALL_TALLIES;
}

static inline void call_board_free_number(struct call_board *board, unsigned number)
{
	__sync_fetch_and_and(&board->tallies_taken[number / 64], ~(UINT64_C(1) << number % 64));
}

/* Takes now the page faults that would otherwise come later, inside some timed call. */
static inline void call_touch(void *memory, size_t bytes)
{
	for (size_t at = 0; at < bytes; at += CALL_PAGE_BYTES)
		__sync_fetch_and_or((char *)memory + at, 0);
	__sync_fetch_and_or((char *)memory + bytes - 1, 0);
}

/* Makes the tally for a key that has none. Returns NULL, and counts that, if there is no room. */
__attribute__((nonnull)) static inline struct call_tally *call_board_claim(struct call_board *board,
									   uint64_t key)
{
	const struct call_rule *rule = &board->rules[call_key_function(key)];
	uint64_t *slots = call_board_slots(board, key);
	unsigned number = call_board_take_number(board);

	if (number < CALL_TALLIES) {
		struct call_tally *tally = &board->tallies[number];

		call_touch(tally, sizeof(*tally));
		tally->usual = rule->usual_ticks << CALL_USUAL_FRACTION_BITS;
		tally->margin_ticks = rule->margin_ticks;
		for (int i = 0; i < CALL_SLOTS_SEARCHED; i++) {
			if (!__sync_bool_compare_and_swap(&slots[i], 0,
							  key << CALL_NUMBER_BITS | number))
				continue;
			__atomic_store_n(&tally->key, key, __ATOMIC_RELEASE);
			return tally;
		}
		call_board_free_number(board, number);
	}
	__sync_fetch_and_add(&board->untallied_calls, 1);
	return NULL;
}

__attribute__((nonnull)) static inline struct call_tally *call_board_tally(struct call_board *board,
									   uint64_t key)
{
	return call_board_find(board, key) ?: call_board_claim(board, key);
}

/* Returns NULL, and counts that, if there is no room. The last of the room is for the worst. */
static inline struct call_entry *call_board_reserve(struct call_board *board,
						    struct call_tally *tally,
						    const struct call_timing *call, uint64_t end)
{
	uint64_t waiting = board->entries_taken - board->entries_read;

	if (waiting < CALL_RING_CROWDED || 2 * (end - call->start) >= tally->max_ticks) {
		size_t number = __sync_fetch_and_add(&board->entries_taken, 1) % CALL_RING;
		struct call_entry *entry = &board->entries[number];

		if (__sync_bool_compare_and_swap(&board->entry_states[number], CALL_ENTRY_FREE,
						 CALL_ENTRY_RESERVED)) {
			entry->key = tally->key;
			entry->timing = *call;
			entry->end = end;
			entry->return_address = entry->callee_ticks = 0;
			entry->callee = entry->flags = entry->cpu = 0;
			return entry;
		}
	}
	call_add(tally->counts.dropped, 1);
	return NULL;
}

static inline void call_board_publish(struct call_board *board, const struct call_entry *entry)
{
	__atomic_store_n(&board->entry_states[entry - board->entries], CALL_ENTRY_PUBLISHED,
			 __ATOMIC_RELEASE);
}
