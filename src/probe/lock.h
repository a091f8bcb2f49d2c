/* Locks by which whystalls that meet on one target take turns. The kernel drops a dead one's. */
#pragma once

#include "probe/memory.h"

/* type is F_RDLCK, F_WRLCK or F_UNLCK. Gives up with -EBUSY: the target can take these too. */
int lock_byte(int fd, int byte, short type, uint64_t timeout_ns);

/* Sleeps between two looks at what another whystall is doing. */
void lock_linger(void);

/* What only one whystall at a time may do to a process. */
enum turn {
	TURN_TO_INSTALL,
	TURN_TO_STOP, /* its threads, and so to write to its code */
	TURN_TO_ARM_REGIONS,
};

/* Waits for some seconds at most. Allocates nothing. */
int turn_take(const struct memory *memory, enum turn turn, struct error *err);
void turn_end(const struct memory *memory, enum turn turn);
