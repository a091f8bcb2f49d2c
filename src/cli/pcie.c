#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "cli/cli.h"
#include "present/estimate.h"

#define LARGEST_TRANSFER_BYTES (1 << 30)
#define USUAL_LATENCY_NS 1000
#define LONGEST_LATENCY_NS 1e9

enum {
	OPTION_LINK = CLI_LONG_ONLY,
	OPTION_MPS,
	OPTION_MRRS,
	OPTION_ECRC,
	OPTION_SHORT_ADDRESSES,
	OPTION_SPLIT_COMPLETIONS,
	OPTION_SIZE,
	OPTION_NIC_MODEL,
	OPTION_LATENCY,
	OPTION_JSON,
};

struct settings {
	struct pcie_question question;
	bool json;
};

static int take_payload_size(const char *option, const char *value, unsigned *bytes,
			     struct error *err)
{
	long number;

	if (cli_integer(option, value, PCIE_LEAST_PAYLOAD_BYTES, PCIE_MOST_PAYLOAD_BYTES, &number,
			err) < 0 ||
	    number & (number - 1))
		return error_set(err, EINVAL,
				 "%s takes 128, 256, 512, 1024, 2048 or 4096, not '%s'", option,
				 value);
	*bytes = number;
	return 0;
}

static int take_size(struct pcie_question *question, const char *value, struct error *err)
{
	long bytes;
	int rc = cli_integer("--size", value, 1, LARGEST_TRANSFER_BYTES, &bytes, err);

	question->bytes = bytes;
	return rc;
}

static int take_latency(struct pcie_question *question, const char *value, struct error *err)
{
	char *unit;
	double number = strtod(value, &unit);
	bool in_us = strcmp(unit, "us") == 0;

	question->latency_ns = in_us ? number * 1e3 : number;
	if ((in_us || !*unit || strcmp(unit, "ns") == 0) && question->latency_ns > 0 &&
	    question->latency_ns <= LONGEST_LATENCY_NS)
		return 0;
	return error_set(err, EINVAL, "--latency takes a time such as 900ns or 1.5us, not '%s'",
			 value);
}

static int take_option(void *context, int key, const char *value, struct error *err)
{
	struct settings *settings = context;
	struct pcie_question *question = &settings->question;
	struct pcie_link *link = &question->link;

	switch (key) {
	case OPTION_LINK:
		return pcie_link_parse(link, value, err);
	case OPTION_MPS:
		return take_payload_size("--mps", value, &link->mps, err);
	case OPTION_MRRS:
		return take_payload_size("--mrrs", value, &link->mrrs, err);
	case OPTION_SIZE:
		return take_size(question, value, err);
	case OPTION_NIC_MODEL:
		return nic_scheme_parse(&question->scheme, value, err);
	case OPTION_LATENCY:
		return take_latency(question, value, err);
	default:
		link->ecrc |= key == OPTION_ECRC;
		link->short_addresses |= key == OPTION_SHORT_ADDRESSES;
		link->split_completions |= key == OPTION_SPLIT_COMPLETIONS;
		settings->json |= key == OPTION_JSON;
		return 0;
	}
}

static int run(int argc, char **argv)
{
	struct settings settings = {
		.question = { .link = { .mps = PCIE_USUAL_MPS, .mrrs = PCIE_USUAL_MRRS },
			      .bytes = ETHERNET_LEAST_FRAME_BYTES,
			      .latency_ns = USUAL_LATENCY_NS },
	};
	const struct pcie_question *question = &settings.question;
	int first = cli_parse(&pcie_command, argc, argv, take_option, &settings);
	struct pcie_estimate estimate;
	struct error err;

	if (first < argc)
		cli_usage_error(&pcie_command, "pcie takes only options, not '%s'", argv[first]);
	if (!question->link.gen)
		cli_usage_error(
			&pcie_command,
			"name the link, as in --link gen3x16 ('whystall check' shows yours)");
	if (question->scheme && !pcie_size_is_frame(question->bytes))
		cli_usage_error(&pcie_command,
				"with --nic-model, --size is a frame with its 4-byte FCS: %d to %d",
				ETHERNET_LEAST_FRAME_BYTES, ESTIMATE_LARGEST_FRAME_BYTES);
	pcie_estimate(&estimate, question);
	(settings.json ? json_estimate_write : text_estimate_write)(stdout, &estimate);
	if (cli_finish_output(stdout, "the figures", &err) == 0)
		return EXIT_SUCCESS;
	cli_print_error(&err);
	return EXIT_FAILURE;
}

static const struct cli_option options[] = {
	{ OPTION_LINK, "link", "LINK", "generation and width, such as gen3x16" },
	{ OPTION_MPS, "mps", "BYTES", "maximum payload size (256)" },
	{ OPTION_MRRS, "mrrs", "BYTES", "maximum read request size (512)" },
	{ OPTION_ECRC, "ecrc", NULL, "every transaction has an end-to-end checksum" },
	{ OPTION_SHORT_ADDRESSES, "addr32", NULL, "addresses have 32 bits, not 64" },
	{ OPTION_SPLIT_COMPLETIONS, "rcb64", NULL, "the host answers reads 64 bytes at a time" },
	{ OPTION_SIZE, "size", "BYTES", "of a transfer, and of a frame with its FCS (64)" },
	{ OPTION_NIC_MODEL, "nic-model", "NAME", "simple, kernel, dpdk, mlx5 or mlx5-compressed" },
	{ OPTION_LATENCY, "latency", "TIME", "to hide with transactions in flight (1us)" },
	{ OPTION_JSON, "json", NULL, "print one JSON object" },
	{ 0 },
};

static void offer(int key)
{
	for (size_t i = 0; key == OPTION_NIC_MODEL && i < SCHEME_COUNT; i++)
		cli_offer(nic_schemes[i].name, NULL);
}

const struct command pcie_command = {
	.name = "pcie",
	.summary = "work out what a PCIe link can carry",
	.usage = "--link LINK [OPTIONS]",
	.options = options,
	.examples = "  whystall pcie --link gen3x16\n"
		    "  whystall pcie --link gen4x8 --mps 512 --size 1518 --nic-model mlx5\n",
	.usage_status = EXIT_USAGE,
	.run = run,
	.details =
		"A model, which measures nothing: the link's raw and usable rates for transfers\n"
		"of one size, and the packet rate that a NIC's descriptors and doorbells leave.\n",
	.offer = offer,
};
