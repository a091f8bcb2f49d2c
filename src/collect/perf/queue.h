/*
 * A bounded queue of records from one thread to another. It is a list of blocks that are reused,
 * so it holds only as much memory as the reader is behind. The writer never waits for the reader.
 */
#pragma once

#include <linux/perf_event.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct perf_queue;

struct perf_queue *perf_queue_new(size_t limit_bytes);
void perf_queue_free(struct perf_queue *queue);

/*
 * Makes room for a record of this type, or returns NULL if the queue is full. Samples are refused a
 * little sooner than the records that say what they mean. The caller writes it, size and all.
 */
struct perf_event_header *perf_queue_reserve(struct perf_queue *queue, uint32_t type, size_t bytes);

/* The same with a copy of a record's first bytes. Returns whether there was room. */
bool perf_queue_put(struct perf_queue *queue, const struct perf_event_header *record, size_t bytes);

/* Hands over what was put and wakes the reader, even if that is nothing. */
void perf_queue_publish(struct perf_queue *queue);

/* Publishes for the last time. */
void perf_queue_end(struct perf_queue *queue);

/* Waits for the next publication. Returns false once the queue has ended and is empty. */
bool perf_queue_wait(struct perf_queue *queue);

/* The next published record, valid until the next call, or NULL. */
const struct perf_event_header *perf_queue_next(struct perf_queue *queue);
