#include "analyze/dpdk.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/param.h>

#include "analyze/refusals.h"
#include "base/clock.h"
#include "recording/judgements.h"

#define STARTUP_POLLING_NS (500 * NS_PER_MS)

static void add_polls(struct poll_counts *sum, const struct poll_counts *more)
{
	period_cover(&sum->period, more->period.from_ns, more->period.to_ns);
	sum->polls += more->polls;
	sum->empty_polls += more->empty_polls;
	sum->full_polls += more->full_polls;
	sum->packets += more->packets;
	sum->timed_ns += more->timed_ns;
	sum->timed_busy_ns += more->timed_busy_ns;
	sum->timed_bursts += more->timed_bursts;
	sum->timed_packets += more->timed_packets;
	sum->stalls += more->stalls;
	sum->stall_ns += more->stall_ns;
	sum->stall_max_ns = MAX(sum->stall_max_ns, more->stall_max_ns);
}

static struct poll_counts count_polls(const struct record *record)
{
	const struct dpdk_rx_record *rx = &record->dpdk_rx;
	struct poll_counts counts = {
		.polls = counts_sum_from(rx->batches, 0),
		.empty_polls = rx->batches.items[0],
		.full_polls = tick_full_polls(rx),
		.packets = rx->packets,
		.timed_ns = counts_sum_from(rx->timed_ns, 0),
		.timed_busy_ns = counts_sum_from(rx->timed_ns, 1),
		.timed_bursts = counts_sum_from(rx->timed_polls, 1),
		.stalls = rx->stalls,
		.stall_ns = rx->stall_ns,
		.stall_max_ns = rx->stall_max_ns,
	};

	for (size_t size = 1; size < rx->timed_polls.count; size++)
		counts.timed_packets += size * rx->timed_polls.items[size];
	period_add(&counts.period, record);
	return counts;
}

static int by_start(const void *start_ns, const void *counts)
{
	return COMPARE(*(const uint64_t *)start_ns, ((const struct poll_counts *)counts)->start_ns);
}

const struct poll_counts *polls_at(const poll_series *series, uint64_t start_ns)
{
	return bsearch(&start_ns, series->items, series->count, sizeof(*series->items), by_start);
}

struct queue_label queue_label(const struct queue_id *id)
{
	struct queue_label label;

	if (queue_is_event_port(id))
		snprintf(label.text, sizeof(label.text), "event device %" PRIu64 " port %" PRIu64,
			 id->port - DPDK_FIRST_EVENT_DEVICE, id->queue);
	else
		snprintf(label.text, sizeof(label.text), "port %" PRIu64 " queue %" PRIu64,
			 id->port, id->queue);
	return label;
}

const struct dpdk_program *dpdk_program(const struct dpdk *dpdk, uint64_t pid)
{
	return table_find(&dpdk->programs, &pid, sizeof(pid));
}

uint64_t dpdk_owner(const struct dpdk *dpdk, uint64_t pid)
{
	const struct dpdk_program *program = dpdk_program(dpdk, pid);

	return program && program->primary_pid ? program->primary_pid : pid;
}

const char *dpdk_role_name(enum dpdk_role role)
{
	if (role == DPDK_PRIMARY)
		return "primary";
	return role == DPDK_SECONDARY ? "secondary" : "";
}

struct port *dpdk_port(struct dpdk *dpdk, uint64_t pid, uint64_t number)
{
	uint64_t key[] = { dpdk_owner(dpdk, pid), number };
	struct port *port = table_get(&dpdk->port_table, key, sizeof(key), sizeof(*port));

	if (!port->name)
		*port = (struct port){ .pid = key[0], .port = number, .name = "", .driver = "" };
	return port;
}

static struct poller *poller_of(struct dpdk *dpdk, struct thread *thread)
{
	struct poller *poller =
		table_get(&dpdk->poller_table, &thread->tid, sizeof(thread->tid), sizeof(*poller));

	poller->thread = thread;
	return poller;
}

static void add_to_queue(struct rx_queue *queue, const struct record *record,
			 const struct poll_counts *counts)
{
	const struct dpdk_rx_record *rx = &record->dpdk_rx;

	add_polls(&queue->counts, counts);
	for (size_t size = 0; size < rx->batches.count; size++) {
		*array_slot(&queue->batches, size) += rx->batches.items[size];
		*array_slot(&queue->timed_polls, size) += counts_at(rx->timed_polls, size);
		*array_slot(&queue->timed_ns, size) += counts_at(rx->timed_ns, size);
	}
	queue->burst_limit = MAX(queue->burst_limit, rx->burst_limit);
	queue->full_batch = batch_may_be_driver_cap(queue->batches.count - 1)
				    ? queue->batches.count - 1
				    : MAX(queue->burst_limit, queue->batches.count - 1);
	queue->stall_threshold_ns = rx->stall_threshold_ns;
	queue->stall_watched_ns += rx->stall_watched_ns;
	if (tick_has_backlog(rx)) {
		queue->backlog_ns += record_counted_ns(record);
		period_add(&queue->backlog_period, record);
	}
}

void dpdk_add_rx(struct dpdk *dpdk, struct thread *thread, const struct record *record,
		 const struct timeline *timeline)
{
	const struct dpdk_rx_record *rx = &record->dpdk_rx;

	if (!rx->batches.count)
		return;

	struct poll_counts counts = count_polls(record);
	struct queue_id id = { rx->pid, rx->port, rx->queue, rx->tid };
	struct rx_queue *queue = table_get(&dpdk->queue_table, &id, sizeof(id), sizeof(*queue));
	struct poller *poller = poller_of(dpdk, thread);

	if (!queue->series.count) {
		queue->id = id;
		queue->owner = dpdk_owner(dpdk, id.pid);
		*array_push(&poller->queues) = queue;
	}
	add_to_queue(queue, record, &counts);
	add_polls(series_at(&queue->series, timeline, record), &counts);
	add_polls(&poller->counts, &counts);
	add_polls(series_at(&poller->series, timeline, record), &counts);
}

static void add_tx(struct tx_counts *sum, const struct record *record)
{
	period_add(&sum->period, record);
	sum->calls += record->dpdk_tx.calls;
	sum->offered_packets += record->dpdk_tx.offered_packets;
	sum->accepted_packets += record->dpdk_tx.accepted_packets;
	sum->unanswered_packets += record->dpdk_tx.unanswered_packets;
	sum->retried_packets += record->dpdk_tx.retried_packets;
	sum->abandoned_packets += record->dpdk_tx.abandoned_packets;
}

void dpdk_add_tx(struct dpdk *dpdk, const struct record *record, const struct timeline *timeline)
{
	const struct dpdk_tx_record *tx = &record->dpdk_tx;
	struct queue_id id = { tx->pid, tx->port, tx->queue, tx->tid };
	struct tx_queue *queue = table_get(&dpdk->tx_table, &id, sizeof(id), sizeof(*queue));

	if (!queue->series.count) {
		queue->id = id;
		*array_push(&dpdk->tx_queues) = queue;
	}
	add_tx(&queue->counts, record);
	add_tx(series_at(&queue->series, timeline, record), record);
}

static void add_port_stats(struct port_counts *sum, const struct record *record)
{
	const struct dpdk_port_stats_record *more = &record->dpdk_port_stats;

	period_add(&sum->period, record);
	sum->stats.rx_packets += more->rx_packets;
	sum->stats.rx_bytes += more->rx_bytes;
	sum->stats.tx_packets += more->tx_packets;
	sum->stats.tx_bytes += more->tx_bytes;
	sum->stats.rx_missed += more->rx_missed;
	sum->stats.rx_errors += more->rx_errors;
	sum->stats.tx_errors += more->tx_errors;
	sum->stats.mbuf_failures += more->mbuf_failures;
}

void dpdk_add_port_stats(struct dpdk *dpdk, const struct record *record,
			 const struct timeline *timeline)
{
	struct port *port =
		dpdk_port(dpdk, record->dpdk_port_stats.pid, record->dpdk_port_stats.port);

	add_port_stats(&port->counts, record);
	add_port_stats(series_at(&port->series, timeline, record), record);
}

/* Serves both kinds of queue, since each starts with its id. */
static int by_queue_id(const void *left, const void *right)
{
	const struct queue_id *a = *(struct queue_id *const *)left,
			      *b = *(struct queue_id *const *)right;

	return COMPARE(a->pid, b->pid) ?: COMPARE(a->port, b->port) ?: COMPARE(a->queue, b->queue) ?: COMPARE(a->tid, b->tid);
}

static int by_tid(const void *left, const void *right)
{
	const struct poller *a = *(struct poller *const *)left, *b = *(struct poller *const *)right;

	return COMPARE(a->thread->tid, b->thread->tid);
}

static int by_port(const void *left, const void *right)
{
	const struct port *a = *(struct port *const *)left, *b = *(struct port *const *)right;

	return COMPARE(a->pid, b->pid) ?: COMPARE(a->port, b->port);
}

static bool transmits_on(const struct dpdk *dpdk, const struct port *port)
{
	array_each(queue, &dpdk->tx_queues)
		if (dpdk_owner(dpdk, (*queue)->id.pid) == port->pid &&
		    (*queue)->id.port == port->port)
			return true;
	return false;
}

static bool is_taken_over(const struct dpdk *dpdk, const struct rx_queue *queue)
{
	table_each(struct rx_queue, other, &dpdk->queue_table) {
		if (memcmp(&other->id, &queue->id, offsetof(struct queue_id, tid)) == 0 &&
		    other->counts.period.to_ns > queue->counts.period.to_ns &&
		    other->stall_watched_ns > queue->stall_watched_ns)
			return true;
	}
	return false;
}

/* Programs such as testpmd empty each queue from the main thread whenever the workers start. */
static bool only_flushed_queues(const struct dpdk *dpdk, const struct poller *poller)
{
	if (poller->thread->tid != poller->thread->pid)
		return false;
	array_each(queue, &poller->queues)
		if ((*queue)->stall_watched_ns > STARTUP_POLLING_NS || !is_taken_over(dpdk, *queue))
			return false;
	return true;
}

/* Both series are in order of time, and have no item for an interval in which nothing happened. */
static struct thread_time unpaused_time(const struct poller *poller)
{
	const poll_series *polled = &poller->series;
	struct thread_time sum = { 0 };
	size_t next = 0;

	array_each(time, &poller->thread->series) {
		while (next < polled->count && polled->items[next].start_ns < time->start_ns)
			next++;
		if (next < polled->count && polled->items[next].start_ns == time->start_ns)
			thread_time_add(&sum, time);
	}
	return sum;
}

static void add_to_source(struct dpdk *dpdk, struct poller *poller, const struct rx_queue *queue)
{
	if (queue_is_event_port(&queue->id)) {
		poller->has_event_port = true;
		poller->events += queue->counts.packets;
		return;
	}
	dpdk->has_rx_queue = true;
	add_polls(&dpdk_port(dpdk, queue->id.pid, queue->id.port)->polled, &queue->counts);
}

static void finish_poller(struct poller *poller, struct dpdk *dpdk, const struct timeline *timeline)
{
	*array_push(&dpdk->pollers) = poller;
	poller->thread->poller = poller;
	period_cover(&dpdk->polling, poller->counts.period.from_ns, poller->counts.period.to_ns);
	poller->time = thread_time_during(poller->thread, poller->counts.period, timeline);
	if (!poller->time.watched_ns)
		poller->time = poller->thread->time;
	poller->unpaused_time = unpaused_time(poller);
	array_sort(&poller->queues, by_queue_id);
	array_each(queue, &poller->queues) {
		*array_push(&dpdk->queues) = *queue;
		add_to_source(dpdk, poller, *queue);
		poller->stall_watched_ns =
			MAX(poller->stall_watched_ns, (*queue)->stall_watched_ns);
	}
	array_each(queue, &dpdk->tx_queues)
		if ((*queue)->id.tid == poller->thread->tid)
			poller->tx_calls += (*queue)->counts.calls;
	refusals_settle(dpdk, poller);
}

static void set_aside(struct poller *poller, struct dpdk *dpdk)
{
	array_each(queue, &poller->queues) {
		(*queue)->headroom = headroom_declined(NULL);
		*array_push(&dpdk->startup_queues) = *queue;
	}
}

void dpdk_finish(struct dpdk *dpdk, const struct timeline *timeline, bool all_threads)
{
	table_each(struct poller, poller, &dpdk->poller_table) {
		if (!only_flushed_queues(dpdk, poller))
			finish_poller(poller, dpdk, timeline);
		else
			set_aside(poller, dpdk);
	}
	table_each(struct port, port, &dpdk->port_table)
		if (port->polled.polls || transmits_on(dpdk, port) ||
		    (all_threads && port->series.count))
			*array_push(&dpdk->ports) = port;
	array_sort(&dpdk->queues, by_queue_id);
	array_sort(&dpdk->tx_queues, by_queue_id);
	array_sort(&dpdk->pollers, by_tid);
	array_sort(&dpdk->ports, by_port);
}

void dpdk_free(struct dpdk *dpdk)
{
	table_each(struct rx_queue, queue, &dpdk->queue_table) {
		array_free(&queue->series);
		array_free(&queue->batches);
		array_free(&queue->timed_polls);
		array_free(&queue->timed_ns);
	}
	array_each(queue, &dpdk->tx_queues)
		array_free(&(*queue)->series);
	table_each(struct poller, poller, &dpdk->poller_table) {
		array_free(&poller->series);
		array_free(&poller->queues);
		array_free(&poller->headroom_series);
	}
	table_each(struct port, port, &dpdk->port_table)
		array_free(&port->series);
	array_free(&dpdk->queues);
	array_free(&dpdk->startup_queues);
	array_free(&dpdk->tx_queues);
	array_free(&dpdk->pollers);
	array_free(&dpdk->ports);
	table_free(&dpdk->programs);
	table_free(&dpdk->queue_table);
	table_free(&dpdk->tx_table);
	table_free(&dpdk->poller_table);
	table_free(&dpdk->port_table);
}
