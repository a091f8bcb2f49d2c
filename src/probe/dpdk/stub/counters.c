/* Finding and making a thread's counter for a queue, with no lock. Counters are never freed. */
#include "probe/dpdk/stub/stub.h"

#define CACHE_PROBES 16
#define FEWEST_BUCKETS 32

static struct dpdk_counter **cache_place(struct dpdk_side *side, const void *handle, unsigned probe)
{
	return &side->cache[(cache_index(handle) + probe) % (1 << DPDK_CACHE_BITS)];
}

/* The entries look only in the first place, so that goes to whichever thread has the queue now. */
static void promote(struct dpdk_side *side, const void *handle, unsigned probe)
{
	struct dpdk_counter *first = load(*cache_place(side, handle, 0));
	struct dpdk_counter *counter = load(*cache_place(side, handle, probe));

	if (probe && first && counter && first->queue == counter->queue) {
		store(*cache_place(side, handle, 0), counter);
		store(*cache_place(side, handle, probe), first);
	}
}

struct dpdk_counter *whystall_cached_counter(struct dpdk_side *side, const void *handle,
					     uint16_t burst)
{
	for (unsigned probe = 0; probe < CACHE_PROBES; probe++) {
		struct dpdk_counter *counter = load(*cache_place(side, handle, probe));

		if (counter && counter->tid == current_tid(side) && burst <= counter->burst_limit &&
		    (counter->queue == handle || load(counter->queue->driver_queue) == handle)) {
			promote(side, handle, probe);
			return counter;
		}
	}
	return NULL;
}

void whystall_empty_cache(struct dpdk_side *side)
{
	struct dpdk_counter *nobody = &shared()->nobody;

	nobody->clock = &nobody->own_clock;
	nobody->tid = nobody->own_clock.pass = UINT32_MAX;
	for (unsigned i = 0; i < 1 << DPDK_CACHE_BITS; i++)
		store(side->cache[i], nobody);
}

static bool gives_way(const struct dpdk_counter *cached, const struct dpdk_counter *counter)
{
	return !cached || cached == &shared()->nobody ||
	       (cached->tid == counter->tid && cached->queue == counter->queue);
}

static void cache(struct dpdk_side *side, struct dpdk_counter *counter, const void *handle)
{
	unsigned probe = CACHE_PROBES - 1;

	/* If none gives way the last one goes, to be cached again by its thread if that lives. */
	for (unsigned i = CACHE_PROBES; i-- > 0;)
		if (gives_way(load(*cache_place(side, handle, i)), counter))
			probe = i;
	store(*cache_place(side, handle, probe), counter);
}

/* Takes items from a pool and returns the first one's number, or -1. */
static int take(uint32_t *taken, uint32_t count, uint32_t pool_size)
{
	for (uint32_t first = load(*taken); first + count <= pool_size; first = load(*taken))
		if (exchange_if(*taken, first, first + count))
			return (int)first;
	run_out_of_room();
	return -1;
}

static uint16_t largest_batch_for(uint16_t burst)
{
	uint16_t largest = FEWEST_BUCKETS;

	while (largest < burst && largest < DPDK_LARGEST_BATCH)
		largest *= 2;
	return largest;
}

static struct dpdk_counter *new_counter(enum dpdk_direction direction, uint16_t largest_batch)
{
	uint32_t bucket_count = direction == DPDK_RX ? largest_batch + 1 : 0;
	int first_bucket = take(&shared()->buckets_taken, bucket_count, DPDK_BUCKETS);
	int number = first_bucket < 0 ? -1 : take(&shared()->counters_taken, 1, DPDK_COUNTERS);

	if (number < 0)
		return NULL;

	struct dpdk_counter *counter = &shared()->counters[number];

	counter->buckets = &shared()->buckets[first_bucket];
	counter->largest_batch = largest_batch;
	counter->born_tsc = __builtin_ia32_rdtsc();
	for (uint32_t i = 0; i < bucket_count; i++)
		counter->buckets[i].usual_cycles = CLOCK_STRIDE_CYCLES;
	return counter;
}

static struct dpdk_counter *find_counter(struct dpdk_side *side, unsigned queue_number,
					 uint16_t largest_batch)
{
	unsigned side_number = side - shared()->sides;
	uint32_t tid = current_tid(side);
	struct dpdk_counter *counter = shared()->counters;
	struct dpdk_clock *clock = NULL;

	for (uint32_t left = load(shared()->counters_taken); left > 0; left--, counter++) {
		if (load(counter->tid) != tid)
			continue;
		if (counter->side_number == side_number && counter->queue_number == queue_number &&
		    counter->largest_batch >= largest_batch)
			return counter;
		clock = counter->clock;
	}

	counter = new_counter(dpdk_side_direction(side_number), largest_batch);
	if (!counter)
		return NULL;
	counter->queue = &side->queues[queue_number];
	counter->list = &side->lists[queue_number];
	counter->clock = clock ? clock : &counter->own_clock;
	counter->side_number = side_number;
	counter->queue_number = queue_number;
	store(counter->tid, tid);
	return counter;
}

struct dpdk_counter *whystall_make_counter(struct dpdk_side *side, unsigned queue_number,
					   const void *handle, uint16_t burst)
{
	/* A thread that libc did not start has no id to go by. */
	struct dpdk_counter *counter =
		current_tid(side) ? find_counter(side, queue_number, largest_batch_for(burst))
				  : NULL;

	if (!counter)
		return NULL;
	if (counter->burst_limit < burst)
		counter->burst_limit = burst;
	counter->usual_burst = counter->burst_limit < counter->largest_batch
				       ? counter->burst_limit
				       : counter->largest_batch;
	cache(side, counter, handle);
	return counter;
}
