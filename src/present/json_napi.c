/* The JSON report's napi and af_xdp sections. */
#include "analyze/napi/names.h"
#include "present/json_parts.h"

static void put_counts(json_t *object, const struct napi_counts *counts)
{
	put_figure(object, "rx_pps", napi_pps(counts));
	if (!period_ns(counts->period))
		return;
	put_count(object, "rx_packets", counts->packets);
	put_count(object, "polls", counts->polls);
	put_count(object, "empty_polls", counts->empty_polls);
	put_figure(object, "full_pct", napi_full_pct(counts));
	put_figure(object, "mean_batch", napi_mean_batch(counts));
	put_figure(object, "ns_per_packet", napi_ns_per_packet(counts));
	put_figure(object, "polling_pct", napi_polling_pct(counts));
}

static void put_load(json_t *object, const struct napi_load *load)
{
	put_counts(object, &load->counts);
	if (load->counts.polls) {
		json_t *batches = put_array(object, "batches");

		for (size_t batch = 0; batch <= NAPI_LARGEST_BATCH; batch++)
			json_array_append_new(batches,
					      json_integer((json_int_t)load->batches[batch]));
		put_text(object, "context", napi_context_name(&load->counts));
	}
	if (!load->series.count)
		return;

	json_t *intervals = put_array(object, "intervals");
	array_each(counts, &load->series)
		put_counts(push_interval(intervals, counts->start_ns), counts);
}

static void put_times(json_t *object, const struct cpu_times *times)
{
	put_figure(object, "idle_pct", rated_pct(times->idle_ns));
	put_figure(object, "softirq_pct", rated_pct(times->softirq_ns));
	put_figure(object, "irq_pct", rated_pct(times->irq_ns));
	put_figure(object, "user_pct", rated_pct(times->user_ns));
	put_figure(object, "system_pct", rated_pct(times->system_ns));
	put_figure(object, "squeezes_per_s", rated_per_s(times->squeezes));
	put_figure(object, "receive_softirqs_per_s", rated_per_s(times->receive_runs));
}

static void put_cpu(json_t *object, const struct napi_cpu *cpu)
{
	put_count(object, "cpu", cpu->cpu);
	put_flag(object, "serves_queue", cpu->serves_queue);
	put_times(object, &cpu->times);
	put_load(object, &cpu->load);
	json_put_headroom(object, &cpu->headroom);
	json_put_headroom_series(object, &cpu->headroom_series);
	if (!cpu->serves_queue)
		return;
	put_text(object, "state", cpu_state_name(cpu->state));

	json_t *intervals = put_array(object, "time_intervals");
	array_each(times, &cpu->time_series)
		put_times(push_interval(intervals, times->start_ns), times);
}

static void put_program(json_t *object, const struct xdp_program *program)
{
	put_known_text(object, "name", program->about.name);
	put_count(object, "id", program->about.id);
	put_text(object, "mode", xdp_mode_name(program->about.mode));
	put_figure(object, "runs_per_s", rated_per_s(program->runs));
	put_figure(object, "ns_per_run", ratio(program->run_ns, program->runs.sum));
}

static void put_outcome(json_t *object, const struct xdp_outcome *outcome)
{
	put_text(object, "kind", xdp_kind_name(outcome->kind));
	put_text(object, "code", xdp_code_name(outcome));
	put_count(object, "packets", outcome->count);
	put_figure(object, "pps", outcome->per_s);

	json_t *intervals = put_array(object, "intervals");
	array_each(interval, &outcome->series)
		put_figure(push_interval(intervals, interval->start_ns), "pps",
			   per_second(interval->count, period_ns(interval->period)));
}

static void put_nic(json_t *object, const struct napi_nic *nic)
{
	json_t *queues = put_array(object, "queues");
	json_t *programs = put_array(object, "xdp_programs");
	json_t *outcomes = put_array(object, "xdp_outcomes");

	put_known_text(object, "name", nic->name);
	put_load(object, &nic->load);
	array_each(queue, &nic->queues) {
		json_t *item = push_object(queues);

		put_count(item, "queue", (*queue)->queue);
		if ((*queue)->cpu != NAPI_ANY)
			put_count(item, "cpu", (*queue)->cpu);
		put_load(item, &(*queue)->load);
	}
	array_each(program, &nic->programs)
		put_program(push_object(programs), program);
	array_each(outcome, &nic->outcomes)
		put_outcome(push_object(outcomes), outcome);
}

static void put_socket_counts(json_t *object, const struct xsk_counts *counts)
{
	if (!period_ns(counts->period))
		return;
	put_count(object, "dropped", counts->sums.dropped);
	put_count(object, "rx_ring_full", counts->sums.rx_ring_full);
	put_count(object, "fill_ring_empty", counts->sums.fill_ring_empty);
	put_count(object, "invalid_descriptors", counts->sums.invalid_descriptors);
}

static void put_socket(json_t *object, const struct xsk *socket)
{
	const struct xsk_record *about = &socket->about;

	put_known_text(object, "nic", about->nic);
	if (about->queue != NAPI_ANY)
		put_count(object, "queue", about->queue);
	put_text(object, "mode", xsk_mode_name(about));
	put_known_count(object, "pid", about->pid);
	put_known_text(object, "owner", about->owner);
	put_known_count(object, "rx_ring", about->rx_ring);
	put_known_count(object, "tx_ring", about->tx_ring);
	put_known_count(object, "fill_ring", about->fill_ring);
	put_known_count(object, "completion_ring", about->completion_ring);
	put_socket_counts(object, &socket->counts);

	json_t *intervals = put_array(object, "intervals");
	array_each(counts, &socket->series)
		put_socket_counts(push_interval(intervals, counts->start_ns), counts);
}

static void put_move(json_t *object, const struct napi_move *move)
{
	put_text(object, "nic", move->nic->name);
	put_count(object, "queue", move->queue->queue);
	put_count(object, "cpu", move->queue->cpu);
	put_count(object, "to_cpu", move->to->cpu);
	json_put_move_loads(object, &move->loads);
}

void json_put_napi(json_t *root, const struct report *report)
{
	const struct napi *napi = report->napi;

	if (!napi)
		return;

	json_t *object = put_object(root, "napi");
	json_t *cpus = put_array(object, "cpus");
	json_t *nics = put_array(object, "nics");
	json_t *sockets = napi->sockets.count ? put_array(root, "af_xdp") : NULL;

	put_load(object, &napi->total);
	array_each(cpu, &napi->cpus)
		put_cpu(push_object(cpus), *cpu);
	array_each(nic, &napi->nics)
		put_nic(push_object(nics), *nic);
	if (napi->move.queue)
		put_move(put_object(object, "move"), &napi->move);
	array_each(socket, &napi->sockets)
		put_socket(push_object(sockets), *socket);
}
