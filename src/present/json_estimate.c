#include "present/estimate.h"
#include "present/json_parts.h"

static void put_link(json_t *object, const struct pcie_link *link)
{
	put_count(object, "gen", link->gen);
	put_count(object, "width", link->width);
	put_count(object, "mps", link->mps);
	put_count(object, "mrrs", link->mrrs);
	put_flag(object, "ecrc", link->ecrc);
	put_count(object, "address_bits", link->short_addresses ? 32 : 64);
	put_flag(object, "split_completions", link->split_completions);
}

static void put_bandwidth(json_t *object, const struct pcie_bandwidth *bandwidth)
{
	put_count(object, "size_bytes", bandwidth->bytes);
	put_figure(object, "write_gbps", bandwidth->write_bits_per_s / 1e9);
	put_figure(object, "read_gbps", bandwidth->read_bits_per_s / 1e9);
	put_figure(object, "read_write_gbps", bandwidth->read_write_bits_per_s / 1e9);
}

static void put_signal_use(json_t *object, const struct signal_use *use)
{
	put_figure(object, "coding_pct", use->coding_pct);
	put_figure(object, "upkeep_pct", use->upkeep_pct);
	put_figure(object, "headers_pct", use->headers_pct);
	put_figure(object, "payload_pct", use->payload_pct);
	put_count(object, "in_flight", (uint64_t)use->in_flight);
}

static void put_ceiling(json_t *object, const struct nic_ceiling *ceiling)
{
	static const char *const keys[NIC_USES][2] = {
		[NIC_USE_RECEIVE] = { "rx_pps", "rx_raw_pps" },
		[NIC_USE_SEND] = { "tx_pps", "tx_raw_pps" },
		[NIC_USE_FORWARD] = { "forward_pps", "forward_raw_pps" },
	};

	put_text(object, "nic_model", ceiling->scheme->name);
	for (int use = 0; use < NIC_USES; use++) {
		put_figure(object, keys[use][0], ceiling->usable_pps[use]);
		put_figure(object, keys[use][1], ceiling->raw_pps[use]);
	}
}

static void put_flow(json_t *object, const struct pcie_flow *flow)
{
	put_figure(object, "data_bytes", flow->payload_bytes + flow->control_bytes);
	put_figure(object, "header_bytes", flow->header_bytes);
	put_figure(object, "transactions", flow->transactions);
}

static void put_step(json_t *object, const struct step_cost *entry)
{
	put_text(object, "path", entry->path == PACKET_RECEIVED ? "rx" : "tx");
	put_text(object, "name", entry->step->name);
	put_count(object, "every", entry->step->every);
	put_flow(put_object(object, "upstream"), &entry->cost.flows[PCIE_UPSTREAM]);
	put_flow(put_object(object, "downstream"), &entry->cost.flows[PCIE_DOWNSTREAM]);
}

static void put_nics(json_t *root, const struct pcie_estimate *estimate)
{
	json_t *list = put_array(root, "nic_models");

	for (size_t i = 0; i < estimate->ceiling_count; i++) {
		put_ceiling(push_object(list), &estimate->ceilings[i]);
		if (estimate->ceilings[i].scheme == estimate->question.scheme)
			put_ceiling(root, &estimate->ceilings[i]);
	}
	if (!estimate->step_count)
		return;
	list = put_array(root, "steps");
	for (size_t i = 0; i < estimate->step_count; i++)
		put_step(push_object(list), &estimate->steps[i]);
}

void json_estimate_write(FILE *out, const struct pcie_estimate *estimate)
{
	json_t *root = alloc_check(json_object());

	put_link(put_object(root, "link"), &estimate->question.link);
	put_figure(root, "raw_gbps", estimate->raw_bits_per_s / 1e9);
	put_figure(root, "usable_gbps", estimate->usable_bits_per_s / 1e9);
	put_bandwidth(root, &estimate->bandwidth);
	put_figure(root, "latency_ns", estimate->question.latency_ns);
	put_signal_use(put_object(root, "writes"), &estimate->writing);
	put_signal_use(put_object(root, "reads"), &estimate->reading);
	if (estimate->ceiling_count)
		put_nics(root, estimate);

	json_t *sizes = put_array(root, "by_size");
	for (size_t i = 0; i < ESTIMATE_SIZES; i++)
		put_bandwidth(push_object(sizes), &estimate->by_size[i]);
	json_write(out, root);
}
