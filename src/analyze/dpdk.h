/* DPDK's queues, polling threads and ports. A figure that was not measured is NAN. */
#pragma once

#include "analyze/load/headroom.h"
#include "analyze/load/move.h"
#include "analyze/threads.h"

struct poll_counts {
	uint64_t start_ns;    /* in a series */
	struct period period; /* in which it polled */
	uint64_t polls;
	uint64_t empty_polls;
	uint64_t full_polls; /* that returned as many packets as they could */
	uint64_t packets;
	uint64_t timed_ns;
	uint64_t timed_busy_ns; /* that followed a poll which returned packets */
	uint64_t timed_bursts;	/* the number of those polls */
	uint64_t timed_packets;
	uint64_t stalls;
	uint64_t stall_ns;
	uint64_t stall_max_ns;
};

typedef ARRAY(struct poll_counts) poll_series;

/* The interval that starts then, or NULL. The series must not be empty. */
const struct poll_counts *polls_at(const poll_series *series, uint64_t start_ns);

typedef ARRAY(uint64_t) batch_counts; /* polls, by the packets that they returned */

struct queue_id {
	uint64_t pid;
	uint64_t port;
	uint64_t queue;
	uint64_t tid;
};

static inline bool queue_is_event_port(const struct queue_id *id)
{
	return id->port >= DPDK_FIRST_EVENT_DEVICE;
}

/* "port 0 queue 1", or "event device 0 port 1". */
struct queue_label {
	char text[64];
};

struct queue_label queue_label(const struct queue_id *id);

struct rx_queue {
	struct queue_id id;
	uint64_t owner; /* its port's pid: see dpdk_owner() */
	struct poll_counts counts;
	poll_series series;
	batch_counts batches;
	batch_counts timed_polls, timed_ns;
	uint64_t burst_limit;
	uint64_t full_batch; /* that, or less if the driver has a limit of its own */
	struct cost cost;
	struct headroom headroom; /* of a thread with this queue alone */
	uint64_t stall_threshold_ns;
	uint64_t stall_watched_ns;
	/* The ticks in which nearly every poll was full: packets were always waiting. */
	uint64_t backlog_ns;
	struct period backlog_period;
};

struct tx_counts {
	uint64_t start_ns;
	struct period period;
	uint64_t calls;
	uint64_t offered_packets;
	uint64_t accepted_packets;
	uint64_t unanswered_packets; /* neither known to be accepted nor to be refused */
	uint64_t retried_packets;    /* refused, and offered again at once */
	uint64_t abandoned_packets;  /* refused, and not */
};

struct tx_queue {
	struct queue_id id;
	struct tx_counts counts;
	ARRAY(struct tx_counts) series;
};

struct poller {
	struct thread *thread;
	ARRAY(struct rx_queue *) queues;
	struct poll_counts counts;
	poll_series series;
	struct thread_time time;	  /* from its first poll to its last */
	struct thread_time unpaused_time; /* in the intervals in which it polled */
	uint64_t events;		  /* those of its packets that came from event ports */
	bool has_event_port;
	uint64_t tx_calls;
	uint64_t stall_watched_ns;
	bool has_other_work; /* in its loop, between polls that are empty */
	struct headroom headroom;
	headroom_series headroom_series;
};

struct queue_move {
	const struct rx_queue *queue; /* NULL if no move is worth making */
	const struct poller *from, *to;
	struct move_loads loads;
};

struct port_counts {
	uint64_t start_ns;
	struct period period;
	struct dpdk_port_stats_record stats;
};

struct port {
	uint64_t pid;
	uint64_t port;
	const char *name;
	const char *driver;
	struct port_counts counts; /* its period is empty without telemetry */
	ARRAY(struct port_counts) series;
	struct poll_counts polled; /* summed over its queues */
};

struct dpdk_program {
	uint64_t pid;
	const char *version;
	const char *layout;
	enum dpdk_role role;
	uint64_t primary_pid;
	const char *file_prefix;
};

struct dpdk {
	struct table programs;
	ARRAY(struct rx_queue *) queues; /* these four are in the order of their ids */
	ARRAY(struct tx_queue *) tx_queues;
	ARRAY(struct poller *) pollers;
	ARRAY(struct port *) ports;
	bool has_rx_queue; /* and not only event ports */
	struct period polling;
	const struct poller *most_loaded; /* NULL if no load is known */
	struct queue_move move;
	ARRAY(struct rx_queue *)
	startup_queues; /* polls that only emptied a queue; in none of those */

	struct table queue_table, tx_table, poller_table, port_table; /* private */
};

/* NULL unless the process uses DPDK. */
const struct dpdk_program *dpdk_program(const struct dpdk *dpdk, uint64_t pid);

/* Whose ports, rings and pools the process uses: its primary's if it is a secondary. */
uint64_t dpdk_owner(const struct dpdk *dpdk, uint64_t pid);

/* "primary" or "secondary"; empty if it is not known. */
const char *dpdk_role_name(enum dpdk_role role);

struct port *dpdk_port(struct dpdk *dpdk, uint64_t pid, uint64_t number);
void dpdk_add_rx(struct dpdk *dpdk, struct thread *thread, const struct record *record,
		 const struct timeline *timeline);
void dpdk_add_tx(struct dpdk *dpdk, const struct record *record, const struct timeline *timeline);
void dpdk_add_port_stats(struct dpdk *dpdk, const struct record *record,
			 const struct timeline *timeline);

/* With only some threads selected, a port that none of them used is left out. */
void dpdk_finish(struct dpdk *dpdk, const struct timeline *timeline, bool all_threads);
void dpdk_free(struct dpdk *dpdk);

static inline bool dpdk_found(const struct dpdk *dpdk)
{
	return table_count(&dpdk->programs) || dpdk->queues.count;
}

/* Its part of the traffic. Where there are Rx queues, events are those packets seen again. */
static inline uint64_t poller_traffic(const struct dpdk *dpdk, const struct poller *poller)
{
	return poller->counts.packets - (dpdk->has_rx_queue ? poller->events : 0);
}

static inline double polls_spin_pct(const struct poll_counts *counts)
{
	return percent(counts->empty_polls, counts->polls);
}

static inline double polls_full_pct(const struct poll_counts *counts)
{
	return percent(counts->full_polls, counts->polls);
}

static inline double polls_busy_pct(const struct poll_counts *counts)
{
	if (counts->polls && counts->empty_polls == counts->polls)
		return 0;
	return percent(counts->timed_busy_ns, counts->timed_ns);
}

static inline double polls_rx_pps(const struct poll_counts *counts)
{
	return per_second(counts->packets, period_ns(counts->period));
}

/* Of the polls that returned packets. */
static inline double polls_mean_batch(const struct poll_counts *counts)
{
	return ratio(counts->packets, counts->polls - counts->empty_polls);
}

static inline double tx_refused_pct(const struct tx_counts *counts)
{
	return 100 - percent(counts->accepted_packets,
			     counts->offered_packets - counts->unanswered_packets);
}

static inline uint64_t tx_refused_packets(const struct tx_counts *counts)
{
	return counts->offered_packets - counts->accepted_packets - counts->unanswered_packets;
}

/* Of all packets, each counted once however often it was offered. */
static inline double tx_dropped_pct(const struct tx_counts *counts)
{
	return percent(counts->abandoned_packets,
		       (double)counts->abandoned_packets + (double)counts->accepted_packets);
}

static inline double tx_accepted_pps(const struct tx_counts *counts)
{
	return counts->unanswered_packets
		       ? NAN
		       : per_second(counts->accepted_packets, period_ns(counts->period));
}

/* Some drivers, such as net_null and net_ring, count packets and leave the bytes at zero. */
static inline bool port_counts_bytes(const struct port_counts *counts)
{
	const struct dpdk_port_stats_record *stats = &counts->stats;

	return stats->rx_bytes || stats->tx_bytes || !(stats->rx_packets || stats->tx_packets);
}

static inline double port_per_second(const struct port_counts *counts, uint64_t count)
{
	return per_second(count, period_ns(counts->period));
}

/* Of the packets that reached the port. */
static inline double port_missed_pct(const struct port_counts *counts)
{
	return percent(counts->stats.rx_missed, counts->stats.rx_missed + counts->stats.rx_packets);
}

/* A share of the time in which the thread polled. */
static inline double poller_pct(const struct poller *poller, uint64_t ns)
{
	return share_pct(ns, period_ns(poller->counts.period));
}

static inline double poller_stall_pct(const struct poller *poller)
{
	return share_pct(poller->counts.stall_ns, poller->stall_watched_ns);
}
