#include "collect/perf/ring.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/privilege.h"
#include "collect/perf/decode.h"

static int explain_locked_memory(struct error *err)
{
	struct rlimit locked = { 0 };
	long per_cpu_kb = 0;

	getrlimit(RLIMIT_MEMLOCK, &locked);
	file_read_number(&per_cpu_kb, "/proc/sys/kernel/perf_event_mlock_kb");
	error_set(err, EPERM,
		  "locked memory has run out: its limit is %ju KB, and "
		  "kernel.perf_event_mlock_kb is %ld",
		  (uintmax_t)locked.rlim_cur / 1024, per_cpu_kb);
	error_remedy(err, "run as root, or: sudo sysctl kernel.perf_event_mlock_kb=8196");
	privilege_advise(err, CAP_IPC_LOCK);
	return -EPERM;
}

static uint64_t read_clock_offset(void)
{
	char text[256], *rest;

	file_read(text, sizeof(text), "/proc/self/timens_offsets");
	if (strncmp(text, "monotonic", strlen("monotonic")) != 0)
		return 0;

	uint64_t whole_s = strtoll(text + strlen("monotonic"), &rest, 10);
	return whole_s * NS_PER_S + strtoull(rest, NULL, 10);
}

int perf_ring_map(struct perf_ring *ring, int fd, size_t bytes, struct error *err)
{
	size_t page = getpagesize();
	char *memory = mmap(NULL, page + bytes, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);

	if (memory == MAP_FAILED && errno == EPERM)
		return explain_locked_memory(err);
	if (memory == MAP_FAILED)
		return error_errno(err, "cannot map a buffer for perf events");
	*ring = (struct perf_ring){
		.control = (struct perf_event_mmap_page *)memory,
		.data = memory + page,
		.bytes = bytes,
		.clock_offset_ns = read_clock_offset(),
	};
	return 0;
}

void perf_ring_unmap(struct perf_ring *ring)
{
	if (ring->control)
		munmap(ring->control, getpagesize() + ring->bytes);
	ring->control = NULL;
}

uint64_t perf_ring_head(const struct perf_ring *ring)
{
	/* The records must not be read before the head that announces them. */
	return __atomic_load_n(&ring->control->data_head, __ATOMIC_ACQUIRE);
}

uint64_t perf_ring_tail(const struct perf_ring *ring)
{
	return ring->control->data_tail;
}

void perf_ring_release(struct perf_ring *ring, uint64_t position)
{
	/* The records must have been read before the kernel may overwrite them. */
	__atomic_store_n(&ring->control->data_tail, position, __ATOMIC_RELEASE);
}

uint64_t perf_ring_time_ns(const struct perf_ring *ring, uint64_t position)
{
	position += perf_origin_offset(perf_ring_at(ring, position));
	return perf_ring_word(ring, position + offsetof(struct perf_origin, time_ns)) +
	       ring->clock_offset_ns;
}

static size_t bytes_before_end(const struct perf_ring *ring, uint64_t position)
{
	return ring->bytes - (position & (ring->bytes - 1));
}

void perf_ring_copy(const struct perf_ring *ring, uint64_t position, size_t bytes,
		    struct perf_event_header *copy)
{
	size_t first = MIN(bytes_before_end(ring, position), bytes);

	memcpy(copy, perf_ring_at(ring, position), first);
	memcpy((char *)copy + first, ring->data, bytes - first);
	copy->size = bytes;
	if (ring->clock_offset_ns)
		((struct perf_origin *)perf_origin(copy))->time_ns += ring->clock_offset_ns;
}

const struct perf_event_header *perf_ring_record(const struct perf_ring *ring, uint64_t position,
						 void *spare)
{
	const struct perf_event_header *record = perf_ring_at(ring, position);

	if (record->size <= bytes_before_end(ring, position) && !ring->clock_offset_ns)
		return record;
	perf_ring_copy(ring, position, record->size, spare);
	return spare;
}
