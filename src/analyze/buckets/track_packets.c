/* Tracks of ports and NICs, of DPDK's queues, and of its rings and mempools. */
#include <inttypes.h>

#include "analyze/buckets/buckets.h"
#include "analyze/buckets/track_polls.h"
#include "analyze/nics.h"
#include "analyze/pipelines/pipelines.h"
#include "analyze/report.h"

#define MOST_BATCH_BINS 1025

/* clang-format off */
static const struct measure
	polls = { .key = "polls", .sum = SUM_TOTAL },
	polled_packets = { .key = "rx_packets", .sum = SUM_TOTAL },
	polled_rate = { .key = "rx_pps", .sum = SUM_RATE },
	queue_spin = { .key = "spin_pct", .sum = SUM_PERCENT },
	full = { .key = "full_pct", .sum = SUM_PERCENT },
	mean_batch = { .key = "mean_batch", .sum = SUM_RATIO },
	stalls = { .key = "stalls", .sum = SUM_TOTAL },
	longest_stall = { .key = "stall_max_ns", .sum = SUM_MOST },
	tx_offered = { .key = "offered_packets", .sum = SUM_TOTAL },
	tx_accepted = { .key = "tx_pps", .sum = SUM_RATE },
	tx_refused = { .key = "refused_pct", .sum = SUM_PERCENT },

	rx = { "rx_pps", SUM_RATE, "pps", "packets", "Rx", "rx", false },
	tx = { "tx_pps", SUM_RATE, "pps", "packets", "Tx", "sent", false },
	rx_bits = { "rx_bits_per_s", SUM_RATE, "b/s", "bits", "Rx", "rx_bytes", false },
	tx_bits = { "tx_bits_per_s", SUM_RATE, "b/s", "bits", "Tx", "tx_bytes", false },
	missed = { "missed_pps", SUM_RATE, "pps", "drops", "missed", "missed", true },
	no_mbuf = { "mbuf_failures_per_s", SUM_RATE, "pps", "drops", "no mbuf", "mbuf failures", true },
	refused = { "refused_pps", SUM_RATE, "pps", "drops", "Tx refused", "refused", true },
	gap = { "stall_max_ns", SUM_MOST, "ns", "stalls", "longest", "stall", true },
	missed_total = { .key = "missed_packets", .sum = SUM_TOTAL },
	no_mbuf_total = { .key = "mbuf_failures", .sum = SUM_TOTAL },

	delivered = { "delivered_pps", SUM_RATE, "pps", "packets", "delivered", "delivered", false },
	sent = { "sent_pps", SUM_RATE, "pps", "packets", "sent", "sent", false },
	offered = { "offered_pps", SUM_RATE, "pps", "packets", "offered", "offered", false },
	rx_wire = { "rx_wire_bits_per_s", SUM_RATE, "b/s", "bits", "Rx", "wire utilisation", false },
	tx_wire = { "tx_wire_bits_per_s", SUM_RATE, "b/s", "bits", "Tx", "wire utilisation", false },
	port_drops = { "port_drop_pps", SUM_RATE, "pps", "drops", "port", "port drops", true },
	ring_drops = { "ring_drop_pps", SUM_RATE, "pps", "drops", "ring", "ring drops", true },
	merged_drops = { "merged_drop_pps", SUM_RATE, "pps", "drops", "merged", "merged drops", true },
	tx_full = { .key = "tx_full_pps", .sum = SUM_RATE },
	rx_wire_share = { .key = "rx_wire_pct", .sum = SUM_PERCENT },

	ring_used = { "mean_used_pct", SUM_PERCENT, "%", "", "used", "rte_ring", false },
	ring_most = { "max_used_pct", SUM_MOST, "%", "", "at most", "rte_ring", false },
	backed_up = { .key = "backed_up_pct", .sum = SUM_PERCENT },
	enqueued = { .key = "enqueued_per_s", .sum = SUM_RATE },
	dequeued = { .key = "dequeued_per_s", .sum = SUM_RATE },
	pool_free = { "free_mean", SUM_RATIO, "", "", "free", "mempool", false },
	pool_least = { "free_min", SUM_LEAST, "", "", "at least", "mempool", false },
	exhausted = { .key = "exhausted_pct", .sum = SUM_PERCENT };
/* clang-format on */

void track_add_polls(struct track *track, const struct poll_counts *counts,
		     const struct measure *spin)
{
	uint64_t at = counts->start_ns;

	track_add(track, spin, at, counts->empty_polls, counts->polls);
	track_add(track, &polls, at, counts->polls, 0);
	track_add(track, &polled_packets, at, counts->packets, 0);
	track_add_rate(track, &polled_rate, at, counts->packets, counts->period);
	track_add(track, &full, at, counts->full_polls, counts->polls);
	track_add(track, &mean_batch, at, counts->packets, counts->polls - counts->empty_polls);
	track_add(track, &stalls, at, counts->stalls, 0);
	track_add(track, &longest_stall, at, counts->stall_max_ns, 0);
}

static struct track *queue_track(struct tracks *tracks, const char *list, struct queue_id id)
{
	if (queue_is_event_port(&id)) {
		list = "event_ports";
		id.port -= DPDK_FIRST_EVENT_DEVICE;
	}
	return track_get(tracks, "dpdk.%s/%" PRIu64 "/%" PRIu64 "/%" PRIu64 "/%" PRIu64, list,
			 id.pid, id.port, id.queue, id.tid);
}

static void take(struct tracks *tracks, struct report *report, const struct record *record,
		 uint64_t start_ns)
{
	const struct dpdk_rx_record *polled = &record->dpdk_rx;

	if (record->type != RECORD_DPDK_RX || !report_selected_thread(report, polled->tid))
		return;

	struct queue_id id = { polled->pid, polled->port, polled->queue, polled->tid };
	struct counts batches = polled->batches;

	if (batches.count <= MOST_BATCH_BINS)
		track_add_bins(queue_track(tracks, "queues", id), "batches", start_ns, batches);
}

static void add_queues(struct tracks *tracks, const struct dpdk *dpdk)
{
	array_each(queue, &dpdk->queues) {
		struct track *track = queue_track(tracks, "queues", (*queue)->id);

		track_show(tracks, track, GROUP_TRAFFIC, "Rx queue");
		array_each(counts, &(*queue)->series)
			track_add_polls(track, counts, &queue_spin);
	}
	array_each(queue, &dpdk->tx_queues) {
		struct track *track = queue_track(tracks, "tx_queues", (*queue)->id);

		track_show(tracks, track, GROUP_TRAFFIC, "Tx queue");
		array_each(counts, &(*queue)->series) {
			uint64_t answered = counts->offered_packets - counts->unanswered_packets;

			track_add(track, &tx_offered, counts->start_ns, counts->offered_packets, 0);
			track_add_rate(
				track, &tx_accepted, counts->start_ns,
				counts->unanswered_packets ? NAN : (double)counts->accepted_packets,
				counts->period);
			track_add_mean(track, &tx_refused, counts->start_ns, tx_refused_pct(counts),
				       answered);
		}
	}
}

static bool is_on_port(const struct dpdk *dpdk, const struct queue_id *id, const struct port *port)
{
	return dpdk_owner(dpdk, id->pid) == port->pid && id->port == port->port;
}

/* Queues run side by side, so their counts add and their spans do not. */
static void add_alongside(struct track *track, const struct measure *measure, uint64_t start_ns,
			  double count, struct period period)
{
	struct bucket *bucket = track_add(track, measure, start_ns, count, 0);

	bucket->whole = fmax(bucket->whole, period_ns(period));
}

static void add_port_queues(struct track *track, const struct dpdk *dpdk, const struct port *port)
{
	bool has_counters = port->series.count;

	array_each(queue, &dpdk->queues) {
		if (!is_on_port(dpdk, &(*queue)->id, port))
			continue;
		array_each(counts, &(*queue)->series) {
			if (!has_counters)
				add_alongside(track, &rx, counts->start_ns, counts->packets,
					      counts->period);
			track_add(track, &gap, counts->start_ns, counts->stall_max_ns, 0);
		}
	}
	array_each(queue, &dpdk->tx_queues) {
		if (!is_on_port(dpdk, &(*queue)->id, port))
			continue;
		array_each(counts, &(*queue)->series) {
			if (counts->unanswered_packets)
				continue;
			if (!has_counters)
				add_alongside(track, &tx, counts->start_ns,
					      counts->accepted_packets, counts->period);
			add_alongside(track, &refused, counts->start_ns,
				      counts->offered_packets - counts->accepted_packets,
				      counts->period);
		}
	}
}

static void add_port(struct tracks *tracks, const struct dpdk *dpdk, const struct port *port)
{
	struct track *track =
		track_get(tracks, "dpdk.ports/%" PRIu64 "/%" PRIu64, port->pid, port->port);

	track_show(tracks, track, GROUP_TRAFFIC, "port %" PRIu64 "%s%s", port->port,
		   *port->name ? " " : "", port->name);
	array_each(counts, &port->series) {
		const struct dpdk_port_stats_record *stats = &counts->stats;
		uint64_t at = counts->start_ns;

		track_add_rate(track, &rx, at, stats->rx_packets, counts->period);
		track_add_rate(track, &tx, at, stats->tx_packets, counts->period);
		if (port_counts_bytes(&port->counts)) {
			track_add_rate(track, &rx_bits, at, 8.0 * stats->rx_bytes, counts->period);
			track_add_rate(track, &tx_bits, at, 8.0 * stats->tx_bytes, counts->period);
		}
		track_add_rate(track, &missed, at, stats->rx_missed, counts->period);
		track_add_rate(track, &no_mbuf, at, stats->mbuf_failures, counts->period);
		track_add(track, &missed_total, at, stats->rx_missed, 0);
		track_add(track, &no_mbuf_total, at, stats->mbuf_failures, 0);
	}
	add_port_queues(track, dpdk, port);
}

static void add_nic(struct tracks *tracks, const struct nic *nic)
{
	struct track *track = track_get(tracks, "nics/%s", nic->setup.name);

	track_show(tracks, track, GROUP_TRAFFIC, "%s", nic->setup.name);
	array_each(figures, &nic->series) {
		const struct nic_flow *per_s = &figures->per_s;
		uint64_t at = figures->start_ns;
		double span_ns = round(figures->seconds * 1e9);

		track_add_mean(track, &delivered, at, per_s->delivered, span_ns);
		track_add_mean(track, &sent, at, per_s->sent, span_ns);
		track_add_mean(track, &offered, at, per_s->offered, span_ns);
		track_add_mean(track, &rx_wire, at, figures->rx_wire_bits_per_s, span_ns);
		track_add_mean(track, &tx_wire, at, figures->tx_wire_bits_per_s, span_ns);
		track_add_mean(track, &port_drops, at, per_s->port_drops, span_ns);
		track_add_mean(track, &ring_drops, at, per_s->ring_drops, span_ns);
		track_add_mean(track, &merged_drops, at, per_s->merged_drops, span_ns);
		track_add_mean(track, &tx_full, at, per_s->tx_full, span_ns);
		track_add_mean(track, &rx_wire_share, at, figures->rx_wire_pct, span_ns);
	}
}

static void add_ring(struct tracks *tracks, const struct ring *ring)
{
	struct track *track =
		track_get(tracks, "dpdk.rings/%" PRIu64 "/%s", ring->is.pid, ring->is.name);

	track_show(tracks, track, GROUP_PIPELINES, "%s", ring->is.name);
	array_each(level, &ring->series) {
		uint64_t at = level->start_ns;

		track_add_mean(track, &ring_used, at, ring_used_pct(ring, ring_mean_used(level)),
			       level->reads);
		track_add(track, &ring_most, at, ring_used_pct(ring, level->used_most), 0);
		track_add(track, &backed_up, at, level->backed_up_reads, level->reads);
		track_add_rate(track, &enqueued, at, level->moved[RING_FEEDS], level->period);
		track_add_rate(track, &dequeued, at, level->moved[RING_DRAINS], level->period);
	}
}

static void add_pool(struct tracks *tracks, const struct pool *pool)
{
	struct track *track =
		track_get(tracks, "dpdk.mempools/%" PRIu64 "/%s", pool->is.pid, pool->is.name);

	track_show(tracks, track, GROUP_PIPELINES, "%s", pool->is.name);
	array_each(level, &pool->series) {
		track_add(track, &pool_free, level->start_ns, level->free_sum, level->reads);
		track_add(track, &pool_least, level->start_ns, level->free_least, 0);
		track_add(track, &exhausted, level->start_ns, level->empty_reads, level->reads);
	}
}

static void finish(struct tracks *tracks, const struct report *report)
{
	array_each(port, &report->dpdk.ports)
		add_port(tracks, &report->dpdk, *port);
	add_queues(tracks, &report->dpdk);
	if (report->nics)
		array_each(nic, &report->nics->all)
			if (!nic_is_dpdk(*nic) || nic_has_a_wire(*nic))
				add_nic(tracks, *nic);
	if (!report->pipelines)
		return;
	array_each(ring, &report->pipelines->rings)
		add_ring(tracks, *ring);
	array_each(pool, &report->pipelines->pools)
		add_pool(tracks, *pool);
}

const struct tracker packet_tracker = { take, finish };
