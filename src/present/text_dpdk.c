/* The text report's polling threads, queues and ports. */
#include "analyze/refusals.h"
#include "present/text_parts.h"

#define SUMMARY_POLLERS 4
#define SUMMARY_QUEUES 4
#define SUMMARY_PORTS 3
#define BATCH_GROUPS 10
#define GAUGE_COLUMNS 8
#define LEAST_COLUMNS_FOR_GAUGE 80

static int busiest_poller_first(const void *left, const void *right)
{
	const struct poller *a = *(struct poller *const *)left, *b = *(struct poller *const *)right;

	return COMPARE(b->counts.packets, a->counts.packets)
		       ?: COMPARE(a->thread->tid, b->thread->tid);
}

static int busiest_queue_first(const void *left, const void *right)
{
	const struct rx_queue *a = *(struct rx_queue *const *)left,
			      *b = *(struct rx_queue *const *)right;

	return COMPARE(b->counts.packets, a->counts.packets)
		       ?: memcmp(&a->id, &b->id, sizeof(a->id));
}

/* The rows as they are if all are shown, and otherwise a copy with the busiest first. */
static void *rows_to_show(struct page *page, void *rows, size_t shown, size_t count,
			  int (*busiest_first)(const void *, const void *))
{
	if (shown == count)
		return rows;

	void *copy = memcpy(arena_alloc(&page->terminal.scratch, count * sizeof(void *)), rows,
			    count * sizeof(void *));
	qsort(copy, count, sizeof(void *), busiest_first);
	return copy;
}

void text_pollers(struct page *page)
{
	const struct dpdk *dpdk = &page->report->dpdk;
	size_t count = dpdk->pollers.count, shown = page_rows(page, count, SUMMARY_POLLERS, count);
	struct poller **pollers =
		rows_to_show(page, dpdk->pollers.items, shown, count, busiest_poller_first);
	struct grid grid = { .alignment = "lrrrrrrrrr" };

	if (!count)
		return;
	terminal_heading(
		&page->terminal, "Polling threads",
		"load: share of its capacity; busy: cycles on packets; stalled: long gaps");
	grid_row(&grid, "thread", "tid", "cpu", "received", "load", "capacity", "busy", "preempted",
		 "stalled", "longest");
	for (size_t i = 0; i < shown; i++) {
		const struct poller *poller = pollers[i];
		const struct poll_counts *counts = &poller->counts;

		grid_row(&grid, poller->thread->name, page_number(page, poller->thread->tid),
			 poller->time.watched_ns ? page_number(page, poller->thread->cpu) : "-",
			 units_scaled(polls_rx_pps(counts), "pps").text,
			 page_load(page, &poller->headroom),
			 units_scaled(poller->headroom.capacity_pps.best, "pps").text,
			 units_percent(polls_busy_pct(counts)).text,
			 units_percent(thread_runnable_pct(poller->thread, &poller->time)).text,
			 units_percent(poller_stall_pct(poller)).text,
			 units_time(counts->stalls ? counts->stall_max_ns : NAN).text);
		page_note_declined(page, &grid, &poller->headroom);
	}
	page_grid(page, &grid, shown, count);
}

static const char *say_gauge(struct page *page, double pct)
{
	static const char bars[GAUGE_COLUMNS + 1] = "||||||||";

	if (isnan(pct) || page->terminal.columns < LEAST_COLUMNS_FOR_GAUGE)
		return "";
	return page_printf(page, "[%-*.*s]", GAUGE_COLUMNS,
			   (int)lround(fmax(fmin(pct, 100), 0) * GAUGE_COLUMNS / 100), bars);
}

void text_live_pollers(struct page *page)
{
	const struct dpdk *dpdk = &page->report->dpdk;
	size_t count = dpdk->pollers.count, shown = page_rows(page, count, count, count);
	struct poller **pollers =
		rows_to_show(page, dpdk->pollers.items, shown, count, busiest_poller_first);
	struct grid grid = { .alignment = "lrlrrrrr" };

	if (!count)
		return;
	terminal_heading(&page->terminal, "Polling threads",
			 "load: share of its capacity; spin: polls that were empty");
	grid_row(&grid, "thread", "cpu", "", "load", "received", "spin", "batch", "stalled");
	for (size_t i = 0; i < shown; i++) {
		const struct poller *poller = pollers[i];

		grid_row(&grid, poller->thread->name,
			 poller->time.watched_ns ? page_number(page, poller->thread->cpu) : "-",
			 say_gauge(page, poller->headroom.load_pct.best),
			 page_load(page, &poller->headroom),
			 units_scaled(polls_rx_pps(&poller->counts), "pps").text,
			 units_percent(polls_spin_pct(&poller->counts)).text,
			 units_scaled(polls_mean_batch(&poller->counts), "").text,
			 units_percent(poller_stall_pct(poller)).text);
		page_note_declined(page, &grid, &poller->headroom);
	}
	page_grid(page, &grid, shown, count);
}

static const char *queue_name(struct page *page, const struct queue_id *id)
{
	return page_printf(page, "%s", queue_label(id).text);
}

static void write_rx_queues(struct page *page)
{
	const struct dpdk *dpdk = &page->report->dpdk;
	size_t count = dpdk->queues.count, shown = page_rows(page, count, SUMMARY_QUEUES, count);
	struct rx_queue **queues =
		rows_to_show(page, dpdk->queues.items, shown, count, busiest_queue_first);
	struct grid grid = { .alignment = "lrrrrrrr" };

	terminal_heading(
		&page->terminal, dpdk->has_rx_queue ? "Rx queues" : "Event ports",
		"spin: polls that were empty, which is not load; full: that left packets waiting");
	grid_row(&grid, "queue", "tid", "received", "load", "polls/s", "spin", "full",
		 "mean batch");
	for (size_t i = 0; i < shown; i++) {
		const struct poll_counts *counts = &queues[i]->counts;

		grid_row(
			&grid, queue_name(page, &queues[i]->id),
			page_number(page, queues[i]->id.tid),
			units_scaled(polls_rx_pps(counts), "pps").text,
			units_percent(queues[i]->headroom.load_pct.best).text,
			units_scaled(per_second(counts->polls, period_ns(counts->period)), "").text,
			units_percent(polls_spin_pct(counts)).text,
			units_percent(polls_full_pct(counts)).text,
			page_printf(page, "%s of %" PRIu64,
				    units_scaled(polls_mean_batch(counts), "").text,
				    queues[i]->burst_limit));
	}
	page_grid(page, &grid, shown, count);
}

static void write_tx_queues(struct page *page)
{
	struct grid grid = { .alignment = "lrrrrrl" };

	terminal_heading(&page->terminal, "Tx queues",
			 "packets that the program offered, and that the driver accepted");
	grid_row(&grid, "queue", "tid", "sent", "offered", "accepted", "refused", "");
	array_each(queue, &page->report->dpdk.tx_queues) {
		const struct tx_counts *counts = &(*queue)->counts;

		grid_row(&grid, queue_name(page, &(*queue)->id),
			 page_number(page, (*queue)->id.tid),
			 units_scaled(tx_accepted_pps(counts), "pps").text,
			 units_count(counts->offered_packets).text,
			 counts->unanswered_packets ? "-"
						    : units_count(counts->accepted_packets).text,
			 units_percent(tx_refused_pct(counts)).text,
			 tx_habit_name(tx_habit(counts)) ?: "");
	}
	grid_print(&grid, &page->terminal);
}

void text_queues(struct page *page)
{
	const struct dpdk *dpdk = &page->report->dpdk;

	if (dpdk->queues.count)
		write_rx_queues(page);
	if (dpdk->tx_queues.count && (page->full || !dpdk->queues.count))
		write_tx_queues(page);
}

static struct figure bit_rate(const struct port_counts *counts, uint64_t bytes)
{
	/* Its column has no heading, so a dash would explain nothing. */
	if (!port_counts_bytes(counts))
		return (struct figure){ "" };
	return units_scaled(8 * port_per_second(counts, bytes), "b/s");
}

/* A live view's windows overlap, so a count would show the same drops again. */
static struct figure say_drops(const struct page *page, const struct port_counts *counts,
			       uint64_t drops)
{
	return page->live_rows ? units_scaled(port_per_second(counts, drops), "pps")
			       : units_count(drops);
}

/* Separate programs each have a port 0. */
static const char *port_name(struct page *page, const struct port *port)
{
	const char *name = page_printf(page, "%" PRIu64 " %s", port->port, port->name);

	array_each(other, &page->report->dpdk.ports)
		if ((*other)->pid != port->pid)
			return page_printf(page, "%s of %" PRIu64, name, port->pid);
	return name;
}

void text_ports(struct page *page)
{
	struct grid grid = { .alignment = "lrrrrrr" };
	size_t count = 0, shown = 0;

	/* In a summary, the queues have the rates already. */
	bool has_news = page->full || page->live_rows || !page->report->dpdk.has_rx_queue;

	array_each(port, &page->report->dpdk.ports) {
		const struct dpdk_port_stats_record *stats = &(*port)->counts.stats;

		count += (*port)->series.count > 0;
		has_news |= stats->rx_missed || stats->mbuf_failures;
	}
	if (!count || !has_news)
		return;
	terminal_heading(&page->terminal, "Ports",
			 "the driver's counters; missed: dropped at the port or the Rx ring");
	grid_row(&grid, "port", "received", "", "sent", "", "missed", "no mbuf");
	array_each(port, &page->report->dpdk.ports) {
		const struct port_counts *counts = &(*port)->counts;
		const struct dpdk_port_stats_record *stats = &counts->stats;

		if (!(*port)->series.count || shown == page_rows(page, count, SUMMARY_PORTS, count))
			continue;
		grid_row(&grid, port_name(page, *port),
			 units_scaled(port_per_second(counts, stats->rx_packets), "pps").text,
			 bit_rate(counts, stats->rx_bytes).text,
			 units_scaled(port_per_second(counts, stats->tx_packets), "pps").text,
			 bit_rate(counts, stats->tx_bytes).text,
			 say_drops(page, counts, stats->rx_missed).text,
			 say_drops(page, counts, stats->mbuf_failures).text);
		shown++;
	}
	page_grid(page, &grid, shown, count);
}

/* Sizes 0, 1, 2-3, 4-7 and so on. The last group takes all the rest. */
static size_t batch_group(size_t size)
{
	size_t group = size ? 64 - __builtin_clzll(size) : 0;

	return group < BATCH_GROUPS ? group : BATCH_GROUPS - 1;
}

void page_batch_row(struct page *page, struct grid *grid, const char *name, struct counts batches)
{
	const char *cells[1 + BATCH_GROUPS] = { name };
	uint64_t polls[BATCH_GROUPS] = { 0 };
	uint64_t all_polls = 0;

	for (size_t size = 0; size < batches.count; size++) {
		polls[batch_group(size)] += batches.items[size];
		all_polls += batches.items[size];
	}
	for (size_t group = 0; group < BATCH_GROUPS; group++)
		if (polls[group])
			cells[1 + group] = page_percent(page, percent(polls[group], all_polls));
	grid_add(grid, cells);
}

void text_batches(struct page *page)
{
	struct grid grid = { .alignment = "lrrrrrrrrrr" };

	if (!page->full || !page->report->dpdk.queues.count)
		return;
	terminal_heading(&page->terminal, "Batch sizes",
			 "share of polls, by the packets that they returned");
	grid_row(&grid, "queue", "0", "1", "2-3", "4-7", "8-15", "16-31", "32-63", "64-127",
		 "128-255", "256+");
	array_each(queue, &page->report->dpdk.queues)
		page_batch_row(page, &grid, queue_name(page, &(*queue)->id),
			       (struct counts){ (*queue)->batches.items, (*queue)->batches.count });
	grid_print(&grid, &page->terminal);
}
