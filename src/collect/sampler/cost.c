/*
 * A sample costs 2 us on one machine and 25 us on the next, where the interrupt goes through a
 * hypervisor. To find out, we do short, equal laps of work while sampling ourselves, and see in the
 * ring which laps were hit. The work reads a buffer the size of a first-level cache, so the lap
 * after a hit also pays for what the stack copy evicted. Medians keep out preemption and other
 * interrupts.
 */
#include "collect/sampler/cost.h"

#include <errno.h>
#include <stdbool.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/array.h"
#include "base/clock.h"
#include "collect/perf/event.h"
#include "collect/perf/ring.h"

#define HITS_WANTED 21
#define RING_BYTES ((size_t)512 * 1024)
#define WORK_BYTES (2 * COST_STACK_BYTES)
#define CACHE_LINE_BYTES 64
#define GIVE_UP_AFTER_CPU_NS (25 * NS_PER_MS)
#define LAPS_BETWEEN_CHECKS 1024

typedef ARRAY(int64_t) durations;

static int compare_durations(const void *left, const void *right)
{
	return COMPARE(*(const int64_t *)left, *(const int64_t *)right);
}

static int64_t median(durations *list)
{
	array_sort(list, compare_durations);
	return list->count ? list->items[list->count / 2] : 0;
}

/* Returns the time at the lap's end. */
static uint64_t run_lap(const volatile char *work)
{
	for (size_t offset = 0; offset < WORK_BYTES; offset += CACHE_LINE_BYTES)
		(void)work[offset];
	return clock_now_ns();
}

/* For each hit, the time of its lap and the next, less that of two undisturbed laps. */
static void time_hits(struct perf_ring *ring, durations *hits)
{
	/* It is on the stack, so that a sample finds as much there to copy as it asks for. */
	volatile char work[WORK_BYTES] = { 0 };
	uint64_t deadline_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID) + GIVE_UP_AFTER_CPU_NS;

	for (unsigned laps = 1; hits->count < HITS_WANTED; laps++) {
		if (laps % LAPS_BETWEEN_CHECKS == 0 &&
		    clock_read_ns(CLOCK_THREAD_CPUTIME_ID) > deadline_ns)
			return;

		uint64_t start_ns = clock_now_ns();
		uint64_t head = perf_ring_head(ring);

		run_lap(work);
		if (perf_ring_head(ring) == head)
			continue;

		uint64_t recovered_ns = run_lap(work);
		uint64_t quiet_lap_ns = run_lap(work) - recovered_ns;

		*array_push(hits) = (int64_t)(recovered_ns - start_ns - 2 * quiet_lap_ns);
		perf_ring_release(ring, perf_ring_head(ring));
	}
}

int cost_measure(const struct perf_event_attr *event, uint64_t *cost_ns, struct error *err)
{
	struct perf_ring ring = { 0 };
	durations hits = { 0 };
	int fd = perf_event_open(event, PERF_SELF, PERF_ANY_CPU, err);

	if (fd < 0)
		return fd;

	int result = perf_ring_map(&ring, fd, RING_BYTES, err);
	if (result == 0) {
		ioctl(fd, PERF_EVENT_IOC_ENABLE, 0);
		time_hits(&ring, &hits);
		if (perf_ring_head(&ring) == 0)
			result = error_set(err, ENODATA, "the event opens but never fires");
	}
	perf_ring_unmap(&ring);
	close(fd);

	int64_t typical_ns = median(&hits);
	*cost_ns = typical_ns > 0 ? typical_ns : 0;
	array_free(&hits);
	return result;
}
