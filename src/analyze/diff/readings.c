#include "analyze/diff/readings.h"

#include <inttypes.h>

#include "analyze/cpu/cpu.h"
#include "analyze/io/io.h"
#include "analyze/memory/memory.h"
#include "analyze/napi/napi.h"
#include "analyze/nics.h"
#include "analyze/numbers.h"
#include "analyze/pci/pci.h"
#include "analyze/scaling/scaling.h"
#include "analyze/throughput.h"

/* Its place is left empty if the figure was not measured. The pointer lasts until the next. */
static struct reading *note_of(reading_list *list, enum measure measure, const char *subject,
			       double value)
{
	struct reading *reading = array_push(list);

	*reading = (struct reading){ measure, subject, "", "", .value = value };
	list->count -= !isfinite(value);
	return reading;
}

static struct reading *note(reading_list *list, enum measure measure, double value)
{
	return note_of(list, measure, "", value);
}

static void read_rates(reading_list *list, const struct report *report)
{
	struct throughput rates = throughput_of(report);
	double offered = rates.rx_pps + rates.lost_pps;

	note(list, MEASURE_RX_PPS, rates.rx_pps);
	note(list, MEASURE_LOST_PPS, rates.lost_pps);
	note(list, MEASURE_LOST_PCT, percent(rates.lost_pps, offered));
	note(list, MEASURE_OFFERED_PPS, offered);
	/* A collector that was kept waiting leaves slices with no tick in them. */
	note(list, MEASURE_CPUS, rates.cpus > 0 || report->ticked_ns ? rates.cpus : NAN);
	if (!report->run.program_exited || !run_is_whole(&report->run) || !isnan(rates.rx_pps) ||
	    report->calls.functions.count)
		return;
	note(list, MEASURE_RUN_TIME, (double)report->run.duration_ns)->is_of_whole = true;
	note(list, MEASURE_CPU_TIME, (double)report->program_running_ns)->is_of_whole = true;
}

static void read_nics(reading_list *list, const struct report *report)
{
	double port_drops = NAN, ring_drops = NAN, sent = NAN;
	const struct nic_figures *busiest = NULL;

	array_each(nic, &report->nics->all) {
		const struct nic_figures *figures = &(*nic)->figures;

		add_known(&port_drops, figures->per_s.port_drops);
		add_known(&ring_drops, figures->per_s.ring_drops);
		add_known(&sent, figures->per_s.sent);
		if (or_zero(figures->per_s.offered) > (busiest ? busiest->per_s.offered : 0))
			busiest = figures;
	}
	note(list, MEASURE_PORT_DROP_PPS, port_drops);
	note(list, MEASURE_RING_DROP_PPS, ring_drops);
	note(list, MEASURE_TX_PPS, sent);
	note(list, MEASURE_FRAME_BYTES, busiest ? busiest->rx_frame_bytes : NAN);
}

/* Over the cores that took packets. One that has no fit leaves it all unknown. */
struct fitted {
	double pps, capacity_pps, load_pct;
	struct bounds cores; /* that the packets need, in full bursts */
};

static void add_core(struct fitted *sum, const struct headroom *headroom, double pps)
{
	if (!(pps > 0))
		return;
	sum->pps += pps;
	sum->capacity_pps += headroom->capacity_pps.best;
	sum->load_pct = fmax(sum->load_pct, headroom->load_pct.best);
	sum->cores.low += ratio(pps, headroom->capacity_pps.high);
	sum->cores.best += ratio(pps, headroom->capacity_pps.best);
	sum->cores.high += ratio(pps, headroom->capacity_pps.low);
}

static void read_cost(reading_list *list, const struct report *report)
{
	struct fitted sum = { 0 };

	array_each(poller, &report->dpdk.pollers)
		add_core(&sum, &(*poller)->headroom, polls_rx_pps(&(*poller)->counts));
	if (!report->dpdk.pollers.count && report->napi)
		array_each(cpu, &report->napi->cpus)
			if ((*cpu)->serves_queue)
				add_core(&sum, &(*cpu)->headroom, napi_pps(&(*cpu)->load.counts));
	if (!(sum.cores.best > 0))
		return;

	double cost_ns = 1e9 * sum.cores.best / sum.pps;
	double doubt = (sum.cores.high - sum.cores.low) / 2 / sum.cores.best;

	note(list, MEASURE_COST, cost_ns)->bias = doubt * cost_ns;
	note(list, MEASURE_CAPACITY, sum.capacity_pps)->bias = doubt * sum.capacity_pps;
	note(list, MEASURE_LOAD, sum.load_pct);
}

static void read_polls(reading_list *list, const struct report *report)
{
	struct poll_counts polls = { 0 };
	struct tx_counts sent = { 0 };
	double stalled_pct = NAN, sent_pps = NAN;

	array_each(poller, &report->dpdk.pollers) {
		polls.packets += (*poller)->counts.packets;
		polls.polls += (*poller)->counts.polls;
		polls.empty_polls += (*poller)->counts.empty_polls;
		stalled_pct = fmax(stalled_pct, poller_stall_pct(*poller));
	}
	array_each(queue, &report->dpdk.tx_queues) {
		add_known(&sent_pps, tx_accepted_pps(&(*queue)->counts));
		sent.offered_packets += (*queue)->counts.offered_packets;
		sent.accepted_packets += (*queue)->counts.accepted_packets;
		sent.unanswered_packets += (*queue)->counts.unanswered_packets;
	}
	note(list, MEASURE_BATCH,
	     polls.polls || !report->napi ? polls_mean_batch(&polls)
					  : napi_mean_batch(&report->napi->total.counts));
	note(list, MEASURE_TX_PPS, sent_pps);
	note(list, MEASURE_STALLED, stalled_pct);
	note(list, MEASURE_REFUSED_PCT, tx_refused_pct(&sent));
	if (report->napi && report->napi->serving_cpus)
		note(list, MEASURE_IDLE, report->napi->mean_idle_pct);
}

static void note_point(struct reading *reading, struct report *report, const char *prefix,
		       uint64_t cores)
{
	reading->detail = arena_printf(&report->strings, "%s%" PRIu64 " core%s", prefix, cores,
				       cores == 1 ? "" : "s");
	reading->is_of_whole = true;
}

/* Two peaks are a pair only if the curves go equally far. */
static void read_curve(reading_list *list, struct report *report, const struct curve *curve)
{
	note_point(note_of(list, MEASURE_PEAK_RATE, curve->name, curve->peak->rate), report,
		   "up to ", curve_last(curve)->cores);
	array_each(point, &curve->points)
		note_point(note_of(list, MEASURE_CORES_RATE, curve->name, point->rate), report, "",
			   point->cores);
}

/* A cause that was never seen counts as 0, so that its coming shows. */
static void read_causes(reading_list *list, const struct timed_function *function)
{
	/* Slow calls that were not kept are taken to be like those that were. */
	double each = 1e6 / (double)function->latency.count *
		      fmax(ratio(function->latency.slow, function->outliers.count), 1);

	for (enum cause cause = 0; cause < CAUSE_COUNT; cause++) {
		struct cause_total seen = { .culprit = "" };

		array_each(total, &function->causes)
			if (total->cause == cause)
				seen = *total;

		struct reading *reading = note_of(list, MEASURE_SLOW_CALLS, function->about.name,
						  each * (double)seen.count);
		reading->detail = cause_name(cause);
		reading->culprit = seen.culprit;
		reading->least_variance = each * each * (double)(seen.count + 1);
	}
}

static void read_calls(reading_list *list, const struct report *report,
		       const struct timed_function *function)
{
	const struct latency *latency = &function->latency;
	const char *name = function->about.name;

	if (!latency->count)
		return;
	note_of(list, MEASURE_CALLS, name, per_second(latency->count, report->run.duration_ns));
	note_of(list, MEASURE_P50, name, latency->p50_ns);
	note_of(list, MEASURE_MEAN, name, latency->mean_ns);
	note_of(list, MEASURE_P99, name, latency->p99_ns);
	note_of(list, MEASURE_P999, name, latency->p999_ns);
	note_of(list, MEASURE_THRESHOLD, name,
		function->threshold_ns ? (double)function->threshold_ns : NAN);
	read_causes(list, function);
}

static void read_cpu(reading_list *list, const struct cpu_figures *cpu)
{
	note(list, MEASURE_IPC, cpu->ipc);
	note(list, MEASURE_GHZ, cpu->ghz);
	note(list, MEASURE_CYCLES_PER_PACKET, cpu->cycles_per_packet);
	note(list, MEASURE_INSTRUCTIONS_PER_PACKET, cpu->instructions_per_packet);
	note(list, MEASURE_LLC_MISSES, cpu->llc_miss_pct);
	note(list, MEASURE_BRANCH_MISSES, cpu->branch_miss_pct);
	array_each(node, &cpu->tree.nodes)
		note_of(list, MEASURE_TOPDOWN, node->metric->name, node->pct);
}

static void read_memory(reading_list *list, const struct memory *memory)
{
	const struct memory_use *use = &memory->machine.use;

	/* An estimate of one program's reads is no match for a count of the machine's. */
	note_of(list, MEASURE_DRAM_READ, memory->estimated_from ? "the program" : "",
		use->read_bytes_per_s);
	note(list, MEASURE_DRAM_WRITE, use->write_bytes_per_s);
	note(list, MEASURE_DRAM_TOTAL, memory->estimated_from ? NAN : use->total_bytes_per_s);
	note(list, MEASURE_UPI, use->upi_bytes_per_s);
}

static void read_io(reading_list *list, const struct io *io)
{
	double written = NAN, read = NAN, link_pct = NAN, miss_pct = NAN;

	array_each(device, &io->devices) {
		add_known(&written, device->rates.per_s[IO_WRITE_BYTES]);
		add_known(&read, device->rates.per_s[IO_READ_BYTES]);
		link_pct = fmax(link_pct, device->link_pct);
	}
	array_each(socket, &io->sockets)
		miss_pct = fmax(miss_pct, socket->write_miss_pct);
	note(list, MEASURE_PCIE_WRITE, written);
	note(list, MEASURE_PCIE_READ, read);
	note(list, MEASURE_PCIE_LINK, link_pct);
	note(list, MEASURE_DDIO_MISSES, miss_pct);
}

static void read_model(reading_list *list, const struct pci *pci)
{
	double pct = NAN;

	array_each(load, &pci->loads)
		pct = fmax(pct, load->usable_pct[load->busier]);
	note(list, MEASURE_PCIE_MODEL, pct);
}

reading_list readings_of(struct report *report)
{
	reading_list list = { 0 };

	read_rates(&list, report);
	read_cost(&list, report);
	read_polls(&list, report);
	if (report->nics)
		read_nics(&list, report);
	if (report->scaling)
		array_each(curve, &report->scaling->curves)
			read_curve(&list, report, *curve);
	array_each(function, &report->calls.functions)
		read_calls(&list, report, *function);
	if (report->cpu)
		read_cpu(&list, &report->cpu->whole);
	if (report->memory)
		read_memory(&list, report->memory);
	if (report->io)
		read_io(&list, report->io);
	if (report->pci)
		read_model(&list, report->pci);
	return list;
}
