/*
 * The kernel's receive path: CPUs, NAPI polls, XDP and AF_XDP. A figure that was not measured is
 * NAN. Any part may be there without the others: mpstat gives only CPUs' time, xdp_rxq_info only
 * packets by CPU and queue, and napi_monitor only the total of polls.
 */
#pragma once

#include <stdbool.h>

#include "analyze/analysis.h"
#include "analyze/load/headroom.h"
#include "analyze/load/move.h"
#include "analyze/series.h"
#include "base/table.h"

#define NAPI_LARGEST_BATCH 64

/* A sum over the spans in which it was measured. */
struct rated {
	uint64_t sum;
	uint64_t span_ns;
};

struct cpu_times {
	uint64_t start_ns; /* in a series */
	struct rated idle_ns, softirq_ns, irq_ns, user_ns, system_ns, watch_ns;
	struct rated squeezes, receive_runs;
};

struct napi_counts {
	uint64_t start_ns;    /* in a series */
	struct period period; /* in which polls were watched; empty if they were not */
	uint64_t packets;
	uint64_t polls;
	uint64_t empty_polls;
	uint64_t full_polls;
	uint64_t allowed_packets; /* the sum of the polls' budgets */
	uint64_t polls_in[NAPI_CONTEXTS];
	uint64_t timed_polls; /* a sample of those in softirqs */
	uint64_t timed_ns;
	uint64_t timed_packets;
	/* What an XDP program counted itself. */
	struct period xdp_period;
	uint64_t xdp_packets;
};

/* What a CPU, a queue, a NIC or all of them received. */
struct napi_load {
	struct napi_counts counts;
	ARRAY(struct napi_counts) series;
	uint64_t batches[NAPI_LARGEST_BATCH + 1]; /* polls, by their packets */
	uint64_t timed_polls[NAPI_LARGEST_BATCH + 1];
	uint64_t timed_ns[NAPI_LARGEST_BATCH + 1];
};

enum cpu_state {
	CPU_STATE_UNKNOWN, /* no evidence, or between the two, or busy with other work */
	CPU_STATE_SATURATED,
	CPU_STATE_CLEARLY_IDLE,
};

struct napi_cpu {
	uint64_t cpu;
	struct napi_load load;
	struct cpu_times times;
	ARRAY(struct cpu_times) time_series;
	bool serves_queue; /* by its packets or, where none were counted, by its softirq time */
	bool busy_polls;   /* so its time says nothing of its load */
	enum cpu_state state;
	struct headroom headroom; /* all unknown, and not declined, if no poll was counted */
	headroom_series headroom_series;
};

struct napi_queue {
	uint64_t queue;
	struct napi_load load;
	ARRAY(uint64_t) packets_by_cpu;
	uint64_t cpu; /* that took most of its packets, or NAPI_ANY */
};

struct xdp_program {
	struct xdp_program_record about;
	struct rated runs; /* these two need --bpf-stats */
	uint64_t run_ns;
};

struct xdp_interval {
	uint64_t start_ns;
	struct period period;
	uint64_t count;
};

/* An action or a kind of failure. */
struct xdp_outcome {
	enum xdp_count_kind kind;
	uint64_t code;
	uint64_t count;
	double per_s;
	ARRAY(struct xdp_interval) series;
};

struct napi_nic {
	const char *name; /* empty if unknown */
	struct napi_load load;
	ARRAY(struct napi_queue *) queues; /* in order */
	ARRAY(struct xdp_program) programs;
	ARRAY(struct xdp_outcome) outcomes; /* by kind, and then the commonest first */
	struct table queue_table;	    /* private */
};

struct xsk_counts {
	uint64_t start_ns;
	struct period period; /* empty if the kernel keeps no counts */
	struct xsk_counts_record sums;
};

struct xsk {
	struct xsk_record about;
	struct xsk_counts counts;
	ARRAY(struct xsk_counts) series;
};

struct napi_move {
	const struct napi_nic *nic;
	const struct napi_queue *queue; /* NULL if no move is worth making */
	const struct napi_cpu *to;
	struct move_loads loads;
};

struct napi {
	struct napi_load total;
	ARRAY(struct napi_cpu *) cpus; /* in order, whether or not they serve a queue */
	ARRAY(struct napi_nic *) nics;
	ARRAY(struct xsk *) sockets;

	/* Of the CPUs that serve a queue. */
	size_t serving_cpus;
	size_t saturated_cpus;
	size_t idle_cpus; /* clearly so */
	double mean_idle_pct;
	const struct napi_cpu *busiest; /* a saturated one if there is one; NULL if none serves */
	const struct napi_cpu *most_loaded; /* NULL if no load is known */
	struct napi_move move;		    /* from that CPU */

	double watch_pct; /* what watching took from the most affected CPU */

	struct table cpu_table, nic_table, socket_table; /* private */
};

extern const struct analysis napi_analysis;

static inline double rated_pct(struct rated ns)
{
	return share_pct(ns.sum, ns.span_ns);
}

static inline double rated_per_s(struct rated count)
{
	return per_second(count.sum, count.span_ns);
}

static inline double napi_pps(const struct napi_counts *counts)
{
	if (counts->xdp_packets || !period_ns(counts->period))
		return per_second(counts->xdp_packets, period_ns(counts->xdp_period));
	return per_second(counts->packets, period_ns(counts->period));
}

static inline double napi_polls_per_s(const struct napi_counts *counts)
{
	return per_second(counts->polls, period_ns(counts->period));
}

static inline double napi_mean_batch(const struct napi_counts *counts)
{
	return ratio(counts->packets, counts->polls);
}

/* The polls that used their whole budget, and so left packets waiting. */
static inline double napi_full_pct(const struct napi_counts *counts)
{
	return share_pct(counts->full_polls, counts->polls);
}

static inline double napi_ns_per_packet(const struct napi_counts *counts)
{
	return ratio(counts->timed_ns, counts->timed_packets);
}

/* The share of one CPU that the polls took. Only those in a softirq can be timed. */
static inline double napi_polling_pct(const struct napi_counts *counts)
{
	if (!counts->timed_polls || counts->polls_in[NAPI_IN_SOFTIRQ] < counts->polls / 2)
		return NAN;
	return share_pct(counts->polls * ratio(counts->timed_ns, counts->timed_polls),
			 period_ns(counts->period));
}

/* Whether packets were always waiting: 63.5 or more a poll, where the budget is 64. */
bool napi_is_backlogged(const struct napi_counts *counts);

static inline double napi_cpu_idle_pct(const struct napi_cpu *cpu)
{
	return rated_pct(cpu->times.idle_ns);
}

static inline double napi_cpu_softirq_pct(const struct napi_cpu *cpu)
{
	return rated_pct(cpu->times.softirq_ns);
}

/* Backlogged, or under 5% idle with packets taking a good part of its time. */
static inline bool napi_cpu_is_saturated(const struct napi_cpu *cpu)
{
	return cpu->state == CPU_STATE_SATURATED;
}

/* At least 20% idle, and not backlogged. */
static inline bool napi_cpu_is_clearly_idle(const struct napi_cpu *cpu)
{
	return cpu->state == CPU_STATE_CLEARLY_IDLE;
}

static inline double xsk_per_s(const struct xsk_counts *counts, uint64_t count)
{
	return per_second(count, period_ns(counts->period));
}

/* Packets lost to XDP's failures on one NIC, each counted once. */
double xdp_failures_per_s(const struct napi_nic *nic);
