#include "base/array.h"
#include "glossary/glossary.h"

static const struct term terms[] = {
	{ "inbound write",
	  "IB write|IB write (bytes)|Inbound Write(MB)|PCIe Wr (B)|DMA write|"
	  "UNC_IIO_DATA_REQ_OF_CPU.MEM_WRITE|inbound_write_bytes_per_s|inbound_write_bytes|"
	  "inbound_writes|Inbound write (bytes)|bw_in_port#",
	  "The device writes to memory. For a NIC these are the packets it received, and their "
	  "descriptors. Inbound is as the processor sees it.",
	  NULL },
	{ "inbound read",
	  "IB read|IB read (bytes)|Inbound Read(MB)|PCIe Rd (B)|DMA read|bw_out_port#|"
	  "UNC_IIO_DATA_REQ_OF_CPU.MEM_READ|inbound_read_bytes_per_s|inbound_read_bytes|"
	  "inbound_reads|Inbound read (bytes)",
	  "The device reads from memory. For a NIC these are the packets it sends, and "
	  "descriptors.",
	  NULL },
	{ "outbound write",
	  "OB write|OB write (bytes)|Outbound Write(MB)|MMIO write|WiL|WCiL|WCiLF|"
	  "UNC_IIO_DATA_REQ_BY_CPU.MEM_WRITE|outbound_write_bytes_per_s|outbound_write_bytes|"
	  "outbound_writes|Outbound write (bytes)",
	  "A CPU writes to the device's registers, mostly to ring a doorbell: to say that a ring "
	  "has new entries.",
	  "Send and refill in larger batches." },
	{ "outbound read",
	  "OB read|OB read (bytes)|Outbound Read(MB)|MMIO read|UCRdF|PRd|"
	  "UNC_IIO_DATA_REQ_BY_CPU.MEM_READ|outbound_read_bytes_per_s|outbound_read_bytes|"
	  "outbound_reads|mmio_reads_per_packet|Outbound read (bytes)",
	  "A CPU reads one of the device's registers, and stalls for about a microsecond.",
	  "Keep such reads out of the packet loop." },
	{ "MMIO", "memory-mapped I/O",
	  "How a CPU reaches a device's registers: by loads and stores.", NULL },
	{ "DMA", NULL, "Direct memory access: a device reads or writes memory by itself.", NULL },
	{ "IIO stack", "IIO|uncore_iio|counted_at|I/O moderator|IIO Stack # - PCIe#",
	  "One of a socket's PCIe controllers, with 16 lanes and counters of its own. AMD counts "
	  "at its I/O moderators instead.",
	  NULL },
	{ "part", "Part#",
	  "One root port of an IIO stack. A card that has all 16 lanes is on the first.", NULL },
	{ "attribution", "attribution_inferred|counter_shared|bytes_in_whole_lines",
	  "How traffic was given to a device. It is inferred where the counter was picked by its "
	  "load or from a tool's list, and shared where other cards are behind it too. Some "
	  "counters take each transfer for a whole 64-byte line.",
	  NULL },
	{ "link utilisation",
	  "utilisation_pct|upstream_utilisation_pct|downstream_utilisation_pct|"
	  "utilisation_histogram|utilisation_is_least",
	  "Counted bytes and their estimated headers, over what the PCIe link can carry in the "
	  "busier direction. Without counts of transactions it is a lower bound.",
	  "Near 90%, make fewer and larger transactions, or use a faster slot." },
	{ "transactions a packet", "transactions_per_packet|bytes_per_packet|transfers",
	  "The device's PCIe transactions, or bytes, over the packets it received and sent.",
	  "Batching and CQE compression lower it." },
	{ "IOTLB miss",
	  "IOTLB|TLB Miss|iotlb_misses|iotlb_misses_per_packet|iotlb_miss_pct|"
	  "mem_iommu_tlb_pte_mis",
	  "The IOMMU did not have a DMA address in its cache, the IOTLB, and had to read page "
	  "tables while the DMA waited.",
	  "Use huge pages or smaller rings, or boot with iommu=pt." },
	{ "IOTLB lookup", "VT-d Lookup|iotlb_lookups",
	  "The IOMMU looked for a DMA address in its cache.", NULL },
	{ "IOTLB hit", "mem_iommu_tlb_pte_hit", "The IOMMU had a DMA address in its cache.", NULL },
	{ "context miss", "VT-d CTXT Miss|iommu_context_misses",
	  "The IOMMU had to read from memory which page tables a device uses.", NULL },
	{ "page-table miss",
	  "VT-d L1 Miss|VT-d L2 Miss|VT-d L3 Miss|mem_iommu_tlb_pde_mis|iommu_table_misses",
	  "After an IOTLB miss, a level of the page tables was not in the IOMMU's caches either.",
	  "Use huge pages." },
	{ "IOMMU cache hit",
	  "Ctxt Cache Hit|4K Cache Hit|2M Cache Hit|1G Cache Hit|512G Cache Hit|256T Cache Hit",
	  "After an IOTLB miss, the IOMMU found the device's context, or the page-table entry "
	  "that covers this much memory, in its caches.",
	  NULL },
	{ "IOMMU memory read",
	  "IOMMU Mem Access|VT-d Mem Read|iommu_mrds|page_tbl_read_tot|iommu_memory_reads",
	  "The IOMMU read one of its tables from memory.", NULL },
	{ "DDIO", "Data Direct I/O|ddio_bytes|ring_bytes|io_sockets",
	  "Intel servers let devices write into the last-level cache, but into only two of its "
	  "ways. Rings that hold more packets than that push them out to memory.",
	  "Try smaller Rx rings." },
	{ "DDIO write miss",
	  "writes missed|ddio_write_miss_pct|ddio_write_misses|ddio_write_hits|"
	  "ddio_partial_write_misses|ddio_partial_write_hits",
	  "A device wrote a line that was not in the cache, so another had to make room. A high "
	  "share adds latency, but need not limit the rate.",
	  "Try smaller Rx rings, and reuse buffers sooner." },
	{ "DDIO read miss", "reads missed|ddio_read_miss_pct|ddio_read_misses|ddio_read_hits",
	  "A device read a line that had to come from memory.", NULL },
	{ "ItoM", "PCIeItoM|PCIeWiLF|PCIeNSWrF", "A device wrote a whole cache line.", NULL },
	{ "ItoMCacheNear", "RFO|PCIeNSWr",
	  "A device wrote part of a cache line, such as a descriptor or a packet's tail.", NULL },
	{ "PCIRdCur", "PCIeRdCur|PCIeNSRd|CRd|DRd", "A device read a cache line.", NULL },
	{ "DMA latency",
	  "IRP|TOR|missed write|missed read|inbound_write_latency_ns|inbound_read_latency_ns|"
	  "write_miss_latency_ns|read_miss_latency_ns",
	  "How long a device's request stays in the processor: in the root complex's queue (IRP), "
	  "and for one that misses, in the cache's (TOR). The link itself is not included.",
	  "Look for busy memory, or buffers on the other socket." },
};

const struct subject io_terms = { "PCIe traffic", terms, LENGTH(terms) };
