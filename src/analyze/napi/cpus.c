#include "analyze/napi/cpus.h"

#define BACKLOGGED_BUDGET_SHARE (63.5 / 64)
#define BACKLOGGED_LEAST_POLLS 100
#define SATURATED_IDLE_PCT 5
#define CLEARLY_IDLE_PCT 20
/* Packets come before a CPU's tasks, so a CPU that tasks keep busy still has room for more. */
#define SATURATED_LEAST_PACKET_PCT 33
#define SERVING_PACKET_SHARE 0.01 /* of the busiest CPU's */
#define SERVING_SOFTIRQ_PCT 5
#define SERVING_RECEIVE_RUNS_PER_S 1000

static void add_rated(struct rated *rated, uint64_t amount, const struct record *record,
		      enum cpu_time_flag flag)
{
	if (!(record->cpu_time.flags & flag))
		return;
	rated->sum += amount;
	rated->span_ns += record_counted_ns(record);
}

static void add_times(struct cpu_times *times, const struct record *record)
{
	const struct cpu_time_record *more = &record->cpu_time;

	add_rated(&times->idle_ns, more->idle_ns, record, CPU_TIME_HAS_IDLE);
	add_rated(&times->softirq_ns, more->softirq_ns, record, CPU_TIME_HAS_SOFTIRQ);
	add_rated(&times->user_ns, more->user_ns, record, CPU_TIME_HAS_TASKS);
	add_rated(&times->system_ns, more->system_ns, record, CPU_TIME_HAS_TASKS);
	add_rated(&times->irq_ns, more->irq_ns, record, CPU_TIME_HAS_IRQ);
	add_rated(&times->squeezes, more->squeezes, record, CPU_TIME_HAS_SQUEEZES);
	add_rated(&times->receive_runs, more->receive_runs, record, CPU_TIME_HAS_RECEIVE_RUNS);
	add_rated(&times->watch_ns, more->watch_ns, record, CPU_TIME_HAS_WATCH);
}

void napi_cpu_add_time(struct napi_cpu *cpu, const struct record *record,
		       const struct timeline *timeline)
{
	add_times(&cpu->times, record);
	add_times(series_at(&cpu->time_series, timeline, record), record);
}

bool napi_is_backlogged(const struct napi_counts *counts)
{
	return counts->polls >= BACKLOGGED_LEAST_POLLS &&
	       ratio(counts->packets, counts->allowed_packets) >= BACKLOGGED_BUDGET_SHARE;
}

/* A NAPI thread can be told to spin too, and then most of its polls are empty. */
static bool busy_polls(const struct napi_counts *counts)
{
	uint64_t half = counts->polls / 2;

	return counts->polls_in[NAPI_IN_BUSY_POLL] > half ||
	       (counts->polls_in[NAPI_IN_THREAD] > half && counts->empty_polls > half);
}

/* The kernel books a NAPI thread's time as system time. */
static double packet_work_pct(const struct napi_cpu *cpu)
{
	const struct napi_counts *counts = &cpu->load.counts;
	double softirq_pct = napi_cpu_softirq_pct(cpu);

	if (counts->polls_in[NAPI_IN_THREAD] > counts->polls / 2)
		return softirq_pct + rated_pct(cpu->times.system_ns);
	/*
	 * Most kernels book softirq time by the tick, and traffic that keeps step with the tick
	 * gets many times its share. Where no poll left packets waiting, the timed polls are
	 * believed.
	 */
	if (!counts->full_polls && !isnan(napi_polling_pct(counts)))
		return napi_polling_pct(counts);
	return fmax(softirq_pct, napi_polling_pct(counts));
}

static enum cpu_state state_of(const struct napi_cpu *cpu)
{
	double idle_pct = napi_cpu_idle_pct(cpu);

	if (napi_is_backlogged(&cpu->load.counts))
		return CPU_STATE_SATURATED;
	/* Without exact accounting, a softirq that interrupts the idle task can pass for idle. */
	idle_pct =
		isnan(idle_pct) ? NAN : fmin(idle_pct, 100 - napi_polling_pct(&cpu->load.counts));
	if (idle_pct >= CLEARLY_IDLE_PCT)
		return CPU_STATE_CLEARLY_IDLE;
	if (cpu->busy_polls || packet_work_pct(cpu) < SATURATED_LEAST_PACKET_PCT)
		return CPU_STATE_UNKNOWN;
	return idle_pct < SATURATED_IDLE_PCT ? CPU_STATE_SATURATED : CPU_STATE_UNKNOWN;
}

static bool serves_queue(const struct napi *napi, const struct napi_cpu *cpu, double most_pps)
{
	if (most_pps > 0)
		return napi_pps(&cpu->load.counts) >= most_pps * SERVING_PACKET_SHARE;
	/* Its NIC was watched and had no polls, so these softirqs are for something else. */
	if (period_ns(napi->total.counts.period) && !napi->total.counts.polls)
		return false;
	return napi_cpu_softirq_pct(cpu) >= SERVING_SOFTIRQ_PCT ||
	       rated_per_s(cpu->times.receive_runs) >= SERVING_RECEIVE_RUNS_PER_S;
}

static bool is_busier(const struct napi_cpu *a, const struct napi_cpu *b)
{
	if (napi_cpu_is_saturated(a) != napi_cpu_is_saturated(b))
		return napi_cpu_is_saturated(a);
	if (packet_work_pct(a) > 0 && packet_work_pct(b) > 0)
		return packet_work_pct(a) > packet_work_pct(b);
	return napi_pps(&a->load.counts) > napi_pps(&b->load.counts);
}

void napi_judge_cpus(struct napi *napi)
{
	double most_pps = 0;
	double idle_sum_pct = 0;

	napi->watch_pct = napi->total.counts.polls ? NAN : 0;
	array_each(cpu, &napi->cpus) {
		most_pps = fmax(most_pps, napi_pps(&(*cpu)->load.counts));
		napi->watch_pct = fmax(napi->watch_pct, rated_pct((*cpu)->times.watch_ns));
	}
	array_each(each, &napi->cpus) {
		struct napi_cpu *cpu = *each;

		cpu->serves_queue = serves_queue(napi, cpu, most_pps);
		cpu->busy_polls = busy_polls(&cpu->load.counts);
		cpu->state = state_of(cpu);
		if (!cpu->serves_queue)
			continue;
		napi->serving_cpus++;
		napi->saturated_cpus += napi_cpu_is_saturated(cpu);
		napi->idle_cpus += napi_cpu_is_clearly_idle(cpu);
		idle_sum_pct += napi_cpu_idle_pct(cpu);
		if (!napi->busiest || is_busier(cpu, napi->busiest))
			napi->busiest = cpu;
	}
	napi->mean_idle_pct = ratio(idle_sum_pct, napi->serving_cpus);
}
