#include "analyze/phases/signals.h"

#include <strings.h>
#include <sys/param.h>

#include "analyze/cpu/counters.h"
#include "analyze/napi/napi.h"
#include "analyze/phases/phases.h"
#include "analyze/report.h"
#include "base/clock.h"
#include "recording/judgements.h"

#define SHORTEST_STEP_NS (100 * NS_PER_MS)
#define MOST_STEPS 40000 /* over an hour of ticks */
/* A reading that spans more steps than this cannot say when anything happened. */
#define LONGEST_READING_STEPS 32

/* Where a group has the events behind IPC, plus one; 0 if it has not. */
struct event_places {
	size_t instructions, cycles;
};

/* Nothing is known within one, so a part of one at either end is left out. */
static void step_by_intervals(struct signals *signals, const struct report *report)
{
	uint64_t step_ns = report->timeline.interval_ns;
	uint64_t first = howmany(report->run.from_ns, step_ns);
	uint64_t end = (report->run.from_ns + report->run.duration_ns) / step_ns;

	signals->step_ns = step_ns;
	signals->first_ns = first * step_ns;
	if (end > first + 1)
		(void)array_extend(&signals->moments, MIN(end - first, MOST_STEPS));
}

static struct signals *signals_of(struct report *report)
{
	if (report->phases)
		return &report->phases->signals;
	report->phases = arena_alloc(&report->strings, sizeof(*report->phases));

	const struct run *run = &report->run;
	struct signals *signals = &report->phases->signals;
	uint64_t tick_ms = MAX(run->tick_ns, SHORTEST_STEP_NS) / NS_PER_MS;
	uint64_t ticks = run->duration_ns / NS_PER_MS / tick_ms;

	signals->step_ns = (ticks / MOST_STEPS + 1) * tick_ms * NS_PER_MS;
	signals->first_ns = run->from_ns;
	if (run->is_summed)
		step_by_intervals(signals, report);
	else if (signals->step_ns && ticks > 1)
		(void)array_extend(
			&signals->moments,
			MIN(llround(ratio(run->duration_ns, signals->step_ns)), MOST_STEPS));
	array_each(moment, &signals->moments)
		for (size_t i = 0; i < GAUGES; i++)
			moment->gauges[i] = NAN;
	return signals;
}

static bool takes_the_most(enum gauge gauge)
{
	return gauge == GAUGE_BUSIEST || gauge == GAUGE_STARVED;
}

/* Shares the count out among the steps that the record's span covers. */
static void add(struct report *report, const struct record *record, enum gauge gauge, double count)
{
	struct signals *signals = signals_of(report);
	double step_ns = (double)signals->step_ns, span = ratio(MAX(record->span_ns, 1), step_ns);
	uint64_t start_ns = report->timeline.origin_ns + signals->first_ns;
	double to = ratio((double)(int64_t)(record->time_ns - start_ns), step_ns), from = to - span;
	double rate = per_second(count, span * step_ns);
	double counted = record->readings ? ratio(record->counted_ns, record->span_ns) : 1;

	if (!(span <= LONGEST_READING_STEPS) || from >= (double)signals->moments.count)
		return;
	for (size_t i = (size_t)fmax(from, 0); i < signals->moments.count && (double)i < to; i++) {
		float *value = &signals->moments.items[i].gauges[gauge];
		double covered = fmin(to, (double)i + 1) - fmax(from, (double)i);

		if (!takes_the_most(gauge))
			*value = (float)(or_zero(*value) + rate * covered);
		else if (covered * counted >= 0.5)
			*value = (float)fmax(*value, rate / counted);
	}
}

static void add_thread_time(struct report *report, const struct record *record)
{
	const struct scheduling_record *time = &record->scheduling;

	if (!report_selected_thread(report, time->tid))
		return;
	add(report, record, GAUGE_RUNNING, seconds(time->running_ns));
	add(report, record, GAUGE_RUNNABLE, seconds(time->runnable_ns));
	add(report, record, GAUGE_STARVED, seconds(time->runnable_ns));
	add(report, record, GAUGE_BUSIEST, seconds(time->running_ns) + seconds(time->runnable_ns));
}

static void add_dpdk_polls(struct report *report, const struct record *record)
{
	if (!record->dpdk_rx.batches.count || !report_selected_thread(report, record->dpdk_rx.tid))
		return;
	/* Where there are ports, events are their packets seen again. */
	if (record->dpdk_rx.port < DPDK_FIRST_EVENT_DEVICE ||
	    !table_count(&report->dpdk.port_table))
		add(report, record, GAUGE_POLLED, (double)record->dpdk_rx.packets);
	add(report, record, GAUGE_POLLING, seconds(record_counted_ns(record)));
	add(report, record, GAUGE_BACKLOG,
	    tick_has_backlog(&record->dpdk_rx) ? seconds(record_counted_ns(record)) : 0);
}

static void add_dpdk_tx(struct report *report, const struct record *record)
{
	const struct dpdk_tx_record *tx = &record->dpdk_tx;
	double refused = (double)tx->offered_packets - (double)tx->accepted_packets -
			 (double)tx->unanswered_packets;

	if (report_selected_thread(report, tx->tid))
		add(report, record, GAUGE_LOST, fmax(refused, 0));
}

static void add_napi_polls(struct report *report, const struct record *record)
{
	const struct napi_polls_record *polls = &record->napi_polls;
	struct napi_counts counts = { .packets = polls->packets };

	for (size_t i = 0; i < polls->batches.count; i++)
		counts.polls += polls->batches.items[i];
	counts.allowed_packets = counts.polls * polls->budget;
	add(report, record, GAUGE_POLLED, (double)polls->packets);
	add(report, record, GAUGE_BACKLOG,
	    napi_is_backlogged(&counts) ? seconds(record_counted_ns(record)) : 0);
}

static void add_xdp_count(struct report *report, const struct record *record)
{
	const struct xdp_count_record *xdp = &record->xdp_count;

	if (xdp->kind != XDP_COUNT_RUN)
		add(report, record, xdp->kind == XDP_COUNT_ACTION ? GAUGE_XDP_PACKETS : GAUGE_LOST,
		    (double)xdp->count);
}

void signals_add_nic(struct report *report, const struct record *record,
		     const struct nic_sums *sums)
{
	const double *values = sums->values;
	double drops = fmax(values[NIC_PORT_DROPS] + values[NIC_RING_DROPS], values[NIC_ALL_DROPS]);
	double passed = fmax(fmax(values[NIC_PASSED], values[NIC_ACCEPTED]), values[NIC_RECEIVED]);

	if (!record->span_ns)
		return;

	struct signals *signals = signals_of(report);
	uint64_t steps = record->span_ns / MAX(signals->step_ns, 1);
	bool is_coarse = steps > 1;

	add(report, record, GAUGE_PORT_PACKETS, fmax(passed, values[NIC_OFFERED] - drops));
	/* What it lost may have been lost before the selection. */
	if (is_coarse && !run_has_its_start(&report->run) &&
	    record->time_ns - record->span_ns < report->timeline.origin_ns + report->run.from_ns)
		return;
	add(report, record, is_coarse ? GAUGE_COARSELY_LOST : GAUGE_LOST,
	    drops + values[NIC_TX_FULL] + values[NIC_OVER_ALLOWANCE]);
	if (is_coarse)
		signals->coarse_steps =
			MAX(signals->coarse_steps, MIN(steps + 1, LONGEST_READING_STEPS));
}

static bool shows_harm(const struct moment *moment)
{
	return moment->gauges[GAUGE_LOST] > 0 || moment->gauges[GAUGE_BACKLOG] > 0;
}

void signals_place_coarse_loss(struct signals *signals)
{
	struct moment *moments = signals->moments.items;
	size_t count = signals->moments.count, reach = signals->coarse_steps;

	for (size_t i = 0; i < count; i++)
		for (size_t near = i - MIN(i, reach); near < count && near <= i + reach; near++)
			if (shows_harm(&moments[near]) && !shows_harm(&moments[i]))
				moments[i].gauges[GAUGE_COARSELY_LOST] = NAN;
	array_each(moment, &signals->moments)
		moment->gauges[GAUGE_LOST] =
			fmaxf(moment->gauges[GAUGE_LOST], moment->gauges[GAUGE_COARSELY_LOST]);
}

/* Events get their canonical names only once all is read, which is too late for this. */
static size_t place_of(const struct counted_group *group, const char *name, const char *vendors)
{
	for (size_t i = 0; i < group->spellings.count; i++) {
		const char *spelling = group->spellings.items[i];
		const char *event = strchr(spelling, '/') ? strchr(spelling, '/') + 1 : spelling;

		event += strncmp(event, "cpu-", strlen("cpu-")) == 0 ? strlen("cpu-") : 0;

		size_t size = strcspn(event, ":/");
		if ((size == strlen(name) && strncasecmp(event, name, size) == 0) ||
		    (size == strlen(vendors) && strncasecmp(event, vendors, size) == 0))
			return i + 1;
	}
	return 0;
}

static const struct event_places *places_in(struct report *report, uint64_t id)
{
	struct table *known = &signals_of(report)->event_places;
	struct event_places *places = table_find(known, &id, sizeof(id));

	if (places || !report->counters)
		return places;

	const struct counted_group *group = table_find(&report->counters->groups, &id, sizeof(id));
	places = table_get(known, &id, sizeof(id), sizeof(*places));
	if (group && group->core_type)
		*places = (struct event_places){
			place_of(group, "instructions", "inst_retired.any"),
			place_of(group, "cycles", "cpu_clk_unhalted.thread"),
		};
	return places;
}

static void add_counts(struct report *report, const struct record *record)
{
	const struct counter_values_record *reading = &record->counter_values;
	const struct event_places *places = places_in(report, reading->group);

	if (!places || !reading->running_ns || reading->place_kind == PLACE_RUN ||
	    (reading->place_kind == PLACE_THREAD &&
	     !report_selected_thread(report, reading->place)))
		return;
	if (places->instructions)
		add(report, record, GAUGE_INSTRUCTIONS,
		    (double)counts_at(reading->values, places->instructions - 1));
	if (places->cycles)
		add(report, record, GAUGE_CYCLES,
		    (double)counts_at(reading->values, places->cycles - 1));
}

static void add_printed_ipc(struct report *report, const struct record *record)
{
	if (strcmp(record->figure.name, FIGURE_IPC) != 0 || record->figure.place_kind == PLACE_RUN)
		return;
	add(report, record, GAUGE_INSTRUCTIONS, record->figure.value);
	add(report, record, GAUGE_CYCLES, 1);
}

static void add_slow_call(struct report *report, const struct record *record)
{
	struct record middle = { .time_ns = record->time_ns - record->span_ns / 2, .span_ns = 1 };

	if (report_selected_thread(report, record->slow_call.tid))
		add(report, &middle, GAUGE_SLOW_CALLS, 1);
}

static void add_packet_counts(struct report *report, const struct record *record)
{
	const struct dpdk_port_stats_record *port = &record->dpdk_port_stats;

	switch (record->type) {
	case RECORD_DPDK_RX:
		add_dpdk_polls(report, record);
		break;
	case RECORD_DPDK_TX:
		add_dpdk_tx(report, record);
		break;
	case RECORD_DPDK_PORT_STATS:
		add(report, record, GAUGE_PORT_PACKETS, (double)port->rx_packets);
		add(report, record, GAUGE_LOST,
		    (double)port->rx_missed + (double)port->mbuf_failures);
		break;
	case RECORD_NAPI_POLLS:
		add_napi_polls(report, record);
		break;
	case RECORD_XDP_COUNT:
		add_xdp_count(report, record);
		break;
	case RECORD_XSK_COUNTS:
		add(report, record, GAUGE_LOST,
		    (double)record->xsk_counts.dropped + (double)record->xsk_counts.rx_ring_full);
		break;
	default:
		break;
	}
}

void signals_add(struct report *report, const struct record *record)
{
	if (!record->span_ns)
		return;
	switch (record->type) {
	case RECORD_SCHEDULING:
		add_thread_time(report, record);
		break;
	case RECORD_PROGRAM_TIME:
		add(report, record, GAUGE_PROGRAM,
		    report->run.all_threads ? seconds(record->program_time.running_ns) : 0);
		break;
	case RECORD_CPU_TIME:
		if (record->cpu_time.flags & CPU_TIME_HAS_IDLE)
			add(report, record, GAUGE_BUSIEST,
			    seconds(record_counted_ns(record)) - seconds(record->cpu_time.idle_ns));
		break;
	case RECORD_CALLS:
		if (report_selected_thread(report, record->calls.tid))
			add(report, record, GAUGE_SLOW_CALLS,
			    (double)record->calls.outliers_dropped);
		break;
	case RECORD_SLOW_CALL:
		add_slow_call(report, record);
		break;
	case RECORD_COUNTER_VALUES:
		add_counts(report, record);
		break;
	case RECORD_FIGURE:
		add_printed_ipc(report, record);
		break;
	default:
		add_packet_counts(report, record);
	}
}

void signals_free(struct signals *signals)
{
	array_free(&signals->moments);
	table_free(&signals->event_places);
}
