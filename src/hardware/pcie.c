/*
 * A link is two one-way channels. Of the signal, the line code leaves the raw capacity; of that,
 * acknowledgements, flow-control updates and clock compensation leave the usable capacity, which
 * carries transactions. Each transaction has a header, so small transfers fill a link long before
 * their data would. This is the model of Neugebauer et al., "Understanding PCIe performance for end
 * host networking" (SIGCOMM 2018).
 */
#include "hardware/pcie.h"

#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <strings.h>

#include "base/array.h"

#define LINK_PACKET_BYTES 8 /* an acknowledgement or a flow-control update, framed */
#define SKIP_SYMBOLS 4
#define SKIP_INTERVAL_SYMBOLS 1538

/* Framing, sequence number and link CRC, and a header of three words. */
#define SHORT_HEADER_BYTES 20
#define HIGH_ADDRESS_BYTES 4
#define ECRC_BYTES 4
#define LONGEST_HEADER_BYTES (SHORT_HEADER_BYTES + HIGH_ADDRESS_BYTES + ECRC_BYTES)
#define COMPLETION_BOUNDARY_BYTES 64
#define MOST_LANES 32

static const struct generation {
	double gt_per_s;
	double coding;
	unsigned internal_delay_symbols;
} generations[] = {
	[1] = { 2.5, 8.0 / 10, 19 },
	[2] = { 5, 8.0 / 10, 70 },
	[3] = { 8, 128.0 / 130, 115 },
	[4] = { 16, 128.0 / 130, 115 },
	[5] = { 32, 128.0 / 130, 115 },
	/* These send fixed-size flits, which the model does not cover. */
	[6] = { .gt_per_s = 64 },
	[7] = { .gt_per_s = 128 },
};

double pcie_gt_per_s(unsigned gen)
{
	return gen && gen < LENGTH(generations) ? generations[gen].gt_per_s : NAN;
}

unsigned pcie_gen_of(double gt_per_s)
{
	for (unsigned gen = 1; gen < LENGTH(generations); gen++)
		if (generations[gen].gt_per_s == gt_per_s)
			return gen;
	return 0;
}

static bool is_power_of_two(unsigned number, unsigned least, unsigned most)
{
	return number >= least && number <= most && !(number & (number - 1));
}

static bool is_width(unsigned lanes)
{
	return lanes == 12 || is_power_of_two(lanes, 1, MOST_LANES);
}

bool pcie_link_is_modelled(const struct pcie_link *link)
{
	return link->gen >= 1 && link->gen <= PCIE_LAST_MODELLED_GEN && is_width(link->width) &&
	       is_power_of_two(link->mps, PCIE_LEAST_PAYLOAD_BYTES, PCIE_MOST_PAYLOAD_BYTES) &&
	       is_power_of_two(link->mrrs, PCIE_LEAST_PAYLOAD_BYTES, PCIE_MOST_PAYLOAD_BYTES);
}

int pcie_link_parse(struct pcie_link *link, const char *text, struct error *err)
{
	char gen[2], width[3];
	int end = 0;

	if (strncasecmp(text, "gen", 3) != 0 ||
	    sscanf(text + 3, "%1[0-9] %*1[xX]%2[0-9]%n", gen, width, &end) != 2 || text[3 + end])
		return error_set(err, EINVAL,
				 "--link takes a generation and a width, such as gen3x16, not '%s'",
				 text);
	link->gen = strtoul(gen, NULL, 10);
	link->width = strtoul(width, NULL, 10);
	if (link->gen < 1 || link->gen > PCIE_LAST_MODELLED_GEN)
		return error_set(err, EINVAL, "--link %s: the model covers gen1 to gen%d", text,
				 PCIE_LAST_MODELLED_GEN);
	if (!is_width(link->width))
		return error_set(err, EINVAL,
				 "--link %s: a link is x1, x2, x4, x8, x12, x16 or x32", text);
	return 0;
}

double pcie_raw_bits_per_s(const struct pcie_link *link)
{
	const struct generation *generation = &generations[link->gen];

	return link->width * generation->gt_per_s * 1e9 * generation->coding;
}

/* How many full transactions may arrive before one is acknowledged, in tenths. */
static unsigned ack_factor_tenths(const struct pcie_link *link)
{
	if (link->mps > 256)
		return link->width > 8 ? 20 : 10;
	if (link->width == 8)
		return 25;
	return link->width > 8 ? 30 : 14;
}

/* The specification's formula for its tables of Ack latency limits and UpdateFC guidelines. */
unsigned pcie_update_interval(const struct pcie_link *link)
{
	return (link->mps + LONGEST_HEADER_BYTES) * ack_factor_tenths(link) / (10 * link->width) +
	       generations[link->gen].internal_delay_symbols;
}

double pcie_usable_bits_per_s(const struct pcie_link *link)
{
	double updates = 2.0 * LINK_PACKET_BYTES / pcie_update_interval(link);
	double skips = (double)SKIP_SYMBOLS / SKIP_INTERVAL_SYMBOLS;

	return pcie_raw_bits_per_s(link) * (1 - updates - skips);
}

unsigned pcie_completion_header_bytes(const struct pcie_link *link)
{
	return SHORT_HEADER_BYTES + (link->ecrc ? ECRC_BYTES : 0);
}

unsigned pcie_request_header_bytes(const struct pcie_link *link)
{
	return pcie_completion_header_bytes(link) +
	       (link->short_addresses ? 0 : HIGH_ADDRESS_BYTES);
}

static void add_headers(struct pcie_flow *flow, double transactions, unsigned header_bytes)
{
	flow->transactions += transactions;
	flow->header_bytes += transactions * header_bytes;
}

void pcie_cost_add(struct pcie_cost *cost, const struct pcie_link *link,
		   struct pcie_transfer transfer, double times)
{
	enum pcie_operation operation = transfer.operation;
	bool by_device = operation == PCIE_DMA_WRITE || operation == PCIE_DMA_READ;
	bool reads = operation == PCIE_DMA_READ || operation == PCIE_MMIO_READ;
	struct pcie_flow *out = &cost->flows[by_device ? PCIE_UPSTREAM : PCIE_DOWNSTREAM];
	struct pcie_flow *back = &cost->flows[by_device ? PCIE_DOWNSTREAM : PCIE_UPSTREAM];
	struct pcie_flow *data = reads ? back : out;
	unsigned answer_bytes = link->split_completions ? COMPLETION_BOUNDARY_BYTES : link->mps;

	add_headers(out, times * ceil(transfer.bytes / (reads ? link->mrrs : link->mps)),
		    pcie_request_header_bytes(link));
	if (reads)
		add_headers(back, times * ceil(transfer.bytes / answer_bytes),
			    pcie_completion_header_bytes(link));
	if (transfer.is_control)
		data->control_bytes += times * transfer.bytes;
	else
		data->payload_bytes += times * transfer.bytes;
}

enum pcie_direction pcie_busier_direction(const struct pcie_cost *cost)
{
	return pcie_flow_bytes(&cost->flows[PCIE_DOWNSTREAM]) >
			       pcie_flow_bytes(&cost->flows[PCIE_UPSTREAM])
		       ? PCIE_DOWNSTREAM
		       : PCIE_UPSTREAM;
}

double pcie_ceiling_per_s(const struct pcie_cost *cost, double bits_per_s)
{
	return bits_per_s / 8 / pcie_flow_bytes(&cost->flows[pcie_busier_direction(cost)]);
}
