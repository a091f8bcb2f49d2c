/* SPDX-License-Identifier: Apache-2.0 OR BSD-2-Clause OR GPL-2.0-only */
/*
 * One trial of `whystall squeeze`, as whystall, the DPDK stub and the BPF program all see it.
 *
 * The target does nothing of its own accord. whystall orders one trial, which may spin for so long
 * in all and never past its deadline, and must order the next one itself. So whatever becomes of
 * whystall, at most one trial is left to run. Ticks are TSC cycles in DPDK and nanoseconds in BPF.
 */
#pragma once

#include <linux/types.h>

#define TRIAL_DELAY_SHIFT 8 /* the delay for a packet has this many bits of fraction */

enum trial_phase {
	TRIAL_OVER,

	TRIAL_HOLD_ORDERED,
	TRIAL_HELD,
	TRIAL_WARMING,
	TRIAL_DRAINING,

	TRIAL_DELAY_AWAITS_ROOM,
	TRIAL_DELAY_ORDERED,
	TRIAL_PLAIN,
	TRIAL_DELAYED,
};

struct trial_slice {
	__u64 packets;
	__u64 ticks; /* 0 unless it was measured */
};

struct trial {
	__u32 phase;	  /* whystall writes the rest only while this is TRIAL_OVER */
	__u32 lead_queue; /* of a thread: the number of the busiest queue's counter */
	__u64 deadline;
	__u64 most_spin_ticks;
	__u64 slice_packets;
	__u64 packet_delay;
	__s64 lead_in_packets; /* else the first slice would always begin with a burst */

	__u64 mark; /* when the present slice or round began */
	__u64 round_packets;

	__u64 spun_ticks;
	struct trial_slice plain; /* a hold's drain, or the slice with no delay */
	struct trial_slice delayed;
};

static inline void trial_end(struct trial *trial)
{
	__asm__ volatile("" ::: "memory");
	*(volatile __u32 *)&trial->phase = TRIAL_OVER;
}

/* Until when it may spin, if it would like to for so many ticks. */
static inline __u64 trial_spin_end(const struct trial *trial, __u64 now, __u64 ticks)
{
	__u64 left = trial->most_spin_ticks > trial->spun_ticks
			     ? trial->most_spin_ticks - trial->spun_ticks
			     : 0;
	__u64 end = now + (ticks < left ? ticks : left);

	return end < trial->deadline ? end : trial->deadline;
}

static inline int trial_fill_slice(struct trial *trial, struct trial_slice *slice, __u64 now,
				   __u64 packets)
{
	slice->packets += packets;
	if (slice->packets < trial->slice_packets)
		return 0;
	slice->ticks = now - trial->mark;
	trial->mark = now;
	return 1;
}

/* Until a poll empties the queue, the last trial's backlog may be in it, and this would add to it.
 */
static inline int trial_awaits_room(struct trial *trial, int emptied)
{
	if (trial->phase == TRIAL_DELAY_AWAITS_ROOM && emptied)
		trial->phase = TRIAL_DELAY_ORDERED;
	return trial->phase == TRIAL_DELAY_AWAITS_ROOM;
}

/* Takes a poll with packets into a trial of delay, and returns until when to spin, or 0. */
static inline __u64 trial_delay_poll(struct trial *trial, __u64 now, __u64 packets)
{
	if (trial->phase == TRIAL_DELAY_ORDERED) {
		trial->lead_in_packets -= (__s64)packets;
		trial->mark = now;
		if (trial->lead_in_packets < 0)
			trial->phase = TRIAL_PLAIN;
		return 0;
	}
	if (trial->phase == TRIAL_PLAIN) {
		if (!trial_fill_slice(trial, &trial->plain, now, packets))
			return 0;
		trial->phase = TRIAL_DELAYED;
	} else if (trial_fill_slice(trial, &trial->delayed, now, packets)) {
		trial_end(trial);
		return 0;
	}
	return trial_spin_end(trial, now, packets * trial->packet_delay >> TRIAL_DELAY_SHIFT);
}
