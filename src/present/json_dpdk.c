/* The JSON report's dpdk section. */
#include "analyze/refusals.h"
#include "present/json_parts.h"

static void put_queue_id(json_t *object, const struct queue_id *id)
{
	put_count(object, "pid", id->pid);
	if (queue_is_event_port(id)) {
		put_count(object, "device", id->port - DPDK_FIRST_EVENT_DEVICE);
		put_count(object, "port", id->queue);
	} else {
		put_count(object, "port", id->port);
		put_count(object, "queue", id->queue);
	}
	put_count(object, "tid", id->tid);
}

static void put_polls(json_t *object, const struct poll_counts *counts)
{
	put_count(object, "polls", counts->polls);
	put_count(object, "empty_polls", counts->empty_polls);
	put_figure(object, "spin_pct", polls_spin_pct(counts));
	put_figure(object, "full_pct", polls_full_pct(counts));
	put_count(object, "rx_packets", counts->packets);
	put_figure(object, "rx_pps", polls_rx_pps(counts));
	put_figure(object, "mean_batch", polls_mean_batch(counts));
}

static void put_stalls(json_t *object, const struct poll_counts *counts)
{
	put_count(object, "stalls", counts->stalls);
	put_count(object, "stall_ns", counts->stall_ns);
	put_count(object, "stall_max_ns", counts->stall_max_ns);
}

static void put_batches(json_t *object, const char *key, const batch_counts *batches,
			uint64_t burst_limit)
{
	json_t *list = put_array(object, key);

	for (size_t size = 0; size < batches->count || (size <= burst_limit && size <= UINT16_MAX);
	     size++)
		json_array_append_new(
			list,
			json_integer(size < batches->count ? (json_int_t)batches->items[size] : 0));
}

static void put_rx_queue(json_t *object, const struct rx_queue *queue)
{
	put_queue_id(object, &queue->id);
	put_polls(object, &queue->counts);
	put_count(object, "burst_limit", queue->burst_limit);
	put_batches(object, "batches", &queue->batches, queue->burst_limit);
	put_batches(object, "timed_polls", &queue->timed_polls, queue->burst_limit);
	put_batches(object, "timed_ns", &queue->timed_ns, queue->burst_limit);
	json_put_headroom(object, &queue->headroom);
	put_figure(object, "backlog_pct",
		   share_pct(queue->backlog_ns, period_ns(queue->counts.period)));
	put_stalls(object, &queue->counts);
	put_count(object, "stall_threshold_ns", queue->stall_threshold_ns);

	json_t *intervals = put_array(object, "intervals");
	array_each(counts, &queue->series)
		put_polls(push_interval(intervals, counts->start_ns), counts);
}

static void put_thread_polls(json_t *object, const struct poll_counts *counts)
{
	put_figure(object, "busy_pct", polls_busy_pct(counts));
	put_polls(object, counts);
	put_stalls(object, counts);
}

static void put_poller(json_t *object, const struct poller *poller)
{
	put_count(object, "tid", poller->thread->tid);
	put_text(object, "name", poller->thread->name);
	put_thread_polls(object, &poller->counts);
	put_figure(object, "stall_pct", poller_stall_pct(poller));
	put_figure(object, "timing_coverage_pct", poller_pct(poller, poller->counts.timed_ns));
	put_figure(object, "stall_coverage_pct", poller_pct(poller, poller->stall_watched_ns));

	json_t *intervals = put_array(object, "intervals");
	array_each(counts, &poller->series)
		put_thread_polls(push_interval(intervals, counts->start_ns), counts);
	json_put_headroom(object, &poller->headroom);
	json_put_headroom_series(object, &poller->headroom_series);
}

static void put_move(json_t *object, const struct queue_move *move)
{
	put_queue_id(object, &move->queue->id);
	put_count(object, "to_tid", move->to->thread->tid);
	put_count(object, "to_cpu", move->to->thread->cpu);
	json_put_move_loads(object, &move->loads);
}

static void put_tx(json_t *object, const struct tx_counts *counts)
{
	put_count(object, "offered_packets", counts->offered_packets);
	if (!counts->unanswered_packets)
		put_count(object, "accepted_packets", counts->accepted_packets);
	put_figure(object, "refused_pct", tx_refused_pct(counts));
	put_figure(object, "tx_pps", tx_accepted_pps(counts));
	if (tx_habit(counts) == TX_UNTOLD)
		return;
	put_text(object, "on_refusal", tx_habit_name(tx_habit(counts)));
	put_count(object, "retried_packets", counts->retried_packets);
	put_count(object, "abandoned_packets", counts->abandoned_packets);
}

static void put_tx_queue(json_t *object, const struct tx_queue *queue)
{
	put_queue_id(object, &queue->id);
	put_tx(object, &queue->counts);

	json_t *intervals = put_array(object, "intervals");
	array_each(counts, &queue->series)
		put_tx(push_interval(intervals, counts->start_ns), counts);
}

static void put_port_counts(json_t *object, const struct port_counts *counts)
{
	const struct dpdk_port_stats_record *stats = &counts->stats;

	put_count(object, "rx_packets", stats->rx_packets);
	put_count(object, "tx_packets", stats->tx_packets);
	put_figure(object, "rx_pps", port_per_second(counts, stats->rx_packets));
	put_figure(object, "tx_pps", port_per_second(counts, stats->tx_packets));
	if (port_counts_bytes(counts)) {
		put_count(object, "rx_bytes", stats->rx_bytes);
		put_count(object, "tx_bytes", stats->tx_bytes);
		put_figure(object, "rx_bytes_per_s", port_per_second(counts, stats->rx_bytes));
		put_figure(object, "tx_bytes_per_s", port_per_second(counts, stats->tx_bytes));
	}
	put_count(object, "missed_packets", stats->rx_missed);
	put_count(object, "rx_errors", stats->rx_errors);
	put_count(object, "tx_errors", stats->tx_errors);
	put_count(object, "mbuf_failures", stats->mbuf_failures);
}

static void put_port(json_t *object, const struct port *port)
{
	put_count(object, "pid", port->pid);
	put_count(object, "port", port->port);
	put_known_text(object, "name", port->name);
	put_known_text(object, "driver", port->driver);
	if (port->polled.polls)
		put_polls(put_object(object, "polled"), &port->polled);
	if (!port->series.count)
		return;
	put_port_counts(object, &port->counts);

	json_t *intervals = put_array(object, "intervals");
	array_each(counts, &port->series)
		put_port_counts(push_interval(intervals, counts->start_ns), counts);
}

void json_put_dpdk(json_t *root, const struct report *report)
{
	const struct dpdk *dpdk = &report->dpdk;

	if (!dpdk_found(dpdk))
		return;

	json_t *object = put_object(root, "dpdk");
	json_t *list = put_array(object, "programs");
	table_each(struct dpdk_program, program, &dpdk->programs)
		json_put_dpdk_program(push_object(list), program);
	list = put_array(object, "queues");
	json_t *event_ports = put_array(object, "event_ports");
	array_each(queue, &dpdk->queues)
		put_rx_queue(push_object(queue_is_event_port(&(*queue)->id) ? event_ports : list),
			     *queue);
	list = put_array(object, "startup_queues");
	array_each(queue, &dpdk->startup_queues)
		put_rx_queue(push_object(list), *queue);
	list = put_array(object, "threads");
	array_each(poller, &dpdk->pollers)
		put_poller(push_object(list), *poller);
	if (dpdk->move.queue)
		put_move(put_object(object, "move"), &dpdk->move);
	list = put_array(object, "tx_queues");
	array_each(queue, &dpdk->tx_queues)
		put_tx_queue(push_object(list), *queue);
	list = put_array(object, "ports");
	array_each(port, &dpdk->ports)
		put_port(push_object(list), *port);
	json_put_pipelines(object, report);
}
