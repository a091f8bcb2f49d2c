#include "base/array.h"
#include "glossary/glossary.h"

static const struct term terms[] = {
	{ "PCIe link", "gen|width|lanes|LnkSta|LnkCap|can do|max_gen|max_width|downgraded",
	  "A device's connection to the host. Its generation sets the speed of a lane, and its "
	  "width the number of lanes. LnkSta is what it runs at, and LnkCap what one end can do.",
	  NULL },
	{ "raw capacity", "raw|raw_gbps|raw_pct|line code|coding_pct",
	  "What a link carries each way after its line code. Nothing can pass it.", NULL },
	{ "usable capacity",
	  "usable|usable_gbps|link upkeep|upstream_usable_pct|to host|to device|"
	  "downstream_usable_pct|upkeep_pct",
	  "What acknowledgements and flow control leave of a link for transactions, by a model. "
	  "A full link can measure a little over it.",
	  "Near 100%, use fewer transactions a packet or a faster link." },
	{ "ceiling",
	  "usable_ceiling_pps|raw_ceiling_pps|crossing|crossing_pps|forward_pps|"
	  "forward_raw_pps|rx_raw_pps|tx_raw_pps",
	  "The packet rate at which the model says a NIC's link is full, from usable to raw. Only "
	  "delivered and sent packets cross the link; dropped ones do not.",
	  NULL },
	{ "per-transaction overhead",
	  "payload_pct|headers|TLP|header_bytes|data_bytes|address_bits|transactions",
	  "Each transaction (TLP) has 20 to 28 bytes of header, and each packet needs descriptors "
	  "and completions besides. With small packets these outweigh the payload.",
	  NULL },
	{ "MPS", "MaxPayload|maximum payload size|max_mps",
	  "The most data that one PCIe transaction carries. At 128 bytes, large packets pay for "
	  "twice the headers that they do at 256.",
	  NULL },
	{ "MRRS", "MaxReadReq|maximum read request size",
	  "The most data that a device may ask for in one read.", NULL },
	{ "in flight", "in_flight",
	  "How many transactions a device must have unanswered at once to keep its link full in "
	  "spite of the latency.",
	  NULL },
	{ "root port", "root_port|measurable_alone",
	  "Where a slot joins the processor. Traffic is counted there, so devices under one root "
	  "port are measured together.",
	  NULL },
	{ "IOMMU mode", "passthrough|translated-lazy|translated-strict|translated-vfio|DMA-FQ",
	  "Whether a device's addresses are translated. Strict mode flushes the translations' "
	  "cache at each unmapping, lazy mode in batches, and passthrough does not translate.",
	  NULL },
	{ "NIC model", "nic_model|doorbell|descriptor write-back|every",
	  "What a kind of NIC moves for each packet: the packet, the descriptor that it fetches "
	  "and writes back, and the doorbell by which the driver announces more.",
	  NULL },
	{ "DMA bandwidth", "read_gbps|write_gbps|read_write_gbps",
	  "The data that the model lets a device read, write, or both in turn, in transfers of "
	  "one size.",
	  NULL },
};

const struct subject pcie_terms = { "PCIe links", terms, LENGTH(terms) };
