#include "probe/calls/probe.h"

#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/syscall.h>

#include "base/clock.h"
#include "probe/borrow.h"
#include "probe/calls/spec.h"
#include "symbols/maps.h"

#define SPARE_TALLIES 256
#define TOUCH_BYTES 65536

#define TALLY_OFFSET(number) \
	(offsetof(struct calls_shared, board.tallies) + (number) * sizeof(struct call_tally))

int calls_probe_open(struct area **area, const struct memory *memory, struct error *err)
{
	const struct area_spec spec = calls_area_spec();

	return area_open(area, memory, &spec, err);
}

bool calls_probe_is_mapped(pid_t pid)
{
	struct maps maps = { 0 };
	struct error ignored;
	bool is_mapped = maps_read(&maps, pid, &ignored) == 0 &&
			 maps_library(&maps, "memfd:whystall-" CALLS_AREA_KIND);

	maps_free(&maps);
	return is_mapped;
}

static size_t tallies_in_reach(const struct call_board *board)
{
	size_t words = CALL_TALLIES / 64;

	while (words && !board->tallies_taken[words - 1])
		words--;
	return 64 * words;
}

void calls_probe_reset(const struct area *area, pid_t pid)
{
	struct calls_shared *shared = area->data;
	size_t first = offsetof(struct calls_shared, counters);

	calls_probe_stop(area);
	/* The tallies first: should we be killed, what says that they are in use is still there. */
	memset(shared->board.tallies, 0,
	       tallies_in_reach(&shared->board) * sizeof(struct call_tally));
	memset((char *)shared + first, 0, TALLY_OFFSET(0) - first);
	/* A fork inherits this data, but not the anchor. */
	if (shared->owner_pid != (uint64_t)pid)
		shared->banks_address = shared->has_anchor = 0;
	shared->owner_pid = pid;
}

void calls_probe_start(const struct area *area, const struct call_settings *settings)
{
	struct call_settings *shared = &((struct calls_shared *)area->data)->settings;
	struct call_settings stopped = *settings;

	stopped.since_tsc = CALL_NO_SESSION;
	stopped.quick_selector = CALL_NO_QUICK_PATH;
	*shared = stopped;
	__atomic_store_n(&shared->since_tsc, clock_read_tsc(), __ATOMIC_SEQ_CST);
	if (!settings->counter_count)
		shared->quick_selector = settings->uses_marker ? CALL_MARKER : 0;
}

void calls_probe_stop(const struct area *area)
{
	struct call_settings *shared = &((struct calls_shared *)area->data)->settings;

	shared->quick_selector = CALL_NO_QUICK_PATH;
	__atomic_store_n(&shared->since_tsc, CALL_NO_SESSION, __ATOMIC_SEQ_CST);
}

/* Reading another process's memory fills in its page tables. */
static void touch(const struct memory *memory, uint64_t address, size_t bytes)
{
	static char discarded[TOUCH_BYTES];

	for (size_t done = 0; done < bytes; done += TOUCH_BYTES)
		memory_read(memory, address + done, discarded, MIN(bytes - done, TOUCH_BYTES));
}

void calls_probe_touch(const struct area *area, const struct memory *memory)
{
	touch(memory, area->stub_address, calls_stub_bytes);
	touch(memory, area->data_address, TALLY_OFFSET(0));
}

void calls_probe_touch_tallies(const struct area *area, const struct memory *memory,
			       size_t *touched)
{
	struct calls_shared *shared = area->data;
	size_t wanted = MIN(tallies_in_reach(&shared->board) + SPARE_TALLIES, CALL_TALLIES);

	if (wanted <= *touched)
		return;
	touch(memory, area->data_address + TALLY_OFFSET(*touched),
	      (wanted - *touched) * sizeof(struct call_tally));
	*touched = wanted;
}

void calls_probe_end_counters(const struct area *area, const struct memory *memory)
{
	uint64_t address = ((const struct calls_shared *)area->data)->banks_address;
	struct call call = CALL(mmap, address, CALL_BANKS * CALL_BANK_BYTES, PROT_READ,
				MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
	struct error ignored;

	/* If it fails they go on counting, unread, until their threads end. */
	if (address)
		borrow_for_call(memory, &call, &ignored);
}
