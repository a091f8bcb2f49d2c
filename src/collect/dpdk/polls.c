/* The target can write anything into the counters, so each is copied once and then checked. */
#include "collect/dpdk/polls.h"

#include <sys/param.h>

#include "base/clock.h"
#include "collect/dpdk/gaps.h"
#include "collect/tids.h"
#include "probe/dpdk/sides.h"

#define PID_LIMIT (1 << 22)

/* How long a thread may go without polling, runnable or asleep, and still be taken for a poller. */
#define LONGEST_HOLD_UP_NS (500 * NS_PER_MS)
#define LONGEST_NAP_NS (5 * NS_PER_MS)

/* What was last read of one counter. */
struct reading {
	bool known;
	pid_t tid;
	uint64_t stall_max_cycles;
	uint64_t cpu_plus_one; /* where it last polled */
	struct dpdk_totals totals;
};

struct instant {
	uint64_t ns;
	uint64_t tsc;
};

struct polls {
	struct collection *collection;
	const struct area *area;
	const struct dpdk_shared *shared;
	struct tids tids;
	bool saw_rx, saw_tx, saw_unanswered_tx;

	struct instant opened;
	double ns_per_cycle;
	uint64_t from_ns, to_ns; /* the span being read */
	bool last;

	uint64_t stalls_read;
	ARRAY(struct dpdk_stall) stalls; /* of this tick */
	struct reading readings[DPDK_COUNTERS];
	struct dpdk_bucket buckets[DPDK_BUCKETS];
};

/* The closest of a few tries, since we may be preempted between the two clocks. */
static struct instant read_instant(void)
{
	struct instant best = { 0 };
	uint64_t least_cycles = UINT64_MAX;

	for (int i = 0; i < 3; i++) {
		struct instant instant = { .tsc = clock_read_tsc() };

		instant.ns = clock_now_ns();

		uint64_t cycles = clock_read_tsc() - instant.tsc;

		if (cycles < least_cycles) {
			least_cycles = cycles;
			best = instant;
		}
	}
	return best;
}

static uint64_t to_ns(const struct polls *polls, uint64_t cycles)
{
	return (uint64_t)MIN((double)cycles * polls->ns_per_cycle, (double)INT64_MAX);
}

static uint64_t time_of(const struct polls *polls, uint64_t tsc)
{
	return tsc > polls->opened.tsc ? polls->opened.ns + to_ns(polls, tsc - polls->opened.tsc)
				       : 0;
}

static uint64_t growth(uint64_t *before, uint64_t now)
{
	uint64_t grown = now > *before ? now - *before : 0;

	*before = now;
	return grown;
}

/* The number of the array's item that a pointer of the target's points into. May be too large. */
static uint64_t item_number(const struct polls *polls, const void *pointer, const void *array,
			    size_t item_bytes)
{
	return ((uintptr_t)pointer - dpdk_address(polls->area, array)) / item_bytes;
}

/* When the counter's thread last read its clock, which it does every few tens of microseconds. */
static uint64_t last_poll_ns(const struct polls *polls, const struct dpdk_counter *counter)
{
	const struct dpdk_counter *counters = polls->shared->counters;
	uint64_t owner = item_number(polls, counter->clock, counters, sizeof(*counters));

	return owner < DPDK_COUNTERS ? time_of(polls, counters[owner].own_clock.read_tsc) : 0;
}

/* The CPU that the thread polls on, or -1 if it has gone or has turned to something else. */
static int polling_cpu(const struct polls *polls, const struct dpdk_counter *counter, pid_t tid)
{
	uint64_t polled_ns = last_poll_ns(polls, counter);
	struct proc_stat stat;

	if (polls->last || polled_ns + LONGEST_HOLD_UP_NS < polls->to_ns || !tid ||
	    proc_stat(polls->tids.pid, tid, &stat) < 0 || stat.state == 'Z')
		return -1;
	return stat.state == 'R' || polled_ns + LONGEST_NAP_NS > polls->to_ns ? stat.cpu : -1;
}

/* The span runs from the counter's first call and, if the polling is over, to the last poll. */
static void set_span(const struct polls *polls, struct record *record,
		     const struct dpdk_counter *counter, bool ended)
{
	uint64_t born_ns = time_of(polls, counter->born_tsc);
	uint64_t start_ns = born_ns < polls->to_ns ? MAX(born_ns, polls->from_ns) : polls->from_ns;
	uint64_t polled_ns = last_poll_ns(polls, counter);

	record->time_ns = polls->to_ns;
	if (ended && polled_ns > start_ns && polled_ns < polls->to_ns)
		record->time_ns = polled_ns;
	record->span_ns = record->time_ns - start_ns;
}

struct batches {
	uint64_t polls[DPDK_LARGEST_BATCH + 1];
	uint64_t timed_polls[DPDK_LARGEST_BATCH + 1];
	uint64_t timed_ns[DPDK_LARGEST_BATCH + 1];
};

/* Fills in what the buckets tell, and returns the number of polls. */
static uint64_t read_buckets(struct polls *polls, const struct dpdk_counter *counter,
			     struct batches *batches, struct dpdk_rx_record *rx)
{
	const struct dpdk_bucket *pool = polls->shared->buckets;
	uint64_t first = item_number(polls, counter->buckets, pool, sizeof(*pool));
	size_t count = counter->largest_batch + 1;
	uint32_t usual_cycles = 0;
	uint64_t total = 0;

	if (count > LENGTH(batches->polls) || first + count > DPDK_BUCKETS)
		return 0;
	for (size_t size = 0; size < count; size++) {
		struct dpdk_bucket now = pool[first + size],
				   *before = &polls->buckets[first + size];

		batches->polls[size] = growth(&before->polls, now.polls);
		batches->timed_polls[size] = growth(&before->timed_polls, now.timed_polls);
		batches->timed_ns[size] =
			to_ns(polls, growth(&before->timed_cycles, now.timed_cycles));
		total += batches->polls[size];
		rx->packets += size * batches->polls[size];
		if (batches->polls[size] && now.learned)
			usual_cycles = MAX(usual_cycles, now.usual_cycles);
	}
	rx->batches = (struct counts){ batches->polls, count };
	rx->timed_polls = (struct counts){ batches->timed_polls, count };
	rx->timed_ns = (struct counts){ batches->timed_ns, count };
	rx->stall_threshold_ns = to_ns(polls, dpdk_stall_threshold(usual_cycles));
	return total;
}

/* No thread makes a call every nanosecond, even allowing for a tick that reads late. */
static bool is_possible(const struct polls *polls, uint64_t calls)
{
	return calls > 0 && calls < polls->to_ns - polls->from_ns + NS_PER_S;
}

static uint64_t recorded_port(unsigned side_number)
{
	unsigned port = dpdk_side_port(side_number);

	return port < DPDK_PORTS ? port : DPDK_FIRST_EVENT_DEVICE + port - DPDK_PORTS;
}

static void put_rx(struct polls *polls, const struct dpdk_counter *counter, struct reading *reading)
{
	struct record record = { .type = RECORD_DPDK_RX };
	struct dpdk_rx_record *rx = &record.dpdk_rx;
	struct dpdk_totals *before = &reading->totals;
	struct batches batches;
	bool polled = is_possible(polls, read_buckets(polls, counter, &batches, rx));
	int cpu = polling_cpu(polls, counter, reading->tid);

	if (cpu >= 0) {
		CPU_SET(cpu, &polls->collection->polled_cpus);
		reading->cpu_plus_one = cpu + 1;
	}
	if (reading->tid && (polled || cpu >= 0))
		timed_calls_add_thread(&polls->collection->timed, polls->tids.pid, reading->tid);
	if (!polled)
		return;
	set_span(polls, &record, counter, cpu < 0);
	rx->pid = polls->tids.pid;
	rx->port = recorded_port(counter->side_number);
	rx->queue = counter->queue_number;
	rx->tid = reading->tid;
	rx->burst_limit = counter->burst_limit;
	rx->packets += growth(&before->excess_packets, counter->totals.excess_packets);
	rx->stalls = growth(&before->stalls, counter->totals.stalls);
	rx->stall_ns = to_ns(polls, growth(&before->stall_cycles, counter->totals.stall_cycles));
	/* The mean stands in for the longest if that has dropped out of the log. */
	if (rx->stalls)
		rx->stall_max_ns =
			MAX(to_ns(polls, reading->stall_max_cycles), rx->stall_ns / rx->stalls);
	reading->stall_max_cycles = 0;
	rx->stall_watched_ns = record.span_ns;
	polls->saw_rx = true;
	writer_put(polls->collection->writer, &record);
}

/* Takes no more than the limit. The rest, of a call that is being counted, comes next time. */
static uint64_t growth_up_to(uint64_t *before, uint64_t now, uint64_t limit)
{
	return growth(before, MIN(now, *before + limit));
}

static void put_tx(struct polls *polls, const struct dpdk_counter *counter, struct reading *reading)
{
	const struct dpdk_totals *now = &counter->totals;
	struct dpdk_totals *before = &reading->totals;
	struct record record = { .type = RECORD_DPDK_TX };
	struct dpdk_tx_record *tx = &record.dpdk_tx;

	tx->calls = growth(&before->tx_calls, now->tx_calls);
	if (!is_possible(polls, tx->calls))
		return;
	set_span(polls, &record, counter, polling_cpu(polls, counter, reading->tid) < 0);
	tx->pid = polls->tids.pid;
	tx->port = dpdk_side_port(counter->side_number);
	tx->queue = counter->queue_number;
	tx->tid = reading->tid;
	tx->offered_packets = growth(&before->offered_packets, now->offered_packets);
	tx->unanswered_packets = growth_up_to(&before->unanswered_packets, now->unanswered_packets,
					      tx->offered_packets);
	tx->accepted_packets = tx->offered_packets - tx->unanswered_packets;
	tx->accepted_packets -=
		growth_up_to(&before->refused_packets, now->refused_packets, tx->accepted_packets);
	tx->retried_packets = growth(&before->retried_packets, now->retried_packets);
	tx->abandoned_packets = growth(&before->abandoned_packets, now->abandoned_packets);
	polls->saw_tx = true;
	polls->saw_unanswered_tx |= tx->unanswered_packets > 0;
	writer_put(polls->collection->writer, &record);
}

static size_t counters_taken(const struct polls *polls)
{
	uint32_t taken = __atomic_load_n(&polls->shared->counters_taken, __ATOMIC_ACQUIRE);

	return MIN(taken, DPDK_COUNTERS);
}

static void put_counter(struct polls *polls, size_t number)
{
	if (!__atomic_load_n(&polls->shared->counters[number].tid, __ATOMIC_ACQUIRE))
		return;

	struct dpdk_counter counter = AREA_COPY(polls->shared->counters[number]);
	struct reading *reading = &polls->readings[number];

	if (counter.side_number >= DPDK_ALL_SIDES || counter.queue_number >= DPDK_QUEUES ||
	    counter.tid >= PID_LIMIT)
		return;
	if (!reading->known)
		reading->tid = tids_translate(&polls->tids, (pid_t)counter.tid);
	reading->known = true;
	if (dpdk_side_direction(counter.side_number) == DPDK_RX)
		put_rx(polls, &counter, reading);
	else if (counter.side_number < DPDK_SIDES)
		put_tx(polls, &counter, reading);
}

static void read_stall_log(struct polls *polls)
{
	uint64_t logged = __atomic_load_n(&polls->shared->stalls_logged, __ATOMIC_ACQUIRE);
	uint64_t fresh = growth(&polls->stalls_read, logged);

	for (uint64_t back = MIN(fresh, DPDK_STALL_LOG); back > 0; back--) {
		const struct dpdk_stall *entry =
			&polls->shared->stall_log[(logged - back) % DPDK_STALL_LOG];

		/* It is still being written, or has been written over. */
		if (__atomic_load_n(&entry->serial, __ATOMIC_ACQUIRE) != logged - back + 1)
			continue;

		struct dpdk_stall stall = *entry;
		struct reading *reading = &polls->readings[stall.counter_number % DPDK_COUNTERS];

		reading->stall_max_cycles = MAX(reading->stall_max_cycles, stall.cycles);
		*array_push(&polls->stalls) = stall;
	}
}

/* Once the counters have been read, since they tell whose each stall is. */
static void put_gaps(struct polls *polls)
{
	uint64_t now_ns = clock_now_ns();
	found_gaps gaps = { 0 };

	array_each(stall, &polls->stalls) {
		const struct reading *reading =
			&polls->readings[stall->counter_number % DPDK_COUNTERS];
		struct slow_span span = { reading->tid, time_of(polls, stall->from_tsc),
					  time_of(polls, stall->to_tsc), 0, true };

		if (!span.tid || !span.start_ns || span.end_ns <= span.start_ns ||
		    span.end_ns > now_ns)
			continue;

		uint64_t gap_ns = MIN(to_ns(polls, stall->cycles), span.end_ns - span.start_ns);

		*array_push(&gaps) =
			(struct found_gap){ span, { span.tid, gap_ns, reading->cpu_plus_one } };
	}
	array_free(&polls->stalls);
	gaps_put(polls->collection, &gaps);
}

void polls_put(struct polls *polls, uint64_t now_ns, bool last)
{
	struct instant now = read_instant();

	if (now_ns <= polls->to_ns)
		return;
	polls->ns_per_cycle =
		(double)(now.ns - polls->opened.ns) / (double)(now.tsc - polls->opened.tsc);
	polls->from_ns = polls->to_ns;
	polls->to_ns = now_ns;
	polls->last = last;
	read_stall_log(polls);
	for (size_t i = 0; i < counters_taken(polls); i++)
		put_counter(polls, i);
	put_gaps(polls);
	tids_forget(&polls->tids);
}

struct polls *polls_open(struct collection *collection, pid_t pid, const struct area *area)
{
	struct polls *polls = alloc_zeroed(1, sizeof(*polls));
	const struct dpdk_shared *shared = area->data;
	uint32_t buckets_taken = __atomic_load_n(&shared->buckets_taken, __ATOMIC_ACQUIRE);

	polls->collection = collection;
	polls->area = area;
	collection->finds_gaps = true;
	polls->shared = shared;
	tids_init(&polls->tids, pid);
	polls->opened = read_instant();
	polls->to_ns = polls->opened.ns;
	polls->stalls_read = shared->stalls_logged;
	memcpy(polls->buckets, shared->buckets,
	       MIN(buckets_taken, DPDK_BUCKETS) * sizeof(*polls->buckets));
	for (size_t i = 0; i < counters_taken(polls); i++)
		polls->readings[i].totals = shared->counters[i].totals;
	return polls;
}

bool polls_saw_rx(const struct polls *polls)
{
	return polls->saw_rx;
}

bool polls_saw_tx(const struct polls *polls)
{
	return polls->saw_tx;
}

bool polls_saw_unanswered_tx(const struct polls *polls)
{
	return polls->saw_unanswered_tx;
}

void polls_close(struct polls *polls)
{
	free(polls);
}
