/*
 * Every call site in a timed function starts out hooked, so a rare callee is caught the first time
 * that it runs. One that the function keeps coming to is bypassed, and costs nothing from then on.
 */
#include "probe/calls/stub/stub.h"

/* A site is common if it runs again within this many calls, time after time. */
#define NEAR_CALLS 8

/* In the streak, a new call weighs as much as this many more turns of a loop within one call. */
#define CALL_WEIGHT 64

/* The longer a site has been rare, the longer the burst that it is forgiven. */
#define SHORTEST_STREAK_CALLS 16
#define LONGEST_STREAK_CALLS 4096
#define CALLS_PER_FORGIVEN_CALL 64

static bool proves_common(struct call_site *site, const struct call_tally *tally)
{
	uint64_t index = tally->begun;
	bool same_thread = site->last_key == tally->key;
	uint64_t distance = same_thread ? index - site->last_index : index;
	uint64_t limit = SHORTEST_STREAK_CALLS + index / CALLS_PER_FORGIVEN_CALL;

	if (distance <= NEAR_CALLS)
		site->streak += distance ? CALL_WEIGHT : 1;
	else if (same_thread)
		site->streak = 0;
	site->last_key = tally->key;
	site->last_index = index;
	return site->streak / CALL_WEIGHT >=
	       (limit < LONGEST_STREAK_CALLS ? limit : LONGEST_STREAK_CALLS);
}

void whystall_enter_callee(struct frame *frame, unsigned callee)
{
	struct call_site *site = &shared()->sites[callee];
	struct call_tally *tally = call_board_find(&shared()->board, own_key(site->function));

	if (!tally)
		return;
	if (proves_common(site, tally)) {
		site->is_common = true;
		store(shared()->hook.bypass[CALL_FUNCTIONS + callee], 1);
		return;
	}
	frame->tally = tally;
	frame->timing.start = tally->last_start;
	frame->callee_start = read_tsc();
}

static struct call_note *note_of(const struct call_tally *tally)
{
	return &shared()->notes[tally - shared()->board.tallies];
}

void whystall_leave_callee(const struct frame *frame, unsigned callee)
{
	struct call_note *note = note_of(frame->tally);
	struct noted_callee *least = &note->callees[0];
	uint64_t ticks = frame->end - frame->callee_start;

	if (note->call_start != frame->timing.start)
		*note = (struct call_note){ .call_start = frame->timing.start };
	for (int i = 0; i < CALL_CALLEES_NOTED; i++) {
		if (note->callees[i].callee == callee) {
			note->callees[i].ticks += ticks;
			return;
		}
		if (note->callees[i].ticks < least->ticks)
			least = &note->callees[i];
	}
	if (ticks > least->ticks)
		*least = (struct noted_callee){ callee, ticks };
}

void whystall_blame_callee(const struct call_tally *tally, struct call_entry *slow)
{
	const struct call_note *note = note_of(tally);

	if (note->call_start < slow->timing.start)
		return;
	for (int i = 0; i < CALL_CALLEES_NOTED; i++) {
		if (note->callees[i].ticks > slow->callee_ticks) {
			slow->callee = note->callees[i].callee;
			slow->callee_ticks = note->callees[i].ticks;
		}
	}
}
