/*
 * A stub and its counters inside another process, shared with every whystall that watches it.
 * area_layout.h has the stub's side, and docs/safety.md the reasoning.
 *
 *   area_open()                          nothing runs the stub yet
 *   area_guard()                         from here on, whatever is armed will be disarmed
 *   area_lock(), arm, area_unlock()      as often as needed; it may be armed already
 *   area_renew()                         on every tick
 *   area_close()
 *
 * The area is never unmapped from the target, and its data outlives us: counters do not start at
 * zero, so take a baseline. The target can write anything into the data at any time.
 */
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

#include "base/error.h"
#include "probe/area_layout.h"
#include "probe/memory.h"

/* A copy of some of the data, which the compiler may not swap for a second look at the original. */
#define AREA_COPY(place)                                  \
	({                                                \
		typeof((void)0, (place)) copy_ = (place); \
		__asm__("" : "+m"(copy_));                \
		copy_;                                    \
	})

struct area_spec {
	const char *kind; /* the mapping is named whystall-<kind>; at most 22 characters */
	uint32_t
		version; /* of the data's layout. An area with another version or stub is refused */
	const void *stub;
	size_t stub_bytes;
	size_t data_bytes; /* zero at first; pages cost nothing until they are touched */
};

struct area {
	uint64_t stub_address; /* in the target */
	uint64_t data_address; /* in the target */
	void *data;	       /* the same bytes here, still readable once the target is gone */

	/* The thread that was stopped to map the area; 0 if that was not needed. */
	pid_t stopped_tid;
	uint64_t stopped_ns;
};

/*
 * Finds the area in the target or puts it there, and starts the lease. memory must stay open until
 * area_close(). Fails with -ESRCH if the target has exited or called exec. If the target is our
 * child, no other thread may wait for it meanwhile; its exit status is left to be collected.
 */
int area_open(struct area **out, const struct memory *memory, const struct area_spec *spec,
	      struct error *err);

/*
 * Names the function that the last whystall to leave calls, under the lock: from area_close() or,
 * if we are killed, from a guardian process that is forked now. There it sees our memory as it is
 * now, apart from area->data and other MAP_SHARED memory, and no descriptor but the target's
 * memory. It must be idempotent, must undo what other whystalls armed too, and must not allocate.
 * Calling this again replaces the guardian with one that sees our memory as it is then.
 */
int area_guard(struct area *area, void (*disarm)(void *context), void *context, struct error *err);

/* Whether another whystall, or its guardian, takes part. */
bool area_is_shared(struct area *area);

/* Keeps other whystalls from arming or disarming. Gives up with -EBUSY after a second. */
int area_lock(struct area *area);
void area_unlock(struct area *area);

/*
 * Extends the lease. Returns 0; 1 if it had run out, so that calls went uncounted; or -ESRCH if
 * the area is no longer in the target, as after an exit or an exec.
 */
int area_renew(struct area *area);

/* Disarms and ends the lease, unless another whystall remains. area->data stays readable. */
void area_leave(struct area *area);

/* Leaves, if that is still to do, and frees. Accepts NULL. */
void area_close(struct area *area);
