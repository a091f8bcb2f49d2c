#include "collect/calls/uprobes/pairing.h"

#include <sys/mman.h>

static struct call_tally *tally_of(const struct pairing *pairing, const struct hit *hit)
{
	return call_board_tally(pairing->board, call_key(pairing->tid, hit->function));
}

static struct open_call *find(const struct pairing *pairing, const struct hit *hit)
{
	for (size_t i = pairing->open.count; i-- > 0;) {
		struct open_call *call = &pairing->open.items[i];

		if (call->entry.stack == hit->stack && call->entry.function == hit->function)
			return call;
	}
	return NULL;
}

static void drop(struct pairing *pairing, struct open_call *call)
{
	size_t later = --pairing->open.count - (call - pairing->open.items);

	memmove(call, call + 1, later * sizeof(*call));
}

static void begin(struct pairing *pairing, const struct hit *hit)
{
	struct call_tally *tally = tally_of(pairing, hit);
	struct open_call *abandoned = find(pairing, hit);

	if (!tally)
		return;
	if (abandoned)
		drop(pairing, abandoned);
	if (pairing->open.count == PAIRING_MAX_OPEN) {
		pairing->was_too_deep = true;
		drop(pairing, pairing->open.items);
	}

	struct open_call *call = array_push(&pairing->open);

	call->entry = *hit;
	call_prepare(tally, &call->timing);
	if (call->timing.previous_end <= pairing->forgotten_ns)
		call->timing.previous_end = 0;
	call_start(tally, &call->timing, hit->time_ns);
}

static void post(struct pairing *pairing, const struct open_call *call, const struct hit *hit)
{
	struct call_tally *tally = tally_of(pairing, hit);

	if (!tally || !call_end(tally, &call->timing, hit->time_ns))
		return;

	struct call_entry *slow =
		call_board_reserve(pairing->board, tally, &call->timing, hit->time_ns);

	if (!slow)
		return;
	slow->return_address = call->entry.return_address ?: hit->return_address;
	slow->cpu = hit->cpu;
	slow->flags = CALL_HAS_CPU | (call->entry.has_arguments ? CALL_HAS_ARGUMENTS : 0);
	memcpy(slow->arguments, call->entry.arguments, sizeof(slow->arguments));
	call_board_publish(pairing->board, slow);
}

/* A call at the kernel's limit that has others still open inside it: those got no return probe. */
static bool hides_deeper_calls(const struct pairing *pairing, const struct open_call *call)
{
	size_t depth = call - pairing->open.items + 1;

	return depth >= RETURN_PROBE_DEPTH && depth < pairing->open.count;
}

static void end(struct pairing *pairing, const struct hit *hit)
{
	struct open_call *call = find(pairing, hit);

	if (!call)
		return;
	if (hit->kind == HIT_RETURNED)
		pairing->was_too_deep |= hides_deeper_calls(pairing, call);
	/* Otherwise the call was abandoned, and this ends another's tail call at its depth. */
	if (hit->kind == HIT_RETURNED || hit->return_address == call->entry.return_address)
		post(pairing, call, hit);
	drop(pairing, call);
}

void pairing_take(struct pairing *pairing, const struct hit *hit)
{
	pairing->latest_ns = hit->time_ns;
	if (hit->kind == HIT_ENTRY)
		begin(pairing, hit);
	else
		end(pairing, hit);
}

void pairing_forget(struct pairing *pairing)
{
	pairing->open.count = 0;
	pairing->forgotten_ns = pairing->latest_ns;
}

void pairing_free(struct pairing *pairing)
{
	array_free(&pairing->open);
}

struct call_board *pairing_new_board(void)
{
	void *board = mmap(NULL, sizeof(struct call_board), PROT_READ | PROT_WRITE,
			   MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

	return alloc_check(board == MAP_FAILED ? NULL : board);
}

void pairing_free_board(struct call_board *board)
{
	munmap(board, sizeof(*board));
}
