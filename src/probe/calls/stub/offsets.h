/* What quick.S knows of the C structures. The compiler checks each figure. */
#pragma once

#define LEASE_END 0x10000
#define SINCE_TSC 0x15240
#define TID_OFFSET 0x15248
#define QUICK_SELECTOR 0x15250
#define SLOTS 0x115b50
#define TALLIES 0x655d80
#define NUMBER_BITS 16
#define SLOT_STRIDE 12517
#define SLOT_COUNT 32768

#define FRAME_QUICK_TALLY 0
#define FRAME_INDEX 8
#define FRAME_PREVIOUS_END 16
#define FRAME_START 24
#define FRAME_END 32

#define TALLY_BYTES 5760
#define TALLY_KEY 0
#define TALLY_BEGUN 8
#define TALLY_LAST_START 16
#define TALLY_LAST_END 24
#define TALLY_USUAL 32
#define TALLY_MARGIN_TICKS 40
#define TALLY_MAX_TICKS 48
#define TALLY_GAP_CALLS 448
#define TALLY_GAP_TICKS 456
#define TALLY_DURATIONS 1104
#define TALLY_GAPS 40
#define FRACTION_BITS 8
#define RISE_BITS 4
#define STEP_BITS 5

#ifndef __ASSEMBLER__

#include "probe/calls/stub/stub.h"

#define IN_AREA(member) (AREA_DATA_OFFSET + offsetof(struct calls_shared, member))
#define CHECK(figure, value) _Static_assert((figure) == (value), #figure " is out of date")

CHECK(LEASE_END, AREA_LEASE_OFFSET + offsetof(struct area_lease, end_tsc));
CHECK(SINCE_TSC, IN_AREA(settings.since_tsc));
CHECK(TID_OFFSET, IN_AREA(settings.tid_offset));
CHECK(QUICK_SELECTOR, IN_AREA(settings.quick_selector));
CHECK(SLOTS, IN_AREA(board.slots));
CHECK(TALLIES, IN_AREA(board.tallies));
CHECK(NUMBER_BITS, CALL_NUMBER_BITS);
CHECK(SLOT_STRIDE, CALL_SLOT_STRIDE);
CHECK(SLOT_COUNT, CALL_SLOTS);

CHECK(FRAME_QUICK_TALLY, offsetof(struct frame, quick_tally));
CHECK(FRAME_INDEX, offsetof(struct frame, timing.index));
CHECK(FRAME_PREVIOUS_END, offsetof(struct frame, timing.previous_end));
CHECK(FRAME_START, offsetof(struct frame, timing.start));
CHECK(FRAME_END, offsetof(struct frame, end));

CHECK(TALLY_BYTES, sizeof(struct call_tally));
CHECK(TALLY_KEY, offsetof(struct call_tally, key));
CHECK(TALLY_BEGUN, offsetof(struct call_tally, begun));
CHECK(TALLY_LAST_START, offsetof(struct call_tally, last_start));
CHECK(TALLY_LAST_END, offsetof(struct call_tally, last_end));
CHECK(TALLY_USUAL, offsetof(struct call_tally, usual));
CHECK(TALLY_MARGIN_TICKS, offsetof(struct call_tally, margin_ticks));
CHECK(TALLY_MAX_TICKS, offsetof(struct call_tally, max_ticks));
CHECK(TALLY_GAP_CALLS, offsetof(struct call_tally, counts.gaps[0].calls));
CHECK(TALLY_GAP_TICKS, offsetof(struct call_tally, counts.gaps[0].ticks));
CHECK(TALLY_DURATIONS, offsetof(struct call_tally, counts.durations));
CHECK(TALLY_GAPS, CALL_TALLY_GAPS);
CHECK(FRACTION_BITS, CALL_USUAL_FRACTION_BITS);
CHECK(RISE_BITS, CALL_USUAL_RISE_BITS);
CHECK(STEP_BITS, HISTOGRAM_STEP_BITS);

/* These are in its choice of instructions. */
CHECK(16, sizeof(struct call_gap_group));
CHECK(2, CALL_TIMES_USUAL);
CHECK(FRACTION_BITS, CALL_USUAL_FALL_BITS);

#endif
