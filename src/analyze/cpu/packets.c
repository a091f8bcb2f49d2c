#include "analyze/cpu/packets.h"

#include "analyze/cpu/cpu.h"
#include "analyze/napi/napi.h"
#include "analyze/nics.h"
#include "analyze/report.h"

static const struct poller *poller_at(const struct report *report, struct place_key place)
{
	array_each(poller, &report->dpdk.pollers) {
		const struct thread *thread = (*poller)->thread;

		if (place.kind == PLACE_THREAD
			    ? thread->tid == place.id
			    : !report_is_of_program(report) && thread->allowed_cpus == 1 &&
				      thread->cpu == place.id)
			return *poller;
	}
	return NULL;
}

/* One counted CPU beside one busy queue was counted because it serves that queue. */
static double lone_queue_pps(const struct report *report)
{
	size_t queues = 0;
	double pps = NAN;

	if (!report->nics || report->run.target_kind != TARGET_IMPORT ||
	    report->cpu->places.count != 1)
		return NAN;
	array_each(nic, &report->nics->all) {
		array_each(queue, &(*nic)->queues) {
			if (queue->pps > (*nic)->figures.per_s.delivered / 100 && queue->pps > 1) {
				queues++;
				pps = queue->pps;
			}
		}
	}
	return queues == 1 ? pps : NAN;
}

/* A program's counters miss the kernel's work on its packets. */
static double kernel_pps(const struct report *report, uint64_t cpu)
{
	if (report_is_of_program(report))
		return NAN;
	if (report->napi)
		array_each(served, &report->napi->cpus)
			if ((*served)->cpu == cpu && napi_pps(&(*served)->load.counts) > 0)
				return napi_pps(&(*served)->load.counts);
	return lone_queue_pps(report);
}

static void match(const struct report *report, struct cpu_figures *figures)
{
	const struct poller *poller = poller_at(report, figures->place);
	double packets = NAN, polling_share = 1;

	if (poller) {
		packets = (double)poller->counts.packets;
		figures->busy_pct = polls_busy_pct(&poller->counts);
		figures->spin_pct = polls_spin_pct(&poller->counts);
		/* What it did before its first poll was start-up. */
		polling_share =
			fmin(ratio(poller->time.running_ns, poller->thread->time.running_ns), 1);
	} else if (figures->place.kind == PLACE_CPU) {
		packets = kernel_pps(report, figures->place.id) * figures->seconds;
	}
	figures->cycles_per_packet = ratio(figures->cycles * polling_share, packets);
	figures->instructions_per_packet = ratio(figures->instructions * polling_share, packets);
	figures->packets = packets;
}

void cpu_match_packets(struct report *report)
{
	struct cpu_figures *whole = &report->cpu->whole;
	double packets = 0, cycles = 0, instructions = 0;

	array_each(figures, &report->cpu->places) {
		if (figures->place.kind != PLACE_THREAD && figures->place.kind != PLACE_CPU)
			continue;
		match(report, figures);
		if (isnan(figures->cycles_per_packet))
			continue;
		packets += figures->packets;
		cycles += figures->cycles_per_packet * figures->packets;
		instructions += figures->instructions_per_packet * figures->packets;
	}
	whole->cycles_per_packet = ratio(cycles, packets);
	whole->instructions_per_packet = ratio(instructions, packets);
}
