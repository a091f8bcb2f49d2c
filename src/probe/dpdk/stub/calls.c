/*
 * What DPDK calls. Every instruction of the two burst functions is paid on every poll, so they
 * handle only the usual call and leave anything else to prepare_call().
 */
#include "probe/dpdk/stub/stub.h"

#define TX_CALLS_PER_LEASE_CHECK 256
#define ANY_TX_BURST 0

uint16_t whystall_rx_burst(void *driver_queue, void *packets, uint16_t burst,
			   struct dpdk_side *side);
uint16_t whystall_tx_burst(void *driver_queue, void *packets, uint16_t count,
			   struct dpdk_side *side);
uint16_t whystall_rx_callback(uint16_t port, uint16_t queue_number, void *packets, uint16_t count,
			      uint16_t burst, struct dpdk_side *side);
uint16_t whystall_tx_callback(uint16_t port, uint16_t queue_number, void *packets, uint16_t count,
			      struct dpdk_side *side);

static inline struct dpdk_counter *first_guess(struct dpdk_side *side, const void *handle,
					       uint16_t burst)
{
	uint64_t key = counter_key(side);
	struct dpdk_counter *counter = load(shared()->cache[cache_index(key, handle)]);

	if (likely(counter) && likely(counter->key == key) && likely(burst <= counter->burst_limit))
		return counter;
	return NULL;
}

/* The counter, if there is nothing to do for this call but to count it. */
static inline struct dpdk_counter *usual_call(struct dpdk_side *side, void *driver_queue,
					      uint16_t burst)
{
	struct dpdk_counter *counter = first_guess(side, driver_queue, burst);

	if (unlikely(!counter) || unlikely(!stub_is_leased()) ||
	    unlikely(load(counter->queue->driver_queue) != driver_queue))
		return NULL;
	if (unlikely(has_company(counter->list, counter->queue)) && is_quiet(side))
		return NULL;
	return counter;
}

static inline uint16_t count_poll(struct dpdk_counter *counter, uint16_t count)
{
	size_t batch = count;

	if (unlikely(count > counter->largest_batch)) {
		batch = counter->largest_batch;
		counter->totals.excess_packets += count - batch;
	}

	struct dpdk_bucket *bucket = &counter->buckets[batch];
	struct dpdk_clock *clock = counter->clock;

	bucket->polls++;
	clock->countdown_cycles -= bucket->usual_cycles;
	clock->last_poll = bucket;
	return count;
}

static inline bool clock_is_due(const struct dpdk_counter *counter)
{
	return unlikely(counter->clock->countdown_cycles < 0);
}

/* The caller took its pointer from this array, so the search ends before the array does. */
static unsigned find_queue(struct dpdk_side *side, const void *driver_queue)
{
	void **queues = load(*side->fast_queues);
	unsigned number = 0;

	while (number < DPDK_QUEUES && number < side->list_count && queues[number] != driver_queue)
		number++;
	return number < side->list_count ? number : DPDK_QUEUES;
}

struct call {
	struct dpdk_counter *counter; /* NULL if the call is not to be counted */
	unsigned queue_number;
	bool list_was_hidden; /* the program has just added a callback behind the quiet lists */
};

static struct call prepare_call(struct dpdk_side *side, void *driver_queue, uint16_t burst)
{
	struct dpdk_counter *counter = whystall_cached_counter(side, driver_queue, burst);
	unsigned number = counter ? counter->queue_number : find_queue(side, driver_queue);
	struct call call = { .queue_number = number };

	if (number < DPDK_QUEUES && is_quiet(side))
		call.list_was_hidden = has_company(&side->lists[number], &side->queues[number]);
	if (call.list_was_hidden || number == DPDK_QUEUES)
		whystall_end_quiet(side);

	if (!is_on()) {
		whystall_give_back(side);
	} else if (counter) {
		call.counter = counter;
	} else if (number == DPDK_QUEUES) {
		run_out_of_room();
	} else {
		store(side->queues[number].driver_queue, driver_queue);
		call.counter = whystall_make_counter(side, number, driver_queue, burst);
	}
	return call;
}

static __attribute__((noinline)) uint16_t
whystall_unusual_rx(void *driver_queue, void *packets, uint16_t burst, struct dpdk_side *side)
{
	struct dpdk_counter *counter = usual_call(side, driver_queue, burst);

	if (!counter || !is_on())
		counter = prepare_call(side, driver_queue, burst).counter;
	if (!counter)
		return load(side->driver)(driver_queue, packets, burst);
	if (clock_is_due(counter))
		whystall_read_clock(counter);
	return count_poll(counter, load(side->driver)(driver_queue, packets, burst));
}

uint16_t whystall_rx_burst(void *driver_queue, void *packets, uint16_t burst,
			   struct dpdk_side *side)
{
	struct dpdk_counter *counter = usual_call(side, driver_queue, burst);

	if (unlikely(!counter) || clock_is_due(counter))
		return whystall_unusual_rx(driver_queue, packets, burst, side);
	return count_poll(counter, load(side->driver)(driver_queue, packets, burst));
}

static inline uint16_t count_tx(struct dpdk_counter *counter, uint16_t offered, uint16_t accepted)
{
	counter->totals.tx_calls++;
	counter->totals.offered_packets += offered;
	counter->totals.refused_packets += (uint16_t)(offered - accepted);
	return accepted;
}

static inline bool lease_check_is_due(const struct dpdk_counter *counter)
{
	return unlikely(counter->totals.tx_calls % TX_CALLS_PER_LEASE_CHECK == 0);
}

/* Tx callbacks come before the driver, so DPDK has already passed over this burst's. */
static uint16_t run_hidden_callbacks(struct dpdk_side *side, unsigned queue_number, void *packets,
				     uint16_t count)
{
	typedef uint16_t (*tx_callback)(uint16_t, uint16_t, void *, uint16_t, void *);
	unsigned port = dpdk_side_port(side - shared()->sides);

	for (struct dpdk_callback *callback = load(side->lists[queue_number]); callback;
	     callback = load(callback->next))
		count = ((tx_callback)callback->function)(port, queue_number, packets, count,
							  callback->context);
	return count;
}

static __attribute__((noinline)) uint16_t
whystall_unusual_tx(void *driver_queue, void *packets, uint16_t count, struct dpdk_side *side)
{
	struct call call = prepare_call(side, driver_queue, ANY_TX_BURST);

	if (call.list_was_hidden && !load(side->quiet_lists[call.queue_number]))
		count = run_hidden_callbacks(side, call.queue_number, packets, count);
	if (!call.counter)
		return load(side->driver)(driver_queue, packets, count);
	stub_check_lease(__builtin_ia32_rdtsc());
	return count_tx(call.counter, count, load(side->driver)(driver_queue, packets, count));
}

uint16_t whystall_tx_burst(void *driver_queue, void *packets, uint16_t count,
			   struct dpdk_side *side)
{
	struct dpdk_counter *counter = usual_call(side, driver_queue, ANY_TX_BURST);

	if (unlikely(!counter) || lease_check_is_due(counter))
		return whystall_unusual_tx(driver_queue, packets, count, side);
	return count_tx(counter, count, load(side->driver)(driver_queue, packets, count));
}

static inline struct dpdk_counter *callback_counter(struct dpdk_side *side, unsigned queue_number,
						    uint16_t burst)
{
	struct dpdk_queue *queue = &side->queues[queue_number];
	struct dpdk_counter *counter = first_guess(side, queue, burst);

	if (likely(counter) && likely(counter->queue == queue))
		return counter;
	if (!is_on())
		return NULL;
	counter = whystall_cached_counter(side, queue, burst);
	return counter ? counter : whystall_make_counter(side, queue_number, queue, burst);
}

/* Whether this queue's calls pass through the stub's entry, which leaves the callback no work. */
static bool entry_counts(struct dpdk_side *side, unsigned queue_number)
{
	struct dpdk_queue *queue = &side->queues[queue_number];

	if (!load(queue->driver_queue))
		return false;
	/* Someone has replaced the entry. If they wrap it, it will leave its mark again. */
	if (load(*side->fast_function) != side->entry)
		store(queue->driver_queue, NULL);
	else if (load(side->quiet_lists[queue_number]) && !queue->callback.next)
		store(side->quiet_lists[queue_number], NULL);
	return true;
}

uint16_t whystall_rx_callback(uint16_t port __attribute__((unused)), uint16_t queue_number,
			      void *packets __attribute__((unused)), uint16_t count, uint16_t burst,
			      struct dpdk_side *side)
{
	if (unlikely(!stub_is_leased()))
		return count;
	if (side->fast_function) {
		whystall_take_over(side);
		if (entry_counts(side, queue_number))
			return count;
	}

	struct dpdk_counter *counter = callback_counter(side, queue_number, burst);

	if (unlikely(!counter))
		return count;
	if (clock_is_due(counter))
		whystall_read_clock(counter);
	return count_poll(counter, count);
}

uint16_t whystall_tx_callback(uint16_t port __attribute__((unused)), uint16_t queue_number,
			      void *packets __attribute__((unused)), uint16_t count,
			      struct dpdk_side *side)
{
	if (unlikely(!stub_is_leased()))
		return count;
	if (side->fast_function) {
		bool swapped = whystall_take_over(side);

		if (entry_counts(side, queue_number) || swapped)
			return count;
	}

	struct dpdk_counter *counter = callback_counter(side, queue_number, ANY_TX_BURST);

	if (unlikely(!counter))
		return count;
	if (lease_check_is_due(counter))
		stub_check_lease(__builtin_ia32_rdtsc());
	count_tx(counter, count, count);
	counter->totals.unanswered_packets += count;
	return count;
}
