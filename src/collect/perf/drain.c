/*
 * Each ring is in order of time, but a library mapped on one CPU is sampled on another, so the
 * rings must be merged. A round reads the clock, and then takes from every ring the records made
 * before that moment. Whatever caused one of those was in its own ring even earlier, so a cause
 * is never left for a later round than its effect.
 */
#include "collect/perf/drain.h"

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "base/array.h"
#include "base/clock.h"
#include "base/slice.h"
#include "collect/perf/decode.h"

#define WAKEUPS_AT_ONCE 64
/* Under the default of 0.7 ms or more, since a ring can fill while the worker ends its turn. */
#define SLICE_NS 400000

struct input {
	struct perf_ring ring;
	int number;
	bool hung_up;
	uint64_t seen; /* the head, as of the last round */
	uint64_t taken;
};

struct entry {
	uint64_t time_ns;
	uint64_t position;
	struct perf_ring *ring;
};

struct perf_drain {
	struct perf_queue *queue;
	perf_sample_bytes_fn *sample_bytes;
	void *context;
	int epoll_fd;
	int bell_fd;
	pthread_t thread;
	bool running;
	_Atomic bool stopping;
	_Atomic uint64_t lost_in_kernel;
	_Atomic uint64_t lost_in_queue;

	pthread_mutex_t lock; /* for the rest, and for writing to the queue */
	ARRAY(struct input) inputs;
	int last_number;
	ARRAY(struct entry) round;
};

static int compare_entries(const void *left, const void *right)
{
	const struct entry *a = left, *b = right;

	return COMPARE(a->time_ns, b->time_ns) ?: COMPARE(a->position, b->position);
}

static void gather(struct perf_drain *drain, struct input *input, uint64_t until_ns)
{
	uint64_t head = perf_ring_head(&input->ring);

	while (input->taken < head) {
		const struct perf_event_header *record = perf_ring_at(&input->ring, input->taken);
		uint64_t time_ns = perf_ring_time_ns(&input->ring, input->taken);

		/* No record waits twice, whatever its stamp says. */
		if (time_ns > until_ns && input->taken >= input->seen)
			break;
		*array_push(&drain->round) = (struct entry){ time_ns, input->taken, &input->ring };
		input->taken += record->size;
	}
	input->seen = head;
}

/* Where the record says how many others were lost, or 0 if it is of another kind. */
static size_t offset_of_loss(uint32_t type)
{
	if (type == PERF_RECORD_LOST_SAMPLES)
		return offsetof(struct perf_lost_samples, count);
	return type == PERF_RECORD_LOST ? offsetof(struct perf_lost, count) : 0;
}

static void queue_record(struct perf_drain *drain, const struct perf_ring *ring, uint64_t position)
{
	const struct perf_event_header *record = perf_ring_at(ring, position);
	bool is_sample = record->type == PERF_RECORD_SAMPLE;
	size_t bytes =
		is_sample ? drain->sample_bytes(drain->context, ring, position) : record->size;
	struct perf_event_header *copy = perf_queue_reserve(drain->queue, record->type, bytes);

	if (copy)
		perf_ring_copy(ring, position, bytes, copy);
	else
		drain->lost_in_queue++;
}

static void forward(struct perf_drain *drain, struct perf_ring *ring, uint64_t position)
{
	const struct perf_event_header *record = perf_ring_at(ring, position);
	size_t loss_offset = offset_of_loss(record->type);

	if (loss_offset)
		drain->lost_in_kernel += perf_ring_word(ring, position + loss_offset);
	else
		queue_record(drain, ring, position);
	/* A long round comes just when the rings are nearly full, so make room as it goes. */
	if (position == perf_ring_tail(ring))
		perf_ring_release(ring, position + record->size);
}

static void release_inputs(struct perf_drain *drain)
{
	size_t kept = 0;

	array_each(input, &drain->inputs) {
		if (perf_ring_tail(&input->ring) != input->taken)
			perf_ring_release(&input->ring, input->taken);
		if (input->hung_up && input->taken == input->seen)
			perf_ring_unmap(&input->ring);
		else
			drain->inputs.items[kept++] = *input;
	}
	drain->inputs.count = kept;
}

/* The caller holds the lock. */
static void run_round(struct perf_drain *drain, uint64_t until_ns)
{
	drain->round.count = 0;
	array_each(input, &drain->inputs)
		gather(drain, input, until_ns);
	array_sort(&drain->round, compare_entries);
	array_each(entry, &drain->round)
		forward(drain, entry->ring, entry->position);
	release_inputs(drain);
}

static int compare_inputs(const void *left, const void *right)
{
	return COMPARE(((const struct input *)left)->number, ((const struct input *)right)->number);
}

static struct input *find_input(const struct perf_drain *drain, int number)
{
	if (!drain->inputs.count)
		return NULL;
	return bsearch(&(struct input){ .number = number }, drain->inputs.items,
		       drain->inputs.count, sizeof(struct input), compare_inputs);
}

/* Returns false after the last. */
static bool await_and_run_round(struct perf_drain *drain)
{
	struct epoll_event wakeups[WAKEUPS_AT_ONCE];
	int count = epoll_wait(drain->epoll_fd, wakeups, LENGTH(wakeups), -1);
	bool is_last = drain->stopping;

	pthread_mutex_lock(&drain->lock);
	for (int i = 0; i < count; i++) {
		struct input *input =
			wakeups[i].events & EPOLLHUP ? find_input(drain, wakeups[i].data.fd) : NULL;

		if (input)
			input->hung_up = true;
	}
	run_round(drain, is_last ? UINT64_MAX : clock_now_ns());
	if (is_last)
		perf_queue_end(drain->queue);
	else
		perf_queue_publish(drain->queue);
	pthread_mutex_unlock(&drain->lock);
	return !is_last;
}

static void *run(void *argument)
{
	slice_request(SLICE_NS);
	pthread_setname_np(pthread_self(), "whystall-drain");
	while (await_and_run_round(argument))
		continue;
	return NULL;
}

/* A ring is known by its number, since the caller may close and reuse its descriptor. */
static int listen_to(struct perf_drain *drain, int fd, int number)
{
	struct epoll_event interest = { .events = EPOLLIN | EPOLLET, .data.fd = number };

	return epoll_ctl(drain->epoll_fd, EPOLL_CTL_ADD, fd, &interest);
}

int perf_drain_start(struct perf_drain **out, struct perf_queue *queue,
		     perf_sample_bytes_fn *sample_bytes, void *context, struct error *err)
{
	struct perf_drain *drain = alloc_zeroed(1, sizeof(*drain));

	drain->queue = queue;
	drain->sample_bytes = sample_bytes;
	drain->context = context;
	pthread_mutex_init(&drain->lock, NULL);
	drain->epoll_fd = epoll_create1(EPOLL_CLOEXEC);
	drain->bell_fd = eventfd(0, EFD_CLOEXEC);
	if (drain->epoll_fd >= 0 && drain->bell_fd >= 0 && !listen_to(drain, drain->bell_fd, 0)) {
		errno = pthread_create(&drain->thread, NULL, run, drain);
		drain->running = errno == 0;
	}
	if (!drain->running) {
		int result = error_errno(err, "cannot start the thread that reads perf events");

		perf_drain_free(drain);
		return result;
	}
	*out = drain;
	return 0;
}

int perf_drain_add(struct perf_drain *drain, int fd, size_t ring_bytes, struct error *err)
{
	struct input input = { 0 };
	int result = perf_ring_map(&input.ring, fd, ring_bytes, err);

	if (result < 0)
		return result;
	pthread_mutex_lock(&drain->lock);
	result = input.number = ++drain->last_number;
	if (listen_to(drain, fd, input.number) == 0) {
		*array_push(&drain->inputs) = input;
	} else {
		result = error_errno(err, "cannot wait for perf events");
		perf_ring_unmap(&input.ring);
	}
	pthread_mutex_unlock(&drain->lock);
	return result;
}

void perf_drain_remove(struct perf_drain *drain, int number)
{
	pthread_mutex_lock(&drain->lock);

	struct input *input = find_input(drain, number);

	if (input) {
		input->hung_up = true;
		run_round(drain, UINT64_MAX);
	}
	pthread_mutex_unlock(&drain->lock);
}

void perf_drain_clear(struct perf_drain *drain)
{
	pthread_mutex_lock(&drain->lock);
	if (drain->running)
		run_round(drain, UINT64_MAX);
	array_each(input, &drain->inputs)
		perf_ring_unmap(&input->ring);
	array_free(&drain->inputs);
	pthread_mutex_unlock(&drain->lock);
}

void perf_drain_flush(struct perf_drain *drain)
{
	eventfd_write(drain->bell_fd, 1);
}

struct perf_losses perf_drain_losses(const struct perf_drain *drain)
{
	return (struct perf_losses){ drain->lost_in_kernel, drain->lost_in_queue };
}

void perf_drain_stop(struct perf_drain *drain)
{
	if (!drain->running)
		return;
	drain->stopping = true;
	perf_drain_flush(drain);
	pthread_join(drain->thread, NULL);
	drain->running = false;
}

void perf_drain_free(struct perf_drain *drain)
{
	if (!drain)
		return;
	perf_drain_stop(drain);
	perf_drain_clear(drain);
	array_free(&drain->round);
	close(drain->epoll_fd);
	close(drain->bell_fd);
	pthread_mutex_destroy(&drain->lock);
	free(drain);
}
