/*
 * Whether the software behind a NIC has time to spare. A polling thread's CPU time is never
 * evidence, nor is its overall spin: one idle queue beside a saturated one reads 50%.
 */
#pragma once

#include "analyze/nics.h"
#include "verdict/rules.h"

enum receiver_state {
	RECEIVER_UNKNOWN,
	RECEIVER_BACKLOGGED, /* packets were always waiting on some queue */
	RECEIVER_BUSY,	     /* a queue's CPU was hardly ever idle */
	RECEIVER_KEEPS_UP,   /* it empties its rings, but may have little room */
	RECEIVER_IDLE,	     /* every queue's CPU clearly has room */
};

struct receiver {
	enum receiver_state state;
	const char *sign; /* the evidence as a clause: "CPU 3 is idle for 0% of the time" */
	struct evidence evidence;
	enum place_kind place_kind;
	uint64_t place;
	double held_up_pct; /* of a poller's time, by stalls and preemption; 0 if unknown */
};

/* nic may be NULL, for the kernel's receive path as a whole. */
struct receiver receiver_of(struct verdict *verdict, const struct report *report,
			    const struct nic *nic);

static inline bool receiver_is_saturated(const struct receiver *receiver)
{
	return receiver->state == RECEIVER_BACKLOGGED || receiver->state == RECEIVER_BUSY;
}

static inline bool receiver_has_room(const struct receiver *receiver)
{
	return receiver->state == RECEIVER_KEEPS_UP || receiver->state == RECEIVER_IDLE;
}

/* Gives the finding the receiver's evidence, and for a CPU limit its place and any sign of DDIO. */
void receiver_back_up(struct verdict *verdict, const struct report *report, struct finding *finding,
		      const struct receiver *receiver, const struct nic *nic);
