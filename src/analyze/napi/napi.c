#include "analyze/napi/napi.h"

#include <sched.h>

#include "analyze/load/receivers.h"
#include "analyze/napi/cpus.h"
#include "analyze/napi/load.h"
#include "analyze/napi/xdp.h"
#include "analyze/report.h"

static struct napi *napi_of(struct report *report)
{
	if (!report->napi)
		report->napi = alloc_zeroed(1, sizeof(*report->napi));
	return report->napi;
}

static struct napi_cpu *cpu_of(struct napi *napi, uint64_t number)
{
	struct napi_cpu *cpu = table_get(&napi->cpu_table, &number, sizeof(number), sizeof(*cpu));

	cpu->cpu = number;
	return cpu;
}

static struct napi_nic *nic_of(struct report *report, const char *name)
{
	struct napi *napi = napi_of(report);
	struct napi_nic *nic = table_get(&napi->nic_table, name, strlen(name) + 1, sizeof(*nic));

	if (!nic->name) {
		nic->name = arena_string(&report->strings, name);
		*array_push(&napi->nics) = nic;
	}
	return nic;
}

static struct xsk *socket_of(struct napi *napi, uint64_t inode)
{
	return table_get(&napi->socket_table, &inode, sizeof(inode), sizeof(struct xsk));
}

static void add_load(struct report *report, const struct record *record, const char *name,
		     uint64_t queue_number, uint64_t cpu, uint64_t packets)
{
	struct napi *napi = napi_of(report);
	struct napi_nic *nic = nic_of(report, name);

	napi_load_add(&napi->total, record, &report->timeline);
	napi_load_add(&nic->load, record, &report->timeline);
	if (cpu < CPU_SETSIZE)
		napi_load_add(&cpu_of(napi, cpu)->load, record, &report->timeline);
	if (queue_number == NAPI_ANY)
		return;

	struct napi_queue *queue =
		table_get(&nic->queue_table, &queue_number, sizeof(queue_number), sizeof(*queue));

	queue->queue = queue_number;
	napi_load_add(&queue->load, record, &report->timeline);
	if (cpu < CPU_SETSIZE)
		*array_slot(&queue->packets_by_cpu, cpu) += packets;
}

static void describe_socket(struct report *report, const struct xsk_record *about)
{
	struct xsk *socket = socket_of(napi_of(report), about->inode);

	/* Its owner may be found late, and is no longer seen once it has gone. */
	if (socket->about.nic && (*socket->about.owner || !*about->owner))
		return;
	socket->about = *about;
	socket->about.nic = arena_string(&report->strings, about->nic);
	socket->about.owner = arena_string(&report->strings, about->owner);
}

static void add_socket_counts(struct xsk_counts *counts, const struct record *record)
{
	const struct xsk_counts_record *more = &record->xsk_counts;

	period_add(&counts->period, record);
	counts->sums.dropped += more->dropped;
	counts->sums.rx_ring_full += more->rx_ring_full;
	counts->sums.fill_ring_empty += more->fill_ring_empty;
	counts->sums.invalid_descriptors += more->invalid_descriptors;
}

static void take(struct report *report, const struct record *record)
{
	const struct napi_polls_record *polls = &record->napi_polls;
	const struct xdp_count_record *count = &record->xdp_count;
	struct xsk *socket;

	switch (record->type) {
	case RECORD_CPU_TIME:
		if (record->cpu_time.cpu < CPU_SETSIZE)
			napi_cpu_add_time(cpu_of(napi_of(report), record->cpu_time.cpu), record,
					  &report->timeline);
		break;
	case RECORD_NAPI_POLLS:
		add_load(report, record, polls->nic, polls->queue, polls->cpu, polls->packets);
		break;
	case RECORD_XDP_PROGRAM:
		xdp_add_program(report, nic_of(report, record->xdp_program.nic),
				&record->xdp_program);
		break;
	case RECORD_XDP_COUNT:
		xdp_add_count(report, nic_of(report, count->nic), record);
		if (count->kind == XDP_COUNT_ACTION)
			add_load(report, record, count->nic, count->queue, count->cpu,
				 count->count);
		break;
	case RECORD_XSK:
		describe_socket(report, &record->xsk);
		break;
	case RECORD_XSK_COUNTS:
		socket = socket_of(napi_of(report), record->xsk_counts.inode);
		add_socket_counts(&socket->counts, record);
		add_socket_counts(series_at(&socket->series, &report->timeline, record), record);
		break;
	default:
		break;
	}
}

static int by_cpu(const void *a, const void *b)
{
	return COMPARE((*(struct napi_cpu *const *)a)->cpu, (*(struct napi_cpu *const *)b)->cpu);
}

static int by_queue(const void *a, const void *b)
{
	return COMPARE((*(struct napi_queue *const *)a)->queue,
		       (*(struct napi_queue *const *)b)->queue);
}

static uint64_t main_cpu(const struct napi_queue *queue)
{
	uint64_t cpu = NAPI_ANY;
	uint64_t most = 0;

	for (size_t i = 0; i < queue->packets_by_cpu.count; i++) {
		if (queue->packets_by_cpu.items[i] > most) {
			most = queue->packets_by_cpu.items[i];
			cpu = i;
		}
	}
	return cpu;
}

static void finish_queues(struct napi_nic *nic)
{
	table_each(struct napi_queue, queue, &nic->queue_table) {
		napi_load_widen(&queue->load, &nic->load);
		queue->cpu = main_cpu(queue);
		*array_push(&nic->queues) = queue;
	}
	array_sort(&nic->queues, by_queue);
}

static void finish(struct report *report)
{
	struct napi *napi = report->napi;

	if (!napi)
		return;
	table_each(struct napi_cpu, cpu, &napi->cpu_table) {
		napi_load_widen(&cpu->load, &napi->total);
		*array_push(&napi->cpus) = cpu;
	}
	array_sort(&napi->cpus, by_cpu);
	array_each(nic, &napi->nics) {
		finish_queues(*nic);
		xdp_finish(*nic, nics_find(report->nics, (*nic)->name));
	}
	table_each(struct xsk, socket, &napi->socket_table)
		if (socket->about.nic)
			*array_push(&napi->sockets) = socket;
	napi_judge_cpus(napi);
	receivers_find_headroom(report);
	/* What the kernel's timing of programs costs cannot be told from inside. */
	array_each(nic, &napi->nics)
		array_each(program, &(*nic)->programs)
			if (program->runs.sum)
				napi->watch_pct = NAN;
}

static void free_nic(struct napi_nic *nic)
{
	table_each(struct napi_queue, queue, &nic->queue_table) {
		array_free(&queue->load.series);
		array_free(&queue->packets_by_cpu);
	}
	array_each(outcome, &nic->outcomes)
		array_free(&outcome->series);
	table_free(&nic->queue_table);
	array_free(&nic->queues);
	array_free(&nic->outcomes);
	array_free(&nic->programs);
	array_free(&nic->load.series);
}

static void release(struct report *report)
{
	struct napi *napi = report->napi;

	if (!napi)
		return;
	table_each(struct napi_cpu, cpu, &napi->cpu_table) {
		array_free(&cpu->load.series);
		array_free(&cpu->time_series);
		array_free(&cpu->headroom_series);
	}
	table_each(struct napi_nic, nic, &napi->nic_table)
		free_nic(nic);
	table_each(struct xsk, socket, &napi->socket_table)
		array_free(&socket->series);
	table_free(&napi->cpu_table);
	table_free(&napi->nic_table);
	table_free(&napi->socket_table);
	array_free(&napi->cpus);
	array_free(&napi->nics);
	array_free(&napi->sockets);
	array_free(&napi->total.series);
	free(napi);
}

const struct analysis napi_analysis = { .take = take, .finish = finish, .free = release };
