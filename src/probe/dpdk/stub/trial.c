/*
 * The trials of `whystall squeeze`. While one runs, each of the thread's polls comes here in place
 * of timing.c, so it is counted but never timed, and no whystall takes a hold for a stall or a
 * delay for work.
 *
 * A hold lets packets queue, and then times the rounds of the thread's loop, from one poll of its
 * busiest queue to the next, for as long as that queue gives full bursts. Those are the rounds of a
 * saturated thread. The first is left out: it is cold, and has the other queues' backlog in it.
 */
#include "probe/dpdk/stub/stub.h"

static void spin(struct trial *trial, uint64_t from_tsc, uint64_t end_tsc)
{
	uint64_t now_tsc = from_tsc;

	while (now_tsc < end_tsc)
		now_tsc = __builtin_ia32_rdtsc();
	trial->spun_ticks += now_tsc - from_tsc;
}

/* After a full burst there may be a backlog already, which the hold would add to. */
static void hold(struct trial *trial, uint64_t began_tsc, bool full)
{
	if (full)
		return;
	spin(trial, began_tsc, trial_spin_end(trial, began_tsc, trial->most_spin_ticks));
	trial->phase = TRIAL_HELD;
}

static void begin_round(struct trial *trial, uint64_t began_tsc, bool full)
{
	if (trial->phase == TRIAL_DRAINING) {
		trial->plain.packets += trial->round_packets;
		trial->plain.ticks += began_tsc - trial->mark;
	}
	trial->mark = began_tsc;
	trial->round_packets = 0;
	if (!full || trial->plain.packets >= trial->slice_packets)
		trial_end(trial);
	else
		trial->phase = trial->phase == TRIAL_HELD ? TRIAL_WARMING : TRIAL_DRAINING;
}

static void delay(struct trial *trial, uint16_t count)
{
	uint64_t now_tsc = __builtin_ia32_rdtsc();
	uint64_t end_tsc = trial_delay_poll(trial, now_tsc, count);

	if (end_tsc)
		spin(trial, now_tsc, end_tsc);
}

void whystall_trial_poll(struct dpdk_counter *counter, uint64_t began_tsc, uint16_t count,
			 uint16_t burst)
{
	struct trial *trial = &counter->clock->trial;
	bool leads = counter - shared()->counters == trial->lead_queue;
	bool full = dpdk_batch_is_full(count, burst);

	counter->clock->last_poll = NULL;
	if (began_tsc >= load(trial->deadline)) {
		trial_end(trial);
	} else if (trial->phase >= TRIAL_DELAY_AWAITS_ROOM) {
		if (!trial_awaits_room(trial, leads && !full) && count)
			delay(trial, count);
	} else if (trial->phase == TRIAL_HOLD_ORDERED) {
		if (leads)
			hold(trial, began_tsc, full);
	} else {
		if (leads)
			begin_round(trial, began_tsc, full);
		trial->round_packets += count;
	}
}
