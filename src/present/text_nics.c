#include "analyze/nics.h"
#include "present/text_parts.h"

#define SUMMARY_NICS 4
#define FULL_QUEUES 64

/* A rate, or the total where there are no rates. */
#define amount(page, nic, member) \
	say_amount(page, (nic)->figures.per_s.member, (nic)->figures.total.member)

static const char *say_amount(struct page *page, double per_s, double total)
{
	if (isnan(per_s) && total >= 0 && total < 0x1p63)
		return page_figure(page, units_count(llround(total)));
	return page_figure(page, units_scaled(per_s, "pps"));
}

/* A DPDK port has a line under "Ports" already, which is enough unless it tells drops apart. */
static bool is_shown(const struct page *page, const struct nic *nic)
{
	const struct nic_flow *total = &nic->figures.total;

	if (!nic_is_dpdk(nic))
		return nic->counted;
	return nic->counted && (total->port_drops > 0 || total->ring_drops > 0 ||
				(page->full && *nic->setup.pci_address));
}

static const char *join(struct page *page, const char *list, const char *more)
{
	return page_printf(page, "%s%s%s", list, *list ? "; " : "", more);
}

static const char *say_wire(struct page *page, const char *way, double frame_bytes,
			    double bits_per_s, double pct)
{
	const char *text = page_printf(page, "%s %s in %.0f-byte frames",
				       units_scaled(bits_per_s, "b/s").text, way, frame_bytes);

	return isnan(pct) ? text
			  : page_printf(page, "%s, %s of the link", text, units_percent(pct).text);
}

static const char *say_traffic(struct page *page, const struct nic *nic)
{
	const struct nic_figures *figures = &nic->figures;
	const char *text = figures->seconds > 0 ? "" : "packets since the driver was loaded";

	if (figures->rx_wire_bits_per_s > 0)
		text = join(page, text,
			    say_wire(page, "arrive", figures->rx_frame_bytes,
				     figures->rx_wire_bits_per_s, figures->rx_wire_pct));
	if (figures->tx_wire_bits_per_s > 0)
		text = join(page, text,
			    say_wire(page, "leave", figures->tx_frame_bytes,
				     figures->tx_wire_bits_per_s, figures->tx_wire_pct));
	return text;
}

static const char *say_trouble(struct page *page, const struct nic *nic)
{
	const struct nic_flow *total = &nic->figures.total, *per_s = &nic->figures.per_s;
	const struct {
		double total, per_s;
		const char *what;
	} signs[] = {
		{ total->merged_drops, per_s->merged_drops, "dropped at the port or the ring" },
		{ total->tx_full, per_s->tx_full, "dropped at a full Tx ring" },
		{ total->errors, per_s->errors, "damaged" },
		{ total->over_allowance, per_s->over_allowance, "over the instance's allowance" },
		{ total->pauses_sent, per_s->pauses_sent, "pause frames sent" },
		{ total->pauses_received, per_s->pauses_received, "pause frames received" },
		{ total->pcie_drops, per_s->pcie_drops, "dropped waiting for PCIe" },
		{ nic_balances(total) ? 0 : fabs(total->unaccounted), fabs(per_s->unaccounted),
		  total->unaccounted > 0 ? "not accounted for" : "counted twice" },
	};
	double stall_pct =
		fmax(nic->figures.pcie_write_stall_pct, nic->figures.pcie_read_stall_pct);
	const char *text = "";

	for (size_t i = 0; i < LENGTH(signs); i++)
		if (signs[i].total > 0)
			text = join(page, text,
				    page_printf(page, "%s %s",
						say_amount(page, signs[i].per_s, signs[i].total),
						signs[i].what));
	if (stall_pct > 0)
		return join(page, text,
			    page_printf(page, "stalled on PCIe %s of the time",
					units_percent(stall_pct).text));
	return total->pcie_stall_events > 0 ? join(page, text, "stalled on PCIe at times") : text;
}

static void write_accounts(struct page *page, size_t count)
{
	struct grid grid = { .alignment = "lrrrrr" };
	size_t shown = 0;

	terminal_heading(&page->terminal, "NICs",
			 "port drops: the NIC's buffer was full; ring drops: software was late");
	grid_row(&grid, "NIC", "offered", "port drops", "ring drops", "delivered", "sent");
	array_each(each, &page->report->nics->all) {
		const struct nic *nic = *each;

		if (!is_shown(page, nic) || shown == page_rows(page, count, SUMMARY_NICS, count))
			continue;

		const char *traffic = say_traffic(page, nic), *trouble = say_trouble(page, nic);
		grid_row(&grid, page_printf(page, "%s (%s)", nic->setup.name, nic->family),
			 amount(page, nic, offered), amount(page, nic, port_drops),
			 amount(page, nic, ring_drops), amount(page, nic, delivered),
			 amount(page, nic, sent));
		if (*traffic || *trouble)
			grid_note(&grid, *trouble ? join(page, traffic, trouble) : traffic);
		shown++;
	}
	page_grid(page, &grid, shown, count);
}

static const char *with_number(struct page *page, const char *list, const char *what,
			       uint64_t number, uint64_t most)
{
	const char *text = page_printf(page, "%s %" PRIu64, what, number);

	if (most)
		text = page_printf(page, "%s of %" PRIu64, text, most);
	return number ? join(page, list, text) : list;
}

static const char *with_text(struct page *page, const char *list, const char *what,
			     const char *text)
{
	return *text ? join(page, list, page_printf(page, "%s %s", what, text)) : list;
}

static const char *say_setup(struct page *page, const struct nic_record *nic)
{
	char *options = page_printf(page, "%s", nic->options);
	const char *text = with_text(page, "", "driver", nic->driver);

	text = with_text(page, text, "firmware", nic->firmware);
	text = with_text(page, text, nic->flags & NIC_VIRTUAL_FUNCTION ? "virtual function" : "at",
			 nic->pci_address);
	if (nic->speed_bits_per_s)
		text = join(page, text, units_scaled((double)nic->speed_bits_per_s, "b/s").text);
	if (nic->flags & NIC_LINK_DOWN)
		text = join(page, text, "link down");
	text = with_number(page, text, "Rx queues", nic->rx_queues, nic->rx_queues_max);
	text = with_number(page, text, "Rx ring", nic->rx_ring, nic->rx_ring_max);
	text = with_number(page, text, "Tx ring", nic->tx_ring, nic->tx_ring_max);
	text = with_text(page, text, "interrupts on CPUs", nic->cpus);
	if (nic->flags & NIC_HAS_COALESCING)
		text = with_text(page, text, "coalescing",
				 nic->flags & NIC_ADAPTIVE_RX ? "adaptive"
							      : page_printf(page, "%" PRIu64 " us",
									    nic->rx_coalesce_us));
	if (nic->flags & NIC_HAS_PAUSE)
		text = join(page, text,
			    nic->flags & NIC_PAUSE_TX ? "sends pauses" : "sends no pauses");
	for (char *end; (end = strchr(options, '\n'));)
		*end = end[1] ? ' ' : '\0';
	return with_text(page, text, "options", options);
}

static void write_queues(struct page *page, const struct nic *nic)
{
	struct grid grid = { .alignment = "lrrrr" };
	size_t shown = page_rows(page, nic->queues.count, 0, FULL_QUEUES);
	bool polled = !isnan(nic->queues.items[0].polls_per_s);
	double packets = 0;

	array_each(queue, &nic->queues)
		packets += queue->packets;
	grid_row(&grid, "queue", "delivered", "share", polled ? "packets a poll" : "",
		 polled ? "polls that finish" : "");
	for (const struct nic_queue *queue = nic->queues.items; queue < nic->queues.items + shown;
	     queue++)
		grid_row(&grid, page_number(page, queue->number),
			 say_amount(page, queue->pps, queue->packets),
			 units_percent(percent(queue->packets, packets)).text,
			 queue->polls_per_s > 0
				 ? page_printf(page, "%.1f", queue->pps / queue->polls_per_s)
				 : "",
			 queue->polls_per_s > 0
				 ? units_percent(share_pct(queue->arms_per_s, queue->polls_per_s))
					   .text
				 : "");
	terminal_end_line(&page->terminal);
	page_grid(page, &grid, shown, nic->queues.count);
}

static void write_counters(struct page *page, const struct nic *nic)
{
	struct grid grid = { .alignment = "llr" };

	grid_row(&grid, "counter", "counts", nic->figures.seconds > 0 ? "a second" : "in all");
	array_each(counter, &nic->evidence)
		grid_row(&grid, counter->name, counter->quantity,
			 units_scaled(isnan(counter->per_s) ? counter->total : counter->per_s, "")
				 .text);
	terminal_end_line(&page->terminal);
	grid_print(&grid, &page->terminal);
}

static void write_detail(struct page *page, const struct nic *nic)
{
	const char *setup = say_setup(page, &nic->setup);

	terminal_heading(&page->terminal, page_printf(page, "About %s", nic->setup.name),
			 "its set-up, and the driver's counters behind the figures");
	terminal_paragraph(&page->terminal, STYLE_PLAIN, 2,
			   *setup ? setup : "its set-up is not known");
	if (nic->queues.count > 1 || (nic->queues.count && nic->figures.total.polls > 0))
		write_queues(page, nic);
	if (nic->evidence.count)
		write_counters(page, nic);
}

void text_nics(struct page *page)
{
	const struct nics *nics = page->report->nics;
	size_t count = 0;

	if (!nics)
		return;
	array_each(nic, &nics->all)
		count += is_shown(page, *nic);
	if (count)
		write_accounts(page, count);
	array_each(nic, &nics->all)
		if (page->full && (is_shown(page, *nic) || !nic_is_dpdk(*nic)) &&
		    (*say_setup(page, &(*nic)->setup) || (*nic)->evidence.count))
			write_detail(page, *nic);
}
