/* The buffer in which the kernel leaves records. Positions only grow; the ring wraps them. */
#pragma once

#include <linux/perf_event.h>
#include <stddef.h>
#include <stdint.h>

#include "base/error.h"

/* A record's size is a 16-bit number. */
#define PERF_RECORD_MAX_BYTES 65536

struct perf_ring {
	struct perf_event_mmap_page *control;
	const char *data;
	size_t bytes;
	uint64_t clock_offset_ns; /* of our time namespace, which the kernel's stamps ignore */
};

/* bytes is a power of two, and at least a page. Gives -EPERM if locked memory has run out. */
int perf_ring_map(struct perf_ring *ring, int fd, size_t bytes, struct error *err);
void perf_ring_unmap(struct perf_ring *ring);

/* The unread records lie from the tail up to the head. */
uint64_t perf_ring_head(const struct perf_ring *ring);
uint64_t perf_ring_tail(const struct perf_ring *ring);

/* Lets the kernel reuse everything before the position. */
void perf_ring_release(struct perf_ring *ring, uint64_t position);

/* Records are multiples of 8 bytes, so neither a header nor any other word wraps. */
static inline const void *perf_ring_at(const struct perf_ring *ring, uint64_t position)
{
	return ring->data + (position & (ring->bytes - 1));
}

static inline uint64_t perf_ring_word(const struct perf_ring *ring, uint64_t position)
{
	return *(const uint64_t *)perf_ring_at(ring, position);
}

/* When the record was made, on our clock. */
uint64_t perf_ring_time_ns(const struct perf_ring *ring, uint64_t position);

/* Makes a record of its first bytes, on our clock. Only a sample may be cut. */
void perf_ring_copy(const struct perf_ring *ring, uint64_t position, size_t bytes,
		    struct perf_event_header *copy);

/* The record in one piece and on our clock: in place, or else in spare (PERF_RECORD_MAX_BYTES). */
const struct perf_event_header *perf_ring_record(const struct perf_ring *ring, uint64_t position,
						 void *spare);
