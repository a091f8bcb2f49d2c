/* What the stub's files offer each other. */
#pragma once

#include "probe/calls/shared.h"
#include "probe/stub.h"

struct counter_reading {
	uint64_t values[CALL_COUNTERS];
	uint64_t stopped_ns; /* for how long other events have had the counters so far */
};

/* What a call carries from its start to its end, in the hook's frame. */
struct frame {
	struct call_tally *quick_tally; /* if the call needs only timing; the rest is then unset */
	struct call_timing timing;
	uint64_t end;
	struct call_tally *tally;	    /* NULL if the call is not being timed */
	uint64_t callee_start;		    /* for a callee, whose timing is that of its caller */
	struct call_thread *counted_thread; /* NULL unless the counters were read */
	struct counter_reading counters;
} __attribute__((may_alias));

#pragma GCC visibility push(hidden)

static inline struct calls_shared *shared(void)
{
	return stub_data();
}

static inline uint64_t read_tsc(void)
{
	return __builtin_ia32_rdtsc();
}

static inline uint64_t own_key(unsigned function)
{
	return call_key(stub_tid(shared()->settings.tid_offset), function);
}

/* callees.c */

void whystall_enter_callee(struct frame *frame, unsigned callee);
void whystall_leave_callee(const struct frame *frame, unsigned callee);
void whystall_blame_callee(const struct call_tally *tally, struct call_entry *slow);

/* counters.c */

/* Returns false if this thread's counters cannot be read just now. */
bool whystall_read_counters(struct call_thread *thread, struct counter_reading *reading);

#pragma GCC visibility pop
