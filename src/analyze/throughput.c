#include "analyze/throughput.h"

#include <sys/param.h>

#include "analyze/cpu/cpu.h"
#include "analyze/napi/napi.h"
#include "analyze/nics.h"
#include "analyze/numbers.h"

#define BUSY_PCT 50

static void sum_packets(struct throughput *sum, const struct report *report)
{
	double delivered_pps = NAN, dropped_pps = NAN;

	array_each(poller, &report->dpdk.pollers)
		add_known(&sum->rx_pps, per_second(poller_traffic(&report->dpdk, *poller),
						   period_ns((*poller)->counts.period)));
	array_each(port, &report->dpdk.ports) {
		const struct port_counts *counts = &(*port)->counts;

		add_known(&sum->lost_pps, port_per_second(counts, counts->stats.rx_missed));
		if (!report->nics)
			add_known(&delivered_pps,
				  port_per_second(counts, counts->stats.rx_packets));
	}
	if (report->nics) {
		array_each(nic, &report->nics->all) {
			const struct nic_flow *flow = &(*nic)->figures.per_s;

			add_known(&delivered_pps, flow->delivered);
			add_known(&dropped_pps, flow->port_drops);
			/* A DPDK port's other drops are counted above, at every tick. */
			if ((*nic)->setup.pid && report->dpdk.ports.count)
				continue;
			add_known(&dropped_pps, flow->ring_drops);
			add_known(&dropped_pps, flow->merged_drops);
		}
	}
	if (isnan(sum->rx_pps) && report->napi)
		sum->rx_pps = napi_pps(&report->napi->total.counts);
	if (isnan(sum->rx_pps))
		sum->rx_pps = delivered_pps;
	sum->lost_pps = fmax(sum->lost_pps, dropped_pps);
}

struct throughput throughput_of(const struct report *report)
{
	struct throughput sum = { NAN, NAN, NAN, NAN, NAN, NAN };
	uint64_t duration_ns = report->run.duration_ns;

	sum_packets(&sum, report);
	array_each(function, &report->calls.functions) {
		add_known(&sum.calls_per_s, per_second((*function)->latency.count, duration_ns));
		add_known(&sum.slow_calls_per_s,
			  per_second((*function)->latency.slow, duration_ns));
	}
	if (report->threads.active.count)
		sum.cpus = ratio(report->program_running_ns, report->ticked_ns ?: duration_ns);
	if (report->cpu)
		sum.ipc = report->cpu->whole.ipc;
	return sum;
}

size_t working_cores(const struct report *report)
{
	size_t busy = 0;

	if (report->dpdk.pollers.count)
		return report->dpdk.pollers.count;
	if (report->napi && report->napi->serving_cpus)
		return report->napi->serving_cpus;
	array_each(thread, &report->threads.active) {
		const struct thread_time *time = &(*thread)->time;

		busy += percent(time->running_ns + time->runnable_ns, report->run.duration_ns) >=
			BUSY_PCT;
	}
	return MAX(busy, 1);
}
