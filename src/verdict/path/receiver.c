#include "verdict/path/receiver.h"

#include <inttypes.h>

#include "analyze/cpu/cpu.h"
#include "analyze/napi/napi.h"
#include "verdict/path/experiments.h"

static struct receiver from_pollers(struct verdict *verdict, const struct report *report,
				    const struct nic *nic)
{
	struct receiver receiver = { 0 };
	double most_full_pct = NAN;

	array_each(poller, &report->dpdk.pollers) {
		array_each(queue, &(*poller)->queues) {
			const struct thread *thread = (*poller)->thread;
			double backlog_pct = poller_pct(*poller, (*queue)->backlog_ns);

			if ((*queue)->owner != nic->setup.pid ||
			    (*queue)->id.port != nic->setup.port)
				continue;
			if (backlog_pct >= SATURATED_BACKLOG_PCT)
				return (struct receiver){
					RECEIVER_BACKLOGGED,
					say(verdict, "thread %s always finds packets waiting",
					    say_thread(verdict, thread)),
					{ "time with a backlog", backlog_pct, "%" },
					PLACE_THREAD,
					thread->tid,
					0,
				};
			most_full_pct = fmax(most_full_pct, polls_full_pct(&(*queue)->counts));
			receiver.held_up_pct =
				fmax(receiver.held_up_pct,
				     fmax(poller_stall_pct(*poller),
					  thread_runnable_pct(thread, &(*poller)->time)));
		}
	}
	if (most_full_pct < OVERLOADED_BACKLOG_PCT) {
		receiver.state = RECEIVER_IDLE;
		receiver.sign = say(verdict, "at most %s of any queue's polls come back full",
				    units_percent(most_full_pct).text);
		receiver.evidence = (struct evidence){ "full polls", most_full_pct, "%" };
	}
	return receiver;
}

static struct receiver backlogged_napi(struct verdict *verdict, double batch)
{
	return (struct receiver){
		.state = RECEIVER_BACKLOGGED,
		.sign = say(verdict, "NAPI takes %.1f packets a poll and never finishes", batch),
		.evidence = { "packets a poll", batch, "" },
	};
}

static struct receiver from_napi(struct verdict *verdict, const struct napi *napi)
{
	const struct napi_cpu *cpu = napi->busiest;
	struct receiver receiver = { 0 };

	if (!cpu)
		return napi_is_backlogged(&napi->total.counts)
			       ? backlogged_napi(verdict, napi_mean_batch(&napi->total.counts))
			       : receiver;
	if (napi_is_backlogged(&cpu->load.counts)) {
		receiver = backlogged_napi(verdict, napi_mean_batch(&cpu->load.counts));
		receiver.sign = say(verdict, "on CPU %" PRIu64 " %s", cpu->cpu, receiver.sign);
	} else if (napi_cpu_is_saturated(cpu)) {
		receiver.state = RECEIVER_BUSY;
		receiver.sign = say(verdict, "CPU %" PRIu64 " is idle for %s of the time", cpu->cpu,
				    units_percent(napi_cpu_idle_pct(cpu)).text);
		receiver.evidence = (struct evidence){ "idle", napi_cpu_idle_pct(cpu), "%" };
	} else if (napi->idle_cpus == napi->serving_cpus) {
		receiver.state = RECEIVER_IDLE;
		receiver.sign = say(verdict, "the queues' CPUs are idle for %s of the time",
				    units_percent(napi->mean_idle_pct).text);
		receiver.evidence = (struct evidence){ "idle", napi->mean_idle_pct, "%" };
	}
	receiver.place_kind = PLACE_CPU;
	receiver.place = cpu->cpu;
	return receiver;
}

static bool never_finishes(double pps, double polls_per_s, double arms_per_s)
{
	return ratio(pps, polls_per_s) >= BACKLOGGED_NAPI_BATCH &&
	       !(percent(arms_per_s, polls_per_s) >= REARMING_PCT);
}

/* Some drivers count their polls, and those that ended by turning the interrupt back on. */
static struct receiver from_driver(struct verdict *verdict, const struct nic *nic)
{
	const struct nic_flow *flow = &nic->figures.per_s;
	double armed_pct = percent(flow->arms, flow->polls);

	array_each(queue, &nic->queues)
		if (never_finishes(queue->pps, queue->polls_per_s, queue->arms_per_s))
			return backlogged_napi(verdict, ratio(queue->pps, queue->polls_per_s));
	if (never_finishes(flow->delivered, flow->polls, flow->arms))
		return backlogged_napi(verdict, ratio(flow->delivered, flow->polls));
	if (!(armed_pct >= REARMING_PCT))
		return (struct receiver){ 0 };
	return (struct receiver){
		.state = RECEIVER_KEEPS_UP,
		.sign = say(verdict, "%s of NAPI's polls empty their ring",
			    units_percent(armed_pct).text),
		.evidence = { "polls that finish", armed_pct, "%" },
	};
}

struct receiver receiver_of(struct verdict *verdict, const struct report *report,
			    const struct nic *nic)
{
	if (nic && nic_is_dpdk(nic))
		return from_pollers(verdict, report, nic);

	struct receiver receiver =
		report->napi ? from_napi(verdict, report->napi) : (struct receiver){ 0 };
	return receiver.state || !nic ? receiver : from_driver(verdict, nic);
}

/* The counted CPU that misses the last-level cache most, of those that may serve a queue. */
static const struct cpu_figures *most_missing(const struct report *report)
{
	const struct cpu_figures *worst = &report->cpu->whole;

	array_each(figures, &report->cpu->places) {
		bool serves = !report->napi || !report->napi->serving_cpus;

		if (report->napi)
			array_each(cpu, &report->napi->cpus)
				serves |= (*cpu)->cpu == figures->place.id && (*cpu)->serves_queue;
		if (figures->place.kind == PLACE_CPU && serves &&
		    !(figures->llc_miss_pct <= worst->llc_miss_pct) &&
		    !isnan(figures->llc_miss_pct))
			worst = figures;
	}
	return worst;
}

static void suspect_ddio(struct verdict *verdict, const struct report *report,
			 struct finding *finding, const struct nic *nic)
{
	const struct cpu_figures *worst = report->cpu ? most_missing(report) : NULL;

	if (!worst || !(worst->llc_miss_pct >= DDIO_SUSPECT_LLC_MISS_PCT))
		return;
	finding->summary =
		say(verdict,
		    "%s %s seems stalled on memory: %s of its last-level cache references miss. "
		    "Suspect rings that outgrow DDIO's share of the cache.",
		    finding->summary,
		    worst->place.kind == PLACE_CPU ? say(verdict, "CPU %" PRIu64, worst->place.id)
						   : "It",
		    units_percent(worst->llc_miss_pct).text);
	finding->advice =
		say(verdict, "%s %s", experiment_shrink_ring(verdict, nic), finding->advice);
	finding_evidence(finding, "LLC misses", worst->llc_miss_pct, "%");
	finding_evidence(finding, "IPC", worst->ipc, "");
}

void receiver_back_up(struct verdict *verdict, const struct report *report, struct finding *finding,
		      const struct receiver *receiver, const struct nic *nic)
{
	if (receiver->state)
		finding_evidence(finding, receiver->evidence.name, receiver->evidence.value,
				 receiver->evidence.unit);
	if (finding->limit != LIMIT_CPU)
		return;
	finding->place_kind = receiver->place_kind;
	finding->place = receiver->place;
	suspect_ddio(verdict, report, finding, nic);
}
