#include "analyze/load/receivers.h"

#include "analyze/napi/napi.h"
#include "analyze/report.h"

static struct timed_bursts timed_bursts(const struct napi_counts *counts)
{
	return (struct timed_bursts){ counts->timed_polls, counts->timed_packets,
				      counts->timed_ns };
}

/* Tasks give way to packets. Other softirqs, such as another NIC's polls, do not. */
static double lost_share(const struct napi_cpu *cpu)
{
	double softirq_pct = napi_cpu_softirq_pct(cpu);

	/* Idle time is exact, and softirq time may be a sample taken at each tick. */
	if (softirq_pct > 100 - napi_cpu_idle_pct(cpu))
		softirq_pct = 100 - napi_cpu_idle_pct(cpu);
	return fmax(softirq_pct - napi_polling_pct(&cpu->load.counts), 0) / 100;
}

static struct headroom headroom_in(const struct napi_cpu *cpu, const struct napi_counts *counts,
				   const struct cost *cost, double pace)
{
	const struct queue_work work = { cost, (double)counts->packets,
					 ratio(counts->allowed_packets, counts->polls), pace };
	struct headroom headroom = headroom_declined(NULL);

	if (counts->polls_in[NAPI_IN_SOFTIRQ] < counts->polls - counts->polls / 2)
		headroom.declined = "most of its polls are made outside the softirq, where they "
				    "cannot be timed";
	else if (counts->polls)
		headroom =
			headroom_of(&work, 1, (double)period_ns(counts->period), lost_share(cpu));
	if (napi_is_backlogged(counts))
		headroom_use_up(&headroom, napi_pps(counts));
	return headroom;
}

/* A CPU's queues are fitted as one, since each may be drained without a look at the others. */
static void find_headroom(struct napi_cpu *cpu)
{
	const struct napi_load *load = &cpu->load;
	const struct batch_times times = { load->batches, load->timed_polls, load->timed_ns,
					   LENGTH(load->batches) };
	struct cost cost = cost_fit(&times, 0);

	array_each(counts, &load->series)
		cost_note_pace(&cost, timed_bursts(counts));
	cpu->headroom = headroom_in(cpu, &load->counts, &cost, 1);
	array_each(counts, &load->series)
		*array_push(&cpu->headroom_series) =
			headroom_in(cpu, counts, &cost, cost_pace(&cost, timed_bursts(counts)));
}

static double load_pct(const struct napi_cpu *cpu)
{
	return cpu->headroom.load_pct.best;
}

/* A CPU that serves no queue may have been set aside for something else. */
static const struct napi_cpu *least_loaded(const struct report *report, const struct napi_cpu *from)
{
	const struct napi_cpu *least = NULL;

	array_each(cpu, &report->napi->cpus)
		if ((*cpu)->serves_queue && load_pct(*cpu) < load_pct(least ?: from) &&
		    move_is_possible(report, from->cpu, (*cpu)->cpu))
			least = *cpu;
	return least;
}

/* The CPU's load, shared among its queues by the time that their polls took. */
static double queue_pct(const struct napi_queue *queue, const struct napi_cpu *cpu)
{
	if (queue->cpu != cpu->cpu)
		return 0;
	return load_pct(cpu) *
	       ratio(napi_polling_pct(&queue->load.counts), napi_polling_pct(&cpu->load.counts));
}

static struct napi_move best_move(const struct report *report, const struct napi_cpu *from)
{
	struct napi_move move = { .to = least_loaded(report, from) };

	if (!move.to)
		return move;
	array_each(nic, &report->napi->nics) {
		array_each(queue, &(*nic)->queues) {
			if (!move_weigh(&move.loads, queue_pct(*queue, from), load_pct(from),
					load_pct(move.to)))
				continue;
			move.nic = *nic;
			move.queue = *queue;
		}
	}
	return move;
}

void receivers_find_headroom(struct report *report)
{
	struct napi *napi = report->napi;

	array_each(each, &napi->cpus) {
		struct napi_cpu *cpu = *each;

		find_headroom(cpu);
		if (cpu->serves_queue &&
		    load_pct(cpu) > (napi->most_loaded ? load_pct(napi->most_loaded) : 0))
			napi->most_loaded = cpu;
	}
	if (napi->most_loaded)
		napi->move = best_move(report, napi->most_loaded);
}
