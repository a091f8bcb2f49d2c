#include "collect/perf/queue.h"

#include <pthread.h>
#include <stdalign.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/queue.h>

#include "base/alloc.h"
#include "base/clock.h"

#define BLOCK_BYTES ((size_t)256 * 1024)
#define SPARE_BLOCKS 32
/* More go back slowly: new pages treble the cost of a copy, just when the reader is behind. */
#define FREEING_INTERVAL_NS (20 * NS_PER_MS)

struct block {
	STAILQ_ENTRY(block) link;
	size_t used;
	alignas(8) char records[];
};

#define BLOCK_CAPACITY (BLOCK_BYTES - sizeof(struct block))

STAILQ_HEAD(block_list, block);

struct perf_queue {
	size_t sample_block_limit;
	size_t block_limit;

	struct block *writing; /* the writer's own */
	struct block *reading; /* the reader's own, as are the next two */
	size_t read_offset;
	uint64_t freed_ns;

	pthread_mutex_t lock; /* held only to move a block from one list to another */
	pthread_cond_t woken;
	struct block_list published;
	struct block_list spare;
	size_t spare_blocks;
	size_t busy_blocks;
	bool news;
	bool ended;
};

struct perf_queue *perf_queue_new(size_t limit_bytes)
{
	struct perf_queue *queue = alloc_zeroed(1, sizeof(*queue));

	queue->block_limit = limit_bytes / BLOCK_BYTES;
	queue->sample_block_limit = queue->block_limit - queue->block_limit / 8;
	pthread_mutex_init(&queue->lock, NULL);
	pthread_cond_init(&queue->woken, NULL);
	STAILQ_INIT(&queue->published);
	STAILQ_INIT(&queue->spare);
	return queue;
}

/* Blocks are mapped one by one, so that a backlog's memory goes back to the system afterwards. */
static struct block *block_new(void)
{
	void *memory =
		mmap(NULL, BLOCK_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	return alloc_check(memory == MAP_FAILED ? NULL : memory);
}

static void block_free(struct block *block)
{
	if (block)
		munmap(block, BLOCK_BYTES);
}

static struct block *take_first(struct block_list *list)
{
	struct block *block = STAILQ_FIRST(list);

	if (block)
		STAILQ_REMOVE_HEAD(list, link);
	return block;
}

void perf_queue_free(struct perf_queue *queue)
{
	struct block *block;

	if (!queue)
		return;
	STAILQ_CONCAT(&queue->spare, &queue->published);
	while ((block = take_first(&queue->spare)))
		block_free(block);
	block_free(queue->writing);
	block_free(queue->reading);
	pthread_mutex_destroy(&queue->lock);
	pthread_cond_destroy(&queue->woken);
	free(queue);
}

static void hand_over(struct perf_queue *queue)
{
	if (queue->writing)
		STAILQ_INSERT_TAIL(&queue->published, queue->writing, link);
	queue->writing = NULL;
}

static bool start_block(struct perf_queue *queue, size_t limit)
{
	pthread_mutex_lock(&queue->lock);
	hand_over(queue);
	bool has_room = queue->busy_blocks < limit;
	if (has_room) {
		queue->busy_blocks++;
		queue->writing = take_first(&queue->spare);
		queue->spare_blocks -= queue->writing != NULL;
	}
	pthread_mutex_unlock(&queue->lock);

	if (!has_room)
		return false;
	if (!queue->writing)
		queue->writing = block_new();
	queue->writing->used = 0;
	return true;
}

struct perf_event_header *perf_queue_reserve(struct perf_queue *queue, uint32_t type, size_t bytes)
{
	bool fits = queue->writing && queue->writing->used + bytes <= BLOCK_CAPACITY;
	size_t limit = type == PERF_RECORD_SAMPLE ? queue->sample_block_limit : queue->block_limit;

	if (!fits && !start_block(queue, limit))
		return NULL;
	queue->writing->used += bytes;
	return (void *)(queue->writing->records + queue->writing->used - bytes);
}

bool perf_queue_put(struct perf_queue *queue, const struct perf_event_header *record, size_t bytes)
{
	struct perf_event_header *copy = perf_queue_reserve(queue, record->type, bytes);

	if (!copy)
		return false;
	memcpy(copy, record, bytes);
	copy->size = bytes;
	return true;
}

static void publish(struct perf_queue *queue, bool last)
{
	pthread_mutex_lock(&queue->lock);
	hand_over(queue);
	queue->news = true;
	queue->ended = last;
	pthread_mutex_unlock(&queue->lock);
	pthread_cond_signal(&queue->woken);
}

void perf_queue_publish(struct perf_queue *queue)
{
	publish(queue, false);
}

void perf_queue_end(struct perf_queue *queue)
{
	publish(queue, true);
}

bool perf_queue_wait(struct perf_queue *queue)
{
	pthread_mutex_lock(&queue->lock);
	while (!queue->news && !queue->ended)
		pthread_cond_wait(&queue->woken, &queue->lock);
	bool more = queue->news || !STAILQ_EMPTY(&queue->published);
	queue->news = false;
	pthread_mutex_unlock(&queue->lock);
	return more;
}

/* The caller holds the lock. */
static struct block *take_surplus(struct perf_queue *queue)
{
	if (queue->spare_blocks <= SPARE_BLOCKS ||
	    clock_now_ns() - queue->freed_ns < FREEING_INTERVAL_NS)
		return NULL;
	queue->freed_ns = clock_now_ns();
	queue->spare_blocks--;
	return take_first(&queue->spare);
}

static void next_block(struct perf_queue *queue)
{
	pthread_mutex_lock(&queue->lock);
	if (queue->reading) {
		STAILQ_INSERT_HEAD(&queue->spare, queue->reading, link);
		queue->spare_blocks++;
		queue->busy_blocks--;
	}
	queue->reading = take_first(&queue->published);

	struct block *surplus = take_surplus(queue);

	pthread_mutex_unlock(&queue->lock);
	queue->read_offset = 0;
	block_free(surplus);
}

const struct perf_event_header *perf_queue_next(struct perf_queue *queue)
{
	if (!queue->reading || queue->read_offset == queue->reading->used)
		next_block(queue);
	if (!queue->reading)
		return NULL;

	const struct perf_event_header *record =
		(const void *)(queue->reading->records + queue->read_offset);

	queue->read_offset += record->size;
	return record;
}
