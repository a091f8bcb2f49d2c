/* Tracks of the kernel's receive path: its CPUs, XDP's outcomes and AF_XDP's sockets. */
#include <inttypes.h>
#include <sys/param.h>

#include "analyze/buckets/buckets.h"
#include "analyze/buckets/track_polls.h"
#include "analyze/napi/names.h"
#include "analyze/napi/napi.h"
#include "analyze/report.h"

/* clang-format off */
static const struct measure
	rx = { "rx_pps", SUM_RATE, "pps", "packets", "Rx", "rx", false },
	softirq = { "softirq_pct", SUM_PERCENT, "%", "", "softirq", "softirq time", false },
	idle = { "idle_pct", SUM_PERCENT, "%", "", "idle", "idle", false },
	cpu_rx = { .key = "rx_pps", .sum = SUM_RATE },
	mean_batch = { .key = "mean_batch", .sum = SUM_RATIO },
	packet_time = { .key = "ns_per_packet", .sum = SUM_RATIO },
	outcome_rate = { .key = "pps", .sum = SUM_RATE },
	rx_full = { .key = "rx_ring_full", .sum = SUM_TOTAL },
	fill_empty = { .key = "fill_ring_empty", .sum = SUM_TOTAL },
	dropped = { .key = "dropped", .sum = SUM_TOTAL },
	drop_rate = { "dropped_per_s", SUM_RATE, "pps", "drops", "dropped", "dropped", true },
	rx_full_rate = { "rx_ring_full_per_s", SUM_RATE, "pps", "drops", "Rx full", "Rx full", true };
/* clang-format on */

static void add_rate(struct track *track, const struct measure *measure,
		     const struct napi_counts *counts)
{
	track_add_mean(track, measure, counts->start_ns, napi_pps(counts),
		       period_ns(counts->period) ?: period_ns(counts->xdp_period));
}

static void add_cpu(struct tracks *tracks, const struct napi_cpu *cpu)
{
	struct track *track = track_get(tracks, "napi.cpus/%" PRIu64, cpu->cpu);

	track_show(tracks, track, GROUP_CPUS, "CPU %" PRIu64, cpu->cpu);
	array_each(times, &cpu->time_series) {
		track_add(track, &softirq, times->start_ns, times->softirq_ns.sum,
			  times->softirq_ns.span_ns);
		track_add(track, &idle, times->start_ns, times->idle_ns.sum,
			  times->idle_ns.span_ns);
	}
	array_each(counts, &cpu->load.series) {
		add_rate(track, &cpu_rx, counts);
		track_add(track, &mean_batch, counts->start_ns, counts->packets, counts->polls);
		track_add(track, &packet_time, counts->start_ns, counts->timed_ns,
			  counts->timed_packets);
	}
	for (size_t i = 0; i < MIN(cpu->load.series.count, cpu->headroom_series.count); i++)
		track_add_mean(track, &load_measure, cpu->load.series.items[i].start_ns,
			       cpu->headroom_series.items[i].load_pct.best,
			       period_ns(cpu->load.series.items[i].period));
}

/* But for a driver's, counts come only when they move, and the time is that of the NIC's. */
static void add_outcome(struct track *track, const struct napi_nic *nic,
			const struct xdp_outcome *outcome)
{
	bool is_drivers = outcome->kind == XDP_COUNT_ACTION && !nic->load.counts.xdp_packets;

	array_each(interval, &outcome->series)
		track_add(track, &outcome_rate, interval->start_ns, interval->count,
			  is_drivers ? period_ns(interval->period) : 0);
	if (is_drivers)
		return;
	array_each(counts, &nic->load.series)
		track_add(track, &outcome_rate, counts->start_ns, 0,
			  period_ns(counts->xdp_period) ?: period_ns(counts->period));
}

static void add_outcomes(struct tracks *tracks, const struct napi_nic *nic, size_t index)
{
	for (size_t i = 0; i < nic->outcomes.count; i++) {
		struct track *track = track_get(tracks, "napi.nics/%zu/xdp_outcomes/%zu", index, i);
		const struct xdp_outcome *outcome = &nic->outcomes.items[i];
		const char *code = xdp_code_name(outcome);

		track_show(tracks, track, GROUP_TRAFFIC, "%s%s%s%s%s", nic->name,
			   *nic->name ? " " : "", xdp_kind_name(outcome->kind), code ? " " : "",
			   code ?: "");
		add_outcome(track, nic, outcome);
	}
}

static void add_socket(struct tracks *tracks, const struct xsk *socket, size_t index)
{
	struct track *track = track_get(tracks, "af_xdp/%zu", index);

	track_show(tracks, track, GROUP_TRAFFIC, "AF_XDP %s", socket->about.nic);
	array_each(counts, &socket->series) {
		track_add(track, &dropped, counts->start_ns, counts->sums.dropped, 0);
		track_add(track, &rx_full, counts->start_ns, counts->sums.rx_ring_full, 0);
		track_add(track, &fill_empty, counts->start_ns, counts->sums.fill_ring_empty, 0);
		track_add_rate(track, &drop_rate, counts->start_ns, counts->sums.dropped,
			       counts->period);
		track_add_rate(track, &rx_full_rate, counts->start_ns, counts->sums.rx_ring_full,
			       counts->period);
	}
}

static void finish(struct tracks *tracks, const struct report *report)
{
	const struct napi *napi = report->napi;

	if (!napi)
		return;

	struct track *track = track_get(tracks, "napi");

	track_show(tracks, track, GROUP_TRAFFIC, "NAPI");
	array_each(counts, &napi->total.series)
		add_rate(track, &rx, counts);
	array_each(cpu, &napi->cpus)
		if ((*cpu)->serves_queue)
			add_cpu(tracks, *cpu);
	for (size_t i = 0; i < napi->nics.count; i++)
		add_outcomes(tracks, napi->nics.items[i], i);
	for (size_t i = 0; i < napi->sockets.count; i++)
		add_socket(tracks, napi->sockets.items[i], i);
}

const struct tracker kernel_tracker = { .finish = finish };
