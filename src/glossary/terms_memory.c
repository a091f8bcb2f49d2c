#include "base/array.h"
#include "glossary/glossary.h"

static const struct term terms[] = {
	{ "DRAM bandwidth", "DRAM traffic|read_bytes_per_s|write_bytes_per_s|total_bytes_per_s",
	  "The bytes a second that the memory controllers read and write, for all programs and "
	  "devices.",
	  "Near the peak, every cache miss takes longer. Move fewer bytes, or use more sockets or "
	  "channels." },
	{ "CAS count",
	  "unc_m_cas_count|umc_cas_cmd|cas_count_read|cas_count_write|data_reads|data_writes",
	  "A memory controller's count of reads or writes, each of 64 bytes.", NULL },
	{ "measured peak", "peak|peak_bytes_per_s|of peak|dram_pct|peak_understated",
	  "The most bytes a second that any of the loops of 'whystall peak' kept up. Traffic is "
	  "shown as a share of it, or else of the theoretical peak.",
	  NULL },
	{ "theoretical peak", "theoretical_bytes_per_s|MT/s|dimms",
	  "The memory channels in use, times their transfers a second (MT/s), times 8 bytes. No "
	  "program reaches it.",
	  NULL },
	{ "triad", "triad_bytes_per_s",
	  "The loop a = b + k * c over three arrays: two reads for each write.", NULL },
	{ "non-temporal", NULL,
	  "Stores that go past the caches, and so need not read a line before they replace it.",
	  NULL },
	{ "memory latency", "latency_ns",
	  "The time of one load that misses every cache, with nothing else under way.",
	  "A program that waits for it gains from prefetching, and from looking several items up "
	  "at once." },
	{ "own reads", "own_read_bytes_per_s|estimated_from",
	  "What the recorded threads read from DRAM, by their cores' events. Without memory "
	  "controllers it is shown as an estimate, which leaves out writes, devices and other "
	  "programs.",
	  NULL },
	{ "more copies", "more_copies|copies_of_whole_load",
	  "How many times the program's own traffic fits between the machine's traffic and the "
	  "measured peak. CPUs or caches may run out sooner.",
	  NULL },
	{ "UPI", "UPI sent|UPI use|upi_bytes_per_s|upi_pct|unc_upi_txl_flits|unc_upi_clockticks",
	  "The links between Xeon sockets. Sent is data only; use is the share of the links' "
	  "capacity that data and control messages take together.",
	  "Keep each thread, its memory and its NIC on one socket." },
	{ "NUMA node", "node|remote_pct",
	  "Some CPUs and the memory nearest to them. Another node's memory is remote, and slower.",
	  "Pin the program with numactl --cpunodebind=N --membind=N." },
	{ "socket frequency", "aperf|mperf",
	  "The mean frequency of a socket's CPUs while they were not idle, from their APERF and "
	  "MPERF registers.",
	  NULL },
};

const struct subject memory_terms = { "Memory and sockets", terms, LENGTH(terms) };
