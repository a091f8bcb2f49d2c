/*
 * Polls of event ports, counted and timed as those of Rx queues are, on the same clock. A device
 * has two sides: the first has the counters and the burst function, and the second only the
 * function for a single event.
 */
#include "probe/dpdk/stub/stub.h"

typedef uint16_t (*dequeue_burst)(void *port, void *events, uint16_t burst, uint64_t timeout);
typedef uint16_t (*dequeue_one)(void *port, void *event, uint64_t timeout);

uint16_t whystall_dequeue_burst(void *port, void *events, uint16_t burst, uint64_t timeout,
				struct dpdk_side *side);
uint16_t whystall_dequeue_one(void *port, void *event, uint64_t timeout, struct dpdk_side *side);

/* By way of void (*)(void), which may stand for any function. */
#define driver_as(type, side) ((type)(void (*)(void))(side)->driver)

/* The counter, if this is the usual call: the same thread as before, and its clock is not due. */
static inline struct dpdk_counter *usual_counter(struct dpdk_side *side, void *port, uint16_t burst)
{
	struct dpdk_counter *counter = load(side->cache[cache_index(port)]);

	return likely(counter && counter->clock->pass == current_tid(side) && counter->queue &&
		      counter->queue->driver_queue == port && burst <= counter->burst_limit)
		       ? counter
		       : NULL;
}

static struct dpdk_counter *find_counter(struct dpdk_side *side, void *port, uint16_t burst)
{
	struct dpdk_counter *counter = whystall_cached_counter(side, port, burst);

	if (counter)
		return counter;

	unsigned number = find_queue(side, port);

	/* The device was stopped since the caller took its port. */
	if (number == DPDK_QUEUES)
		return NULL;
	store(side->queues[number].driver_queue, port);
	return whystall_make_counter(side, number, port, burst);
}

/* Returns NULL if the poll is not to be counted. A trial keeps the clock to itself. */
static __attribute__((noinline)) struct dpdk_counter *begin_poll(struct dpdk_side *side, void *port,
								 uint16_t burst)
{
	if (!is_on()) {
		for (struct dpdk_side *each = side; each <= side + 1; each++)
			if (each->fast_function)
				exchange_if(*each->fast_function, each->entry, load(each->driver));
		return NULL;
	}

	struct dpdk_counter *counter = find_counter(side, port, burst);

	if (counter && !counter->clock->pass && !is_on_trial(counter->clock))
		whystall_read_clock(counter);
	return counter;
}

/*
 * With a timeout the driver may have waited, which is neither work nor a stall. So the clock starts
 * afresh here, and is read again as the next poll begins.
 */
static __attribute__((noinline)) void leave_out_wait(struct dpdk_counter *counter)
{
	struct dpdk_clock *clock = counter->clock;

	if (is_on_trial(clock))
		return;
	clock->last_poll = NULL;
	whystall_read_clock(counter);
	clock->countdown_cycles = clock->allowed_cycles = 0;
}

static inline uint16_t end_poll(struct dpdk_counter *counter, uint16_t count, uint64_t timeout)
{
	if (unlikely(!counter))
		return count;
	if (unlikely(timeout))
		leave_out_wait(counter);
	return count_poll(counter, count);
}

uint16_t whystall_dequeue_burst(void *port, void *events, uint16_t burst, uint64_t timeout,
				struct dpdk_side *side)
{
	struct dpdk_counter *counter =
		usual_counter(side, port, burst) ?: begin_poll(side, port, burst);

	return end_poll(counter, driver_as(dequeue_burst, side)(port, events, burst, timeout),
			timeout);
}

uint16_t whystall_dequeue_one(void *port, void *event, uint64_t timeout, struct dpdk_side *side)
{
	struct dpdk_counter *counter = usual_counter(side, port, 1) ?: begin_poll(side, port, 1);

	return end_poll(counter, driver_as(dequeue_one, side + 1)(port, event, timeout), timeout);
}
