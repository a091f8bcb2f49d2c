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
#include "collect/perf/decode.h"

#define WAKEUPS_AT_ONCE 64

struct input {
	struct perf_ring ring;
	bool hung_up;
	uint64_t seen; /* the head, as of the last round */
	uint64_t taken;
};

struct entry {
	uint64_t time_ns;
	uint64_t position;
	const struct perf_ring *ring;
};

struct perf_drain {
	struct perf_queue *queue;
	perf_sample_bytes_fn *sample_bytes;
	int epoll_fd;
	int bell_fd;
	pthread_t thread;
	bool running;
	_Atomic bool stopping;
	_Atomic uint64_t lost_in_kernel;
	_Atomic uint64_t lost_in_queue;

	pthread_mutex_t inputs_lock;
	ARRAY(struct input) inputs;
	ARRAY(struct entry) round;
	uint64_t spare[PERF_RECORD_MAX_BYTES / sizeof(uint64_t)];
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
		const struct perf_event_header *record =
			perf_ring_record(&input->ring, input->taken, drain->spare);
		uint64_t time_ns = perf_origin(record)->time_ns;

		/* No record waits twice, whatever its stamp says. */
		if (time_ns > until_ns && input->taken >= input->seen)
			break;
		*array_push(&drain->round) = (struct entry){ time_ns, input->taken, &input->ring };
		input->taken += record->size;
	}
	input->seen = head;
}

static void forward(struct perf_drain *drain, const struct perf_event_header *record)
{
	if (record->type == PERF_RECORD_LOST) {
		drain->lost_in_kernel += ((const struct perf_lost *)record)->count;
		return;
	}

	bool is_sample = record->type == PERF_RECORD_SAMPLE;
	size_t bytes = is_sample ? drain->sample_bytes(record) : record->size;

	if (!perf_queue_put(drain->queue, record, bytes))
		drain->lost_in_queue++;
}

static void release_inputs(struct perf_drain *drain)
{
	size_t kept = 0;

	array_each(input, &drain->inputs) {
		perf_ring_release(&input->ring, input->taken);
		if (input->hung_up && input->taken == input->seen)
			perf_ring_unmap(&input->ring);
		else
			drain->inputs.items[kept++] = *input;
	}
	drain->inputs.count = kept;
}

static void run_round(struct perf_drain *drain, uint64_t until_ns)
{
	pthread_mutex_lock(&drain->inputs_lock);
	drain->round.count = 0;
	array_each(input, &drain->inputs)
		gather(drain, input, until_ns);
	array_sort(&drain->round, compare_entries);
	array_each(entry, &drain->round)
		forward(drain, perf_ring_record(entry->ring, entry->position, drain->spare));
	release_inputs(drain);
	pthread_mutex_unlock(&drain->inputs_lock);
}

/* A ring is known by its address, since the caller may have closed and reused its descriptor. */
static void note_hang_up(struct perf_drain *drain, const void *control)
{
	pthread_mutex_lock(&drain->inputs_lock);
	array_each(input, &drain->inputs)
		input->hung_up |= input->ring.control == control;
	pthread_mutex_unlock(&drain->inputs_lock);
}

/* Returns false when told to stop. */
static bool await_round(struct perf_drain *drain)
{
	struct epoll_event wakeups[WAKEUPS_AT_ONCE];
	int count = epoll_wait(drain->epoll_fd, wakeups, LENGTH(wakeups), -1);

	for (int i = 0; i < count; i++) {
		if (wakeups[i].events & EPOLLHUP)
			note_hang_up(drain, wakeups[i].data.ptr);
	}
	return !drain->stopping;
}

static void *run(void *argument)
{
	struct perf_drain *drain = argument;

	pthread_setname_np(pthread_self(), "whystall-drain");
	while (await_round(drain)) {
		run_round(drain, clock_now_ns());
		perf_queue_publish(drain->queue);
	}
	run_round(drain, UINT64_MAX);
	perf_queue_end(drain->queue);
	return NULL;
}

static int listen_to(struct perf_drain *drain, int fd, void *tag)
{
	struct epoll_event interest = { .events = EPOLLIN | EPOLLET, .data.ptr = tag };

	return epoll_ctl(drain->epoll_fd, EPOLL_CTL_ADD, fd, &interest);
}

int perf_drain_start(struct perf_drain **out, struct perf_queue *queue,
		     perf_sample_bytes_fn *sample_bytes, struct error *err)
{
	struct perf_drain *drain = alloc_zeroed(1, sizeof(*drain));

	drain->queue = queue;
	drain->sample_bytes = sample_bytes;
	pthread_mutex_init(&drain->inputs_lock, NULL);
	drain->epoll_fd = epoll_create1(EPOLL_CLOEXEC);
	drain->bell_fd = eventfd(0, EFD_CLOEXEC);
	if (drain->epoll_fd >= 0 && drain->bell_fd >= 0 &&
	    !listen_to(drain, drain->bell_fd, NULL)) {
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
	pthread_mutex_lock(&drain->inputs_lock);
	if (listen_to(drain, fd, input.ring.control) == 0) {
		*array_push(&drain->inputs) = input;
	} else {
		result = error_errno(err, "cannot wait for perf events");
		perf_ring_unmap(&input.ring);
	}
	pthread_mutex_unlock(&drain->inputs_lock);
	return result;
}

void perf_drain_clear(struct perf_drain *drain)
{
	pthread_mutex_lock(&drain->inputs_lock);
	array_each(input, &drain->inputs)
		perf_ring_unmap(&input->ring);
	array_free(&drain->inputs);
	pthread_mutex_unlock(&drain->inputs_lock);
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
	pthread_mutex_destroy(&drain->inputs_lock);
	free(drain);
}
