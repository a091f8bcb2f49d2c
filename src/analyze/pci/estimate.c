#include "analyze/pci/estimate.h"

#include "base/units.h"

static const unsigned sizes[ESTIMATE_SIZES] = {
	16, 64, 128, 256, 257, 512, 1024, 1514, 4096, 9000
};

bool pcie_size_is_frame(unsigned bytes)
{
	return bytes >= ETHERNET_LEAST_FRAME_BYTES && bytes <= ESTIMATE_LARGEST_FRAME_BYTES;
}

static struct pcie_cost cost_of(const struct pcie_link *link, unsigned bytes, int writes, int reads)
{
	struct pcie_cost cost = { 0 };

	pcie_cost_add(&cost, link, (struct pcie_transfer){ PCIE_DMA_WRITE, .bytes = bytes },
		      writes);
	pcie_cost_add(&cost, link, (struct pcie_transfer){ PCIE_DMA_READ, .bytes = bytes }, reads);
	return cost;
}

static double payload_rate(const struct pcie_link *link, unsigned bytes, int writes, int reads)
{
	struct pcie_cost cost = cost_of(link, bytes, writes, reads);

	return 8.0 * bytes * pcie_ceiling_per_s(&cost, pcie_usable_bits_per_s(link));
}

static struct pcie_bandwidth bandwidth_of(const struct pcie_link *link, unsigned bytes)
{
	return (struct pcie_bandwidth){ bytes, payload_rate(link, bytes, 1, 0),
					payload_rate(link, bytes, 0, 1),
					payload_rate(link, bytes, 1, 1) };
}

/* The number in flight is by Little's law, from the rate at which the device sends requests. */
static struct signal_use signal_use_of(const struct pcie_question *question, bool reads)
{
	const struct pcie_link *link = &question->link;
	struct pcie_cost cost = cost_of(link, question->bytes, !reads, reads);
	const struct pcie_flow *data = &cost.flows[reads ? PCIE_DOWNSTREAM : PCIE_UPSTREAM];
	double signal = pcie_gt_per_s(link->gen) * 1e9 * link->width;
	double raw = pcie_raw_bits_per_s(link), usable = pcie_usable_bits_per_s(link);
	double requests_per_s =
		pcie_ceiling_per_s(&cost, usable) * cost.flows[PCIE_UPSTREAM].transactions;

	return (struct signal_use){
		.coding_pct = percent(signal - raw, signal),
		.upkeep_pct = percent(raw - usable, signal),
		.headers_pct = percent(usable * data->header_bytes / pcie_flow_bytes(data), signal),
		.payload_pct =
			percent(usable * data->payload_bytes / pcie_flow_bytes(data), signal),
		.in_flight = ceil(requests_per_s * question->latency_ns / 1e9),
	};
}

static struct packets one_packet(const struct pcie_question *question)
{
	return (struct packets){ 1, question->bytes - ETHERNET_FCS_BYTES };
}

static struct nic_ceiling ceiling_of(const struct pcie_question *question,
				     const struct nic_scheme *scheme)
{
	const struct pcie_link *link = &question->link;
	struct nic_ceiling ceiling = { .scheme = scheme };

	for (int use = 0; use < NIC_USES; use++) {
		struct pcie_cost cost = { 0 };

		if (use != NIC_USE_SEND)
			nic_steps_cost_add(&cost, link, scheme->steps[PACKET_RECEIVED],
					   one_packet(question));
		if (use != NIC_USE_RECEIVE)
			nic_steps_cost_add(&cost, link, scheme->steps[PACKET_SENT],
					   one_packet(question));
		ceiling.usable_pps[use] = pcie_ceiling_per_s(&cost, pcie_usable_bits_per_s(link));
		ceiling.raw_pps[use] = pcie_ceiling_per_s(&cost, pcie_raw_bits_per_s(link));
	}
	return ceiling;
}

static void add_steps(struct pcie_estimate *estimate, enum packet_path path)
{
	const struct pcie_question *question = &estimate->question;

	for (const struct nic_step *step = question->scheme->steps[path];
	     step->name && estimate->step_count < ESTIMATE_MOST_STEPS; step++) {
		struct step_cost *entry = &estimate->steps[estimate->step_count++];

		*entry = (struct step_cost){ .path = path, .step = step };
		nic_step_cost_add(&entry->cost, &question->link, step, one_packet(question));
	}
}

void pcie_estimate(struct pcie_estimate *estimate, const struct pcie_question *question)
{
	const struct pcie_link *link = &question->link;

	*estimate = (struct pcie_estimate){
		.question = *question,
		.raw_bits_per_s = pcie_raw_bits_per_s(link),
		.usable_bits_per_s = pcie_usable_bits_per_s(link),
		.bandwidth = bandwidth_of(link, question->bytes),
		.writing = signal_use_of(question, false),
		.reading = signal_use_of(question, true),
		.ceiling_count = pcie_size_is_frame(question->bytes) ? SCHEME_COUNT : 0,
	};
	for (size_t i = 0; i < ESTIMATE_SIZES; i++)
		estimate->by_size[i] = bandwidth_of(link, sizes[i]);
	for (size_t i = 0; i < estimate->ceiling_count; i++)
		estimate->ceilings[i] = ceiling_of(question, &nic_schemes[i]);
	if (question->scheme) {
		add_steps(estimate, PACKET_RECEIVED);
		add_steps(estimate, PACKET_SENT);
	}
}
