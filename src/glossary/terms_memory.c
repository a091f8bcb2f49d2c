#include "base/array.h"
#include "glossary/glossary.h"

static const struct term terms[] = {
	{ "DRAM bandwidth",
	  "DRAM traffic|read_bytes_per_s|write_bytes_per_s|total_bytes_per_s|Reads (MB/s)|"
	  "Writes (MB/s)|Mem Read (MB/s)|Mem Write (MB/s)|Memory (MB/s)|NODE # Mem Read (MB/s)|"
	  "NODE # Mem Write (MB/s)|NODE # Memory (MB/s)|System Read Throughput (MB/s)|"
	  "System Write Throughput (MB/s)|System Memory Throughput (MB/s)|Mem Read|Mem Write|"
	  "DRAMRead|DRAMWrite|"
	  "SKT # Mem Read (MB/s)|SKT # Mem Write (MB/s)|SKT # Memory (MB/s)|"
	  "System DRAM Read Throughput (MB/s)|System DRAM Write Throughput (MB/s)",
	  "The bytes a second that the memory controllers read and write, for all programs and "
	  "devices.",
	  "Near the peak, every cache miss takes longer. Move fewer bytes, or use more sockets or "
	  "channels." },
	{ "CAS count",
	  "unc_m_cas_count|umc_cas_cmd|cas_count_read|cas_count_write|data_reads|data_writes|"
	  "unc_m_cas_count.rd|unc_m_cas_count.wr|unc_m_cas_count.all|umc_cas_cmd.rd|"
	  "umc_cas_cmd.wr|umc_cas_cmd.all|llc_misses.mem_read|llc_misses.mem_write",
	  "A memory controller's count of reads or writes, each of 64 bytes.", NULL },
	{ "measured peak", "peak|peak_bytes_per_s|of peak|dram_pct|peak_understated",
	  "The most bytes a second that any of the loops of 'whystall peak' kept up. Traffic is "
	  "shown as a share of it, or else of the theoretical peak.",
	  NULL },
	{ "theoretical peak", "theoretical_bytes_per_s|MT/s|dimms|megatransfers_per_s",
	  "The memory channels in use, times their transfers a second (MT/s), times 8 bytes. No "
	  "program reaches it.",
	  NULL },
	{ "triad", "triad_bytes_per_s",
	  "The loop a = b + k * c over three arrays: two reads for each write.", NULL },
	{ "non-temporal", NULL,
	  "Stores that go past the caches, and so need not read a line before they replace it.",
	  NULL },
	{ "memory latency", "latency_ns|from_node",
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
	{ "UPI",
	  "UPI sent|UPI use|upi_bytes_per_s|upi_pct|unc_upi_txl_flits|unc_upi_clockticks|"
	  "unc_upi_txl_flits.all_data|unc_upi_txl_flits.non_data",
	  "The links between Xeon sockets. Sent is data only; use is the share of the links' "
	  "capacity that data and control messages take together.",
	  "Keep each thread, its memory and its NIC on one socket." },
	{ "NUMA node", "node|remote_pct|numa_node|bytes",
	  "Some CPUs and the memory nearest to them. Another node's memory is remote, and slower. "
	  "A node's bytes are the program's memory on it.",
	  "Pin the program with numactl --cpunodebind=N --membind=N." },
	{ "socket frequency", "aperf|mperf",
	  "The mean frequency of a socket's CPUs while they were not idle, from their APERF and "
	  "MPERF registers.",
	  NULL },
	{ "memory channel", "channels|Mem Ch #",
	  "One path from a memory controller to its DIMMs. An idle one beside busy ones is "
	  "usually empty.",
	  NULL },
	{ "copy loop", "copy_bytes_per_s",
	  "The loop a = b over two arrays: one read for each write.", NULL },
	{ "P. Write", "NODE # P. Write (T/s)",
	  "In pcm-memory, writes a second of less than a whole line, each of which the "
	  "controller must first read.",
	  NULL },
	{ "PMM",
	  "SKT # PMM Read (MB/s)|SKT # PMM Write (MB/s)|System PMM Read Throughput (MB/s)|"
	  "System PMM Write Throughput (MB/s)|"
	  "PMM Reads (MB/s)|PMM Writes (MB/s)|NODE # PMM Read (MB/s)|NODE # PMM Write (MB/s)",
	  "In pcm-memory, the traffic of persistent memory. whystall leaves it out of DRAM's.",
	  NULL },
};

const struct subject memory_terms = { "Memory and sockets", terms, LENGTH(terms) };
