/* Writes into the rings by the rules of the kernel's perf_output_begin(). */
#include <sched.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "base/clock.h"
#include "collect/perf/decode.h"
#include "replay.h"
#include "symbols/registers.h"

#define WAKEUPS_PER_RING 3
#define PAUSE_US 100
/* A timer that was held up does not fire again for each period that it missed. */
#define MOST_LATE_NS (2 * NS_PER_MS)

/* A sample less the empty part of its stack copy, which the kernel does not write. */
struct kept {
	struct perf_sample_start *start;
	size_t bytes;
	uint64_t last_word;
};

static struct kept *kept;
static size_t kept_count;
static pid_t target; /* the thread that was last sampled */

static char *data_of(struct perf_event_mmap_page *page)
{
	return (char *)page + getpagesize();
}

static void copy_in(const struct ring *ring, uint64_t position, const void *from, size_t size)
{
	size_t offset = position % ring->bytes, first = MIN(size, ring->bytes - offset);

	memcpy(data_of(ring->page) + offset, from, first);
	memcpy(data_of(ring->page), (const char *)from + first, size - first);
}

static bool output(struct ring *ring, const struct perf_event_header *record, size_t bytes,
		   uint64_t last_word)
{
	struct {
		struct perf_lost lost;
		struct perf_origin origin;
	} loss = { { { PERF_RECORD_LOST, 0, sizeof(loss) }, 0, ring->lost }, *perf_origin(record) };
	size_t loss_bytes = ring->lost ? sizeof(loss) : 0;
	uint64_t start = ring->page->data_head + loss_bytes, head = start + record->size;

	if (head - __atomic_load_n(&ring->page->data_tail, __ATOMIC_ACQUIRE) >= ring->bytes) {
		ring->lost++;
		return false;
	}
	ring->lost = 0;
	copy_in(ring, start - loss_bytes, &loss, loss_bytes);
	copy_in(ring, start, record, bytes);
	copy_in(ring, head - sizeof(last_word), &last_word, sizeof(last_word));
	__atomic_store_n(&ring->page->data_head, head, __ATOMIC_RELEASE);
	if (head - ring->woken_at > ring->bytes / WAKEUPS_PER_RING) {
		ring->woken_at += ring->bytes / WAKEUPS_PER_RING;
		eventfd_write(ring->bell_fd, 1);
	}
	return true;
}

/* Waits for room, so that all that is lost is lost in the replay. */
static void pass_on(struct ring *ring, const struct perf_event_header *record)
{
	uint64_t last_word = ((const uint64_t *)record)[record->size / sizeof(uint64_t) - 1];
	size_t bytes = record->size;

	if (record->type == PERF_RECORD_LOST)
		return;
	if (record->type == PERF_RECORD_SAMPLE) {
		struct perf_ring alone = { .data = (const char *)record,
					   .bytes = PERF_RECORD_MAX_BYTES };
		struct perf_stack_layout layout = perf_stack_layout(&alone, 0, REGISTER_COUNT);

		bytes = layout.stack_offset + layout.filled_bytes;
		target = (pid_t)perf_origin(record)->tid;
		kept[kept_count++] =
			(struct kept){ memcpy(malloc(bytes), record, bytes), bytes, last_word };
	}
	for (; !output(ring, record, bytes, last_word); ring->lost = 0)
		usleep(PAUSE_US);
}

static void read_real_ring(struct ring *ring, struct perf_event_mmap_page *real, size_t wanted)
{
	static uint64_t record[PERF_RECORD_MAX_BYTES / sizeof(uint64_t)];
	uint64_t head = __atomic_load_n(&real->data_head, __ATOMIC_ACQUIRE);

	while (real->data_tail < head && kept_count < wanted) {
		size_t offset = real->data_tail % ring->bytes;
		size_t size = ((struct perf_event_header *)(data_of(real) + offset))->size;
		size_t first = MIN(size, ring->bytes - offset);

		memcpy(record, data_of(real) + offset, first);
		memcpy((char *)record + first, data_of(real), size - first);
		__atomic_store_n(&real->data_tail, real->data_tail + size, __ATOMIC_RELEASE);
		pass_on(ring, (const void *)record);
	}
}

static void capture(struct replay *replay)
{
	static struct perf_event_mmap_page *real[MAX_RINGS];

	kept = calloc(replay->captured, sizeof(*kept));
	for (int i = 0; i < replay->cpus; i++) {
		struct ring *ring = &replay->rings[i];

		real[i] = mmap(NULL, getpagesize() + ring->bytes, PROT_READ | PROT_WRITE,
			       MAP_SHARED, ring->real_fd, 0);
		/* Or, unlike a real machine's, they would all want reading at the same moments. */
		ring->woken_at = -(ring->bytes / WAKEUPS_PER_RING * i / replay->cpus);
	}
	for (; kept_count < replay->captured; usleep(PAUSE_US))
		for (int i = 0; i < replay->cpus; i++)
			read_real_ring(&replay->rings[i], real[i], replay->captured);
}

static void offer(struct replay *replay, uint64_t number)
{
	const struct kept *sample = &kept[number % replay->captured];

	/* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): capture() has filled them all. */
	sample->start->time_ns = clock_now_ns();
	sample->start->cpu = number % replay->cpus;
	output(&replay->rings[sample->start->cpu], &sample->start->header, sample->bytes,
	       sample->last_word);
}

static void log_throttle(struct replay *replay, uint32_t type)
{
	/* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): as above. */
	uint64_t id = kept->start->event_id;
	struct perf_origin origin = { .time_ns = clock_now_ns(), .event_id = id };
	struct {
		struct perf_event_header header;
		uint64_t time_ns, id, stream_id;
		struct perf_origin origin;
	} record = { { type, 0, sizeof(record) }, origin.time_ns, id, id, origin };

	output(replay->rings, &record.header, sizeof(record), 0);
}

static uint64_t flood(struct replay *replay)
{
	uint64_t period_ns = (uint64_t)(NS_PER_S / replay->per_s), due_ns = clock_now_ns();
	uint64_t end_ns = due_ns + (uint64_t)(replay->seconds * NS_PER_S), offered = 0;

	for (uint64_t now_ns; (now_ns = clock_now_ns()) < end_ns;) {
		if (now_ns < due_ns)
			continue;
		if (replay->is_throttled) {
			log_throttle(replay, PERF_RECORD_UNTHROTTLE);
			log_throttle(replay, PERF_RECORD_THROTTLE);
		}
		offer(replay, offered++);
		due_ns = MAX(due_ns + period_ns, now_ns - MOST_LATE_NS);
	}
	return offered;
}

/* A ring tells of its losses only with a further record. */
static void announce_losses(struct ring *ring)
{
	struct {
		struct perf_event_header header;
		struct perf_origin origin;
	} nothing = { { PERF_RECORD_MAX, 0, sizeof(nothing) }, { .time_ns = clock_now_ns() } };

	for (; ring->lost && !output(ring, &nothing.header, sizeof(nothing), 0); ring->lost--)
		usleep(PAUSE_US);
}

void play_kernel(struct replay *replay)
{
	cpu_set_t targets;

	prctl(PR_SET_PDEATHSIG, SIGKILL);
	capture(replay);
	sched_getaffinity(target, sizeof(targets), &targets);
	sched_setaffinity(0, sizeof(targets), &targets);
	kill(target, SIGSTOP);
	dprintf(STDOUT_FILENO, "replaying\n");

	uint64_t offered = flood(replay);

	for (int i = 0; i < replay->cpus; i++)
		announce_losses(&replay->rings[i]);
	dprintf(STDOUT_FILENO, "%zu %f\n", kept_count + offered, (double)offered / replay->seconds);
	_exit(0);
}
