#include "analyze/nics.h"
#include "present/json_parts.h"

static void put_options(json_t *setup, const char *lines)
{
	json_t *options = *lines ? put_array(setup, "options") : NULL;

	for (const char *end; (end = strchr(lines, '\n')); lines = end + 1) {
		char *name = alloc_printf("%.*s", (int)(end - lines), lines), *value = name;
		json_t *option = push_object(options);

		put_text(option, "name", strsep(&value, "="));
		put_text(option, "value", value);
		free(name);
	}
}

static void put_setup(json_t *setup, const struct nic_record *nic)
{
	put_known_text(setup, "firmware", nic->firmware);
	put_known_count(setup, "speed_bits_per_s", nic->speed_bits_per_s);
	put_known_count(setup, "mtu", nic->mtu);
	put_known_count(setup, "rx_ring", nic->rx_ring);
	put_known_count(setup, "rx_ring_max", nic->rx_ring_max);
	put_known_count(setup, "tx_ring", nic->tx_ring);
	put_known_count(setup, "tx_ring_max", nic->tx_ring_max);
	put_known_count(setup, "rx_queues", nic->rx_queues);
	put_known_count(setup, "rx_queues_max", nic->rx_queues_max);
	put_known_count(setup, "tx_queues", nic->tx_queues);
	put_known_text(setup, "irq_cpus", nic->cpus);
	if (nic->flags & NIC_HAS_COALESCING) {
		put_count(setup, "rx_coalesce_us", nic->rx_coalesce_us);
		put_count(setup, "rx_coalesce_frames", nic->rx_coalesce_frames);
		put_flag(setup, "adaptive_rx", nic->flags & NIC_ADAPTIVE_RX);
	}
	if (nic->flags & NIC_HAS_PAUSE) {
		put_flag(setup, "pause_rx", nic->flags & NIC_PAUSE_RX);
		put_flag(setup, "pause_tx", nic->flags & NIC_PAUSE_TX);
	}
	if (nic->flags & NIC_VIRTUAL_FUNCTION)
		put_flag(setup, "virtual_function", true);
	if (nic->flags & NIC_LINK_DOWN)
		put_flag(setup, "link_down", true);
	put_options(setup, nic->options);
}

static void put_account(json_t *item, const struct nic_figures *figures)
{
	put_figure(item, "offered_pps", figures->per_s.offered);
	put_figure(item, "port_drop_pps", figures->per_s.port_drops);
	put_figure(item, "ring_drop_pps", figures->per_s.ring_drops);
	put_figure(item, "merged_drop_pps", figures->per_s.merged_drops);
	put_figure(item, "delivered_pps", figures->per_s.delivered);
	put_figure(item, "sent_pps", figures->per_s.sent);
	put_figure(item, "tx_full_pps", figures->per_s.tx_full);
	put_figure(item, "pauses_sent_per_s", figures->per_s.pauses_sent);
	put_figure(item, "pauses_received_per_s", figures->per_s.pauses_received);
	put_figure(item, "rx_wire_pct", figures->rx_wire_pct);
	put_figure(item, "tx_wire_pct", figures->tx_wire_pct);
	put_figure(item, "pcie_write_stall_pct", figures->pcie_write_stall_pct);
	put_figure(item, "pcie_read_stall_pct", figures->pcie_read_stall_pct);
}

static void put_detail(json_t *item, const struct nic_figures *figures)
{
	const struct nic_flow *per_s = &figures->per_s;

	put_figure(item, "measured_s", figures->seconds > 0 ? figures->seconds : NAN);
	put_figure(item, "error_pps", per_s->errors);
	put_figure(item, "unaccounted_pps", per_s->unaccounted);
	put_figure(item, "rx_frame_bytes", figures->rx_frame_bytes);
	put_figure(item, "tx_frame_bytes", figures->tx_frame_bytes);
	put_figure(item, "rx_wire_bits_per_s", figures->rx_wire_bits_per_s);
	put_figure(item, "tx_wire_bits_per_s", figures->tx_wire_bits_per_s);
	put_figure(item, "pcie_stall_events_per_s", per_s->pcie_stall_events);
	put_figure(item, "pcie_drop_pps", per_s->pcie_drops);
	put_figure(item, "pcie_signal_errors_per_s", per_s->pcie_signal_errors);
	put_figure(item, "over_allowance_pps", per_s->over_allowance);
	put_figure(item, "alloc_failures_per_s", per_s->alloc_failures);
	put_figure(item, "polls_per_s", per_s->polls);
	put_figure(item, "arms_per_s", per_s->arms);
	put_figure(item, "xdp_drop_pps", per_s->xdp_drops);
	put_figure(item, "xdp_tx_pps", per_s->xdp_tx);
	put_figure(item, "xdp_redirect_pps", per_s->xdp_redirects);
	put_figure(item, "compressed_pps", per_s->compressed);
}

static void put_totals(json_t *totals, const struct nic_flow *total)
{
	put_rounded(totals, "offered", total->offered);
	put_rounded(totals, "port_drops", total->port_drops);
	put_rounded(totals, "ring_drops", total->ring_drops);
	put_rounded(totals, "merged_drops", total->merged_drops);
	put_rounded(totals, "delivered", total->delivered);
	put_rounded(totals, "sent", total->sent);
	put_rounded(totals, "tx_full", total->tx_full);
}

static void put_lists(json_t *item, const struct nic *nic)
{
	json_t *queues = put_array(item, "queues");
	json_t *counters = put_array(item, "counters");
	json_t *intervals = put_array(item, "intervals");

	array_each(queue, &nic->queues) {
		json_t *entry = push_object(queues);

		put_count(entry, "queue", queue->number);
		put_rounded(entry, "packets", queue->packets);
		put_figure(entry, "delivered_pps", queue->pps);
		put_figure(entry, "polls_per_s", queue->polls_per_s);
		put_figure(entry, "arms_per_s", queue->arms_per_s);
	}
	array_each(counter, &nic->evidence) {
		json_t *entry = push_object(counters);

		put_text(entry, "name", counter->name);
		put_text(entry, "counts", counter->quantity);
		put_rounded(entry, "total", counter->total);
		put_figure(entry, "per_s", counter->per_s);
	}
	array_each(figures, &nic->series)
		put_account(push_interval(intervals, figures->start_ns), figures);
}

static void put_nic(json_t *item, const struct nic *nic)
{
	put_text(item, "name", nic->setup.name);
	put_text(item, "driver",
		 strcmp(nic->family, "generic") == 0 && *nic->setup.driver ? nic->setup.driver
									   : nic->family);
	put_known_text(item, "address", nic->setup.pci_address);
	if (nic_is_dpdk(nic)) {
		put_count(item, "pid", nic->setup.pid);
		put_count(item, "port", nic->setup.port);
	}
	put_setup(put_object(item, "setup"), &nic->setup);
	if (!nic->counted)
		return;
	put_account(item, &nic->figures);
	put_detail(item, &nic->figures);
	if (!isnan(nic->figures.total.unaccounted))
		put_flag(item, "balanced", nic_balances(&nic->figures.total));
	put_flag(item, "offered_derived", nic->offered_derived);
	put_flag(item, "delivered_derived", nic->delivered_derived);
	put_count(item, "resets", nic->resets);
	put_totals(put_object(item, "packets"), &nic->figures.total);
	put_lists(item, nic);
}

void json_put_nics(json_t *root, const struct report *report)
{
	if (!report->nics)
		return;

	json_t *nics = put_array(root, "nics");
	array_each(nic, &report->nics->all)
		put_nic(push_object(nics), *nic);
}
