/* The text report's receive path: CPUs, queues, XDP and AF_XDP sockets. */
#include "analyze/napi/names.h"
#include "present/text_parts.h"

#define SUMMARY_CPUS 4
#define SUMMARY_SOCKETS 3

static const char *say_number(struct page *page, uint64_t number)
{
	return number == NAPI_ANY ? "-" : page_number(page, number);
}

static const char *say_state(struct page *page, const struct napi_cpu *cpu)
{
	const char *state = cpu->state == CPU_STATE_UNKNOWN ? "" : cpu_state_name(cpu->state);
	const struct napi_counts *counts = &cpu->load.counts;

	if (napi_cpu_is_clearly_idle(cpu))
		state = "has room";
	if (counts->polls_in[NAPI_IN_SOFTIRQ] >= counts->polls / 2)
		return state;
	return page_printf(page, "%s%s(%s)", state, *state ? " " : "", napi_context_name(counts));
}

static void add_cpu(struct page *page, struct grid *grid, const struct napi_cpu *cpu)
{
	const struct napi_counts *counts = &cpu->load.counts;

	grid_row(grid, page_number(page, cpu->cpu), units_scaled(napi_pps(counts), "pps").text,
		 page_load(page, &cpu->headroom), units_percent(napi_cpu_idle_pct(cpu)).text,
		 units_percent(napi_cpu_softirq_pct(cpu)).text,
		 units_percent(napi_polling_pct(counts)).text,
		 units_percent(napi_full_pct(counts)).text,
		 units_time(napi_ns_per_packet(counts)).text, say_state(page, cpu));
	page_note_declined(page, grid, &cpu->headroom);
}

static void write_cpus(struct page *page, const struct napi *napi)
{
	size_t count = napi->serving_cpus, shown = page_rows(page, count, SUMMARY_CPUS, count);
	struct grid grid = { .alignment = "rrrrrrrrl" };
	size_t left = shown;

	if (!count)
		return;
	terminal_heading(
		&page->terminal, "CPUs that receive",
		"polling: time in the driver's NAPI polls, with XDP; full: polls that left "
		"packets waiting");
	grid_row(&grid, "cpu", "received", "load", "idle", "softirq", "polling", "full", "a packet",
		 "");
	if (shown < count) {
		add_cpu(page, &grid, napi->busiest);
		left--;
	}
	array_each(cpu, &napi->cpus) {
		if (!(*cpu)->serves_queue || !left || (shown < count && *cpu == napi->busiest))
			continue;
		add_cpu(page, &grid, *cpu);
		left--;
	}
	page_grid(page, &grid, shown, count);
}

static const char *nic_name(const struct napi_nic *nic)
{
	return *nic->name ? nic->name : "any NIC";
}

static const char *queue_name(struct page *page, const struct napi_nic *nic,
			      const struct napi_queue *queue)
{
	return page_printf(page, "%s queue %" PRIu64, nic_name(nic), queue->queue);
}

static void add_queue(struct grid *grid, const char *name, const char *cpu,
		      const struct napi_counts *counts)
{
	grid_row(grid, name, cpu, units_scaled(napi_pps(counts), "pps").text,
		 units_scaled(napi_polls_per_s(counts), "").text,
		 units_scaled(napi_mean_batch(counts), "").text,
		 units_percent(napi_full_pct(counts)).text,
		 units_time(napi_ns_per_packet(counts)).text);
}

static void write_queues(struct page *page, const struct napi *napi)
{
	struct grid grid = { .alignment = "lrrrrrr" };

	if (!page->full || !(napi_pps(&napi->total.counts) > 0))
		return;
	terminal_heading(&page->terminal, "Kernel Rx queues",
			 "cpu: the one that took most of its packets");
	grid_row(&grid, "queue", "cpu", "received", "polls/s", "mean batch", "full", "a packet");
	array_each(nic, &napi->nics) {
		if ((*nic)->queues.count != 1)
			add_queue(&grid, nic_name(*nic), "", &(*nic)->load.counts);
		array_each(queue, &(*nic)->queues)
			add_queue(&grid, queue_name(page, *nic, *queue),
				  say_number(page, (*queue)->cpu), &(*queue)->load.counts);
	}
	grid_print(&grid, &page->terminal);
}

static void add_batches(struct page *page, struct grid *grid, const char *name,
			const struct napi_load *load)
{
	if (load->counts.polls)
		page_batch_row(page, grid, name,
			       (struct counts){ load->batches, LENGTH(load->batches) });
}

static void write_batches(struct page *page, const struct napi *napi)
{
	struct grid grid = { .alignment = "lrrrrrrrr" };

	if (!page->full || !napi->total.counts.polls)
		return;
	terminal_heading(&page->terminal, "NAPI batch sizes",
			 "share of polls, by the packets that they took");
	grid_row(&grid, "queue", "0", "1", "2-3", "4-7", "8-15", "16-31", "32-63", "64");
	array_each(nic, &napi->nics) {
		if (!(*nic)->queues.count)
			add_batches(page, &grid, nic_name(*nic), &(*nic)->load);
		array_each(queue, &(*nic)->queues)
			add_batches(page, &grid, queue_name(page, *nic, *queue), &(*queue)->load);
	}
	grid_print(&grid, &page->terminal);
}

static const char *say_program(struct page *page, const struct xdp_program *program)
{
	const char *text = page_printf(page, "%s (id %" PRIu64 ", %s)",
				       *program->about.name ? program->about.name : "a program",
				       program->about.id, xdp_mode_name(program->about.mode));

	if (!program->runs.sum)
		return text;
	return page_printf(page, "%s, %s a run with its timing", text,
			   units_time(ratio(program->run_ns, program->runs.sum)).text);
}

static const char *say_outcome(struct page *page, const struct xdp_outcome *outcome)
{
	const char *code = xdp_code_name(outcome);

	if (outcome->kind == XDP_COUNT_ACTION)
		return code ?: "any action";
	return page_printf(page, "%s %s", xdp_kind_name(outcome->kind), code ?: "");
}

static void write_xdp(struct page *page, const struct napi *napi)
{
	struct grid grid = { .alignment = "llr" };
	size_t rows = 0;

	array_each(nic, &napi->nics)
		rows += (*nic)->programs.count + (*nic)->outcomes.count;
	if (!rows)
		return;
	terminal_heading(&page->terminal, "XDP", "programs, what they decided, and what failed");
	grid_row(&grid, "NIC", "", "packets");
	array_each(nic, &napi->nics) {
		array_each(program, &(*nic)->programs)
			grid_row(&grid, nic_name(*nic), say_program(page, program), "");
		array_each(outcome, &(*nic)->outcomes)
			grid_row(&grid, nic_name(*nic), say_outcome(page, outcome),
				 units_scaled(outcome->per_s, "pps").text);
		if ((*nic)->programs.count && !(*nic)->outcomes.count &&
		    (*nic)->load.counts.packets)
			grid_note(&grid, "its driver does not count the program's actions");
	}
	grid_print(&grid, &page->terminal);
}

static const char *say_socket_count(struct page *page, const struct xsk *socket, uint64_t count)
{
	return period_ns(socket->counts.period) ? page_figure(page, units_count(count)) : "-";
}

static void add_socket(struct page *page, struct grid *grid, const struct xsk *socket)
{
	const struct xsk_record *about = &socket->about;
	const struct xsk_counts_record *sums = &socket->counts.sums;

	grid_row(grid, *about->nic ? about->nic : "-", say_number(page, about->queue),
		 about->pid ? page_printf(page, "%s (%" PRIu64 ")", about->owner, about->pid) : "-",
		 xsk_mode_name(about),
		 about->rx_ring ? page_printf(page, "%" PRIu64 "/%" PRIu64, about->rx_ring,
					      about->fill_ring)
				: "-",
		 say_socket_count(page, socket, sums->rx_ring_full),
		 say_socket_count(page, socket, sums->fill_ring_empty),
		 say_socket_count(page, socket, sums->dropped));
}

static void write_sockets(struct page *page, const struct napi *napi)
{
	size_t count = napi->sockets.count, shown = page_rows(page, count, SUMMARY_SOCKETS, count);
	struct grid grid = { .alignment = "lrllrrrr" };

	if (!count)
		return;
	terminal_heading(&page->terminal, "AF_XDP sockets",
			 "Rx full: lost because the program was late; fill empty: no free buffer");
	grid_row(&grid, "NIC", "queue", "owner", "mode", "Rx/fill", "Rx full", "fill empty",
		 "dropped");
	for (size_t i = 0; i < shown; i++)
		add_socket(page, &grid, napi->sockets.items[i]);
	page_grid(page, &grid, shown, count);
}

void text_napi(struct page *page)
{
	const struct napi *napi = page->report->napi;

	if (!napi)
		return;
	write_cpus(page, napi);
	write_queues(page, napi);
	write_batches(page, napi);
	write_xdp(page, napi);
	write_sockets(page, napi);
}
