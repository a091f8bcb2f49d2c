/*
 * The data that the stub shares with whystall, which trusts nothing that it reads back.
 * Raise CALLS_SHARED_VERSION with any change, to the board too.
 */
#pragma once

#include <linux/perf_event.h>

#include "probe/calls/marker.h"
#include "probe/patch/hook.h"

#define CALLS_AREA_KIND "calls"
#define CALLS_SHARED_VERSION 1

/* A function's site has its number. Callees' sites follow, and are numbered from 1 likewise. */
#define CALL_CALLEES (HOOK_SITES_MAX - CALL_FUNCTIONS)
#define CALL_CALLEES_NOTED 4

#define CALL_THREADS 4096
#define CALL_THREADS_SEARCHED 16

#define CALL_BANKS 256 /* threads that can have counters at once */
#define CALL_BANK_BYTES ((uint64_t)CALL_COUNTERS * CALL_PAGE_BYTES)

#define CALL_NO_QUICK_PATH 0xffff
#define CALL_NO_SESSION UINT64_MAX

/* From whystall, and constant while the session lasts. */
struct call_settings {
	uint64_t since_tsc; /* calls that began before this are not counted */
	uint64_t tid_offset;
	uint32_t quick_selector; /* a call that finds this in ES needs only timing */
	uint32_t counter_count;
	bool uses_marker;
	bool reads_cpu;
	bool keeps_arguments;
};

/* A place where a timed function calls another. */
struct call_site {
	uint16_t function;
	uint8_t is_common;
	uint32_t streak; /* grows while the function keeps coming here */
	uint64_t last_key;
	uint64_t last_index;
};

/* Where the time went in the latest of a tally's calls to run a hooked callee. */
struct call_note {
	uint64_t call_start;
	struct noted_callee {
		uint64_t callee;
		uint64_t ticks;
	} callees[CALL_CALLEES_NOTED];
};

enum call_counting {
	CALL_COUNTING_NOT_YET,
	CALL_COUNTING_ALLOWED, /* by whystall, which has set the bank */
	CALL_COUNTING_OPENING,
	CALL_COUNTING_ON,
	CALL_COUNTING_FAILED,
};

struct call_thread {
	uint32_t tid;	   /* 0 while it is free */
	uint32_t counting; /* enum call_counting */
	uint16_t bank;
	uint16_t failed_counter;
	int32_t error;
	uint64_t marked_tsc; /* when it last found its marker gone */
};

/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): the order is that of their uses */
struct calls_shared {
	struct hook_shared hook;

	/* These outlast a session, as what they stand for does. */
	uint64_t owner_pid;
	uint64_t banks_address; /* room for a page of each counter of each bank */
	uint64_t has_anchor;
	uint64_t scratch;

	struct call_settings settings __attribute__((aligned(64)));
	struct perf_event_attr counters[CALL_COUNTERS];
	struct call_thread threads[CALL_THREADS + CALL_THREADS_SEARCHED];
	struct call_site sites[CALL_CALLEES];
	struct call_note notes[CALL_TALLIES];
	struct call_board board;
};
