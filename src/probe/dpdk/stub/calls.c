/* What DPDK calls: our callbacks and, by way of entries.S, the stand-ins for burst functions. */
#include "probe/dpdk/stub/stub.h"

#define TX_CALLS_PER_LEASE_CHECK 256
#define ANY_TX_BURST 0

#define UNUSED __attribute__((unused))

uint16_t whystall_rx_burst(void *driver_queue, void *packets, uint16_t burst,
			   struct dpdk_side *side);
uint16_t whystall_rx_in_company(struct dpdk_counter *counter, uint16_t count,
				struct dpdk_side *side);
uint16_t whystall_tx_burst(void *driver_queue, void *packets, uint16_t count,
			   struct dpdk_side *side);
uint16_t whystall_count_tx(struct dpdk_counter *counter, void *packets, uint16_t offered,
			   uint16_t accepted);
uint16_t whystall_rx_callback(uint16_t port, uint16_t queue_number, void *packets, uint16_t count,
			      uint16_t burst, struct dpdk_side *side);
uint16_t whystall_tx_callback(uint16_t port, uint16_t queue_number, void *packets, uint16_t count,
			      struct dpdk_side *side);

static uint16_t count_trial_poll(struct dpdk_counter *counter, uint64_t began_tsc, uint16_t count,
				 uint16_t burst)
{
	whystall_trial_poll(counter, began_tsc, count_poll(counter, count), burst);
	return count;
}

/* The call itself is counted last: whystall reads the rest when it sees that count grow. */
uint16_t whystall_count_tx(struct dpdk_counter *counter, void *packets, uint16_t offered,
			   uint16_t accepted)
{
	struct dpdk_totals *totals = &counter->totals;

	if (totals->tx_calls % TX_CALLS_PER_LEASE_CHECK == 0)
		stub_check_lease(__builtin_ia32_rdtsc());
	totals->offered_packets += offered;
	if (accepted < offered)
		whystall_note_refusal(counter, packets, offered, accepted);
	store(totals->tx_calls, totals->tx_calls + 1);
	return accepted;
}

struct call {
	struct dpdk_counter *counter; /* NULL if the call is not to be counted */
	unsigned queue_number;
	bool list_was_hidden; /* the program has just added a callback behind the quiet lists */
};

static inline struct call prepare_call(struct dpdk_side *side, void *driver_queue, uint16_t burst)
{
	struct dpdk_counter *counter = whystall_cached_counter(side, driver_queue, burst);
	unsigned number = counter ? counter->queue_number : find_queue(side, driver_queue);
	struct call call = { .queue_number = number };

	if (number < DPDK_QUEUES && is_quiet(side))
		call.list_was_hidden = has_company(&side->lists[number], &side->queues[number]);
	if (number == DPDK_QUEUES)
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

uint16_t whystall_rx_burst(void *driver_queue, void *packets, uint16_t burst,
			   struct dpdk_side *side)
{
	struct call call = prepare_call(side, driver_queue, burst);
	struct dpdk_counter *counter = call.counter;

	if (call.list_was_hidden)
		whystall_end_quiet(side);
	if (!counter)
		return side->driver(driver_queue, packets, burst);
	if (!counter->clock->pass && unlikely(is_on_trial(counter->clock))) {
		uint64_t began_tsc = __builtin_ia32_rdtsc();

		return count_trial_poll(counter, began_tsc,
					side->driver(driver_queue, packets, burst), burst);
	}
	if (!counter->clock->pass)
		whystall_read_clock(counter);
	return count_poll(counter, side->driver(driver_queue, packets, burst));
}

/* The end of a poll whose entry found the lists quiet, and our callback not alone on its own. */
uint16_t whystall_rx_in_company(struct dpdk_counter *counter, uint16_t count,
				struct dpdk_side *side)
{
	if (has_company(counter->list, counter->queue))
		whystall_end_quiet(side);
	return count_poll(counter, count);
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

/*
 * For this queue alone, by way of our callback at the head of its list. To end the quiet for all
 * would cheat another thread that has just passed over its own list, and has yet to get here.
 */
static void show_tx_list(struct dpdk_side *side, unsigned queue_number)
{
	struct dpdk_callback *ours = &side->queues[queue_number].callback;

	if (is_on() && load(side->lists[queue_number]) == ours)
		store(side->quiet_lists[queue_number], ours);
	else
		whystall_end_quiet(side);
}

uint16_t whystall_tx_burst(void *driver_queue, void *packets, uint16_t count,
			   struct dpdk_side *side)
{
	struct call call = prepare_call(side, driver_queue, ANY_TX_BURST);

	if (call.list_was_hidden && !load(side->quiet_lists[call.queue_number]))
		count = run_hidden_callbacks(side, call.queue_number, packets, count);
	if (call.list_was_hidden)
		show_tx_list(side, call.queue_number);
	if (call.counter)
		whystall_judge_refusal(call.counter, packets, count);

	uint16_t accepted = side->driver(driver_queue, packets, count);

	if (call.counter)
		whystall_count_tx(call.counter, packets, count, accepted);
	return accepted;
}

/* The usual state where the program has callbacks of its own, and so keeps ours running too. */
static inline bool is_handed_over(const struct dpdk_side *side, unsigned queue_number)
{
	return *side->fast_function == side->entry && side->queues[queue_number].driver_queue &&
	       !side->quiet_lists[queue_number];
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
	else if (!is_quiet(side) || !queue->callback.next)
		store(side->quiet_lists[queue_number], NULL);
	return true;
}

static struct dpdk_counter *callback_counter(struct dpdk_side *side, unsigned queue_number,
					     uint16_t burst)
{
	struct dpdk_queue *queue = &side->queues[queue_number];
	struct dpdk_counter *counter = whystall_cached_counter(side, queue, burst);

	return counter ? counter : whystall_make_counter(side, queue_number, queue, burst);
}

static __attribute__((noinline)) uint16_t whystall_unusual_callback(struct dpdk_side *side,
								    unsigned queue_number,
								    uint16_t count, uint16_t burst)
{
	if (!is_on())
		return count;
	if (side->fast_function) {
		whystall_take_over(side);
		if (entry_counts(side, queue_number))
			return count;
	}

	struct dpdk_counter *counter = callback_counter(side, queue_number, burst);

	if (!counter)
		return count;
	if (!counter->clock->pass && unlikely(is_on_trial(counter->clock)))
		return count_trial_poll(counter, __builtin_ia32_rdtsc(), count, burst);
	if (!counter->clock->pass)
		whystall_read_clock(counter);
	return count_poll(counter, count);
}

uint16_t whystall_rx_callback(uint16_t port UNUSED, uint16_t queue_number, void *packets UNUSED,
			      uint16_t count, uint16_t burst, struct dpdk_side *side)
{
	if (unlikely(side->fast_function))
		return is_handed_over(side, queue_number)
			       ? count
			       : whystall_unusual_callback(side, queue_number, count, burst);

	uint32_t tid = current_tid(side);
	struct dpdk_queue *queue = &side->queues[queue_number];
	struct dpdk_counter *counter = side->cache[cache_index(queue)];

	if (likely(counter) && likely(counter->queue == queue) &&
	    likely(counter->clock->pass == tid) && likely(burst <= counter->burst_limit))
		return count_poll(counter, count);
	return whystall_unusual_callback(side, queue_number, count, burst);
}

uint16_t whystall_tx_callback(uint16_t port UNUSED, uint16_t queue_number, void *packets UNUSED,
			      uint16_t count, struct dpdk_side *side)
{
	if ((side->fast_function && is_handed_over(side, queue_number)) || !is_on())
		return count;
	if (side->fast_function) {
		bool swapped = whystall_take_over(side);

		if (entry_counts(side, queue_number) || swapped)
			return count;
	}

	struct dpdk_counter *counter = callback_counter(side, queue_number, ANY_TX_BURST);

	if (counter) {
		counter->totals.unanswered_packets += count;
		whystall_count_tx(counter, NULL, count, count);
	}
	return count;
}
