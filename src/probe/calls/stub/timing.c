/* What runs around a hooked call, in general. quick.S does the same for the usual call alone. */
#include "probe/calls/stub/offsets.h"

_Static_assert(sizeof(struct frame) <= sizeof(uint64_t) * HOOK_SCRATCH_WORDS, "the frame must fit");

static inline struct frame *frame_of(struct hook_call *call)
{
	return (struct frame *)call->scratch;
}

/* NULL if there is no room for it. */
static struct call_thread *own_thread(void)
{
	uint32_t tid = stub_tid(shared()->settings.tid_offset);
	struct call_thread *threads = &shared()->threads[tid % CALL_THREADS];

	for (int i = 0; i < CALL_THREADS_SEARCHED; i++)
		if (load(threads[i].tid) == tid)
			return &threads[i];
	for (int i = 0; i < CALL_THREADS_SEARCHED; i++)
		if (exchange_if(threads[i].tid, 0, tid))
			return &threads[i];
	return NULL;
}

static struct call_tally *own_tally(unsigned function)
{
	return call_board_tally(&shared()->board, own_key(function));
}

static void renew_marker(void)
{
	if (!shared()->settings.uses_marker || call_marker_read() != 0)
		return;

	struct call_thread *thread = own_thread();
	uint64_t renewed_tsc = call_marker_renew();

	if (thread)
		thread->marked_tsc = renewed_tsc;
}

static void enter_function(struct frame *frame, unsigned function)
{
	frame->tally = own_tally(function);
	if (!frame->tally)
		return;
	call_prepare(frame->tally, &frame->timing);

	struct call_thread *thread = shared()->settings.counter_count ? own_thread() : NULL;

	renew_marker();
	if (thread && whystall_read_counters(thread, &frame->counters))
		frame->counted_thread = thread;
	else
		frame->quick_tally = frame->tally;
	call_start(frame->tally, &frame->timing, read_tsc());
}

HOOK_HANDLER void hook_enter(struct hook_call *call)
{
	struct frame *frame = frame_of(call);

	frame->quick_tally = frame->tally = NULL;
	frame->counted_thread = NULL;
	if (load(shared()->settings.since_tsc) == CALL_NO_SESSION)
		return;
	if (call->site < CALL_FUNCTIONS)
		enter_function(frame, call->site);
	else
		whystall_enter_callee(frame, call->site - CALL_FUNCTIONS);
}

static unsigned read_marker(const struct call_timing *timing)
{
	const struct call_thread *thread = shared()->settings.uses_marker ? own_thread() : NULL;

	return thread ? call_marker_flags(thread->marked_tsc, timing) : 0;
}

static void keep(struct hook_call *call, const uint64_t *counts)
{
	const struct call_settings *settings = &shared()->settings;
	const struct frame *frame = frame_of(call);
	unsigned marker_flags = read_marker(&frame->timing);
	struct call_entry *slow =
		call_board_reserve(&shared()->board, frame->tally, &frame->timing, frame->end);

	if (!slow)
		return;
	slow->flags = marker_flags;
	slow->return_address = hook_caller(call);
	if (settings->reads_cpu)
		call_note_cpu(slow);
	if (settings->keeps_arguments) {
		for (int i = 0; i < CALL_ARGUMENTS; i++)
			slow->arguments[i] = call->arguments[i];
		slow->flags |= CALL_HAS_ARGUMENTS;
	}
	if (counts) {
		for (int i = 0; i < CALL_COUNTERS; i++)
			slow->counters[i] = counts[i];
		slow->flags |= CALL_HAS_COUNTERS;
	}
	whystall_blame_callee(frame->tally, slow);
	call_board_publish(&shared()->board, slow);
}

/* Turns the frame's reading into what was counted since. */
static bool finish_counting(struct frame *frame)
{
	struct counter_reading now;

	if (frame->counted_thread != own_thread() ||
	    !whystall_read_counters(frame->counted_thread, &now) ||
	    now.stopped_ns != frame->counters.stopped_ns)
		return false;
	for (int i = 0; i < CALL_COUNTERS; i++)
		frame->counters.values[i] = now.values[i] - frame->counters.values[i];
	return true;
}

static void leave_function(struct hook_call *call, struct frame *frame)
{
	bool counted = frame->counted_thread && finish_counting(frame);
	struct call_tally *tally = frame->tally;

	if (call_end(tally, &frame->timing, frame->end)) {
		keep(call, counted ? frame->counters.values : NULL);
	} else if (counted) {
		call_add(tally->counts.counted_calls, 1);
		for (int i = 0; i < CALL_COUNTERS; i++)
			call_add(tally->counts.counters[i], frame->counters.values[i]);
	}
}

/* quick.S has set the frame's end. */
HOOK_HANDLER void hook_leave(struct hook_call *call)
{
	struct frame *frame = frame_of(call);

	if (frame->quick_tally) {
		frame->tally = frame->quick_tally;
		frame->counted_thread = NULL;
	}
	stub_check_lease(frame->end);
	if (!stub_is_leased() || !frame->tally ||
	    frame->timing.start < load(shared()->settings.since_tsc))
		return;
	if (call->site >= CALL_FUNCTIONS) {
		whystall_leave_callee(frame, call->site - CALL_FUNCTIONS);
		return;
	}
	/* A coroutine can end its call on another thread, and a tally has only one writer. */
	if (frame->tally->key != own_key(call->site))
		frame->tally = own_tally(call->site);
	if (frame->tally)
		leave_function(call, frame);
}
