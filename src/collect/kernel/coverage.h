/* Decides which threads get taps, so that descriptors stay bounded however many there are. */
#pragma once

#include "collect/kernel/counters.h"
#include "collect/kernel/signs.h"
#include "collect/source.h"

struct coverage {
	struct collection *collection;
	struct history *history;
	const struct signs *signs;
	bool thrifty;	      /* see thrift.h; the caller sets it, in place of coverage_start() */
	struct table rations; /* thrift.c's */
	attr_list attrs;      /* a leader, then the signs in their order */
	size_t ring_bytes;
	bool inherited; /* new threads are watched from birth */
	size_t heirs;	/* how many have been; the reader of the taps counts them */
	size_t copies_per_heir;
	size_t most_copies; /* of a tap, that they may cost the target in all */
	bool anticipating;  /* threads are few enough to watch them all, in case they are timed */
	struct taps taps;
	struct counters counters;
	struct taps counter_taps;
};

void coverage_init(struct coverage *coverage, struct collection *collection,
		   const struct signs *signs, struct history *history);

/* is_held: the target is a command that has yet to be run. */
int coverage_start(struct coverage *coverage, bool is_held, struct error *err);

/* Keeps up with new threads between ticks. Drain the taps first. */
void coverage_follow(struct coverage *coverage);

/* Watches the timed threads and lets go of the dead. Drain the taps first. */
void coverage_update(struct coverage *coverage);
void coverage_close(struct coverage *coverage);
