/* The plain keys that many parts of the JSON report have. */
#include "base/array.h"
#include "glossary/glossary.h"

static const struct term terms[] = {
	{ "schema", NULL, "The version of the JSON report's layout. Keys are only ever added.",
	  NULL },
	{ "range", "from_s|recorded_s|unix_time_s",
	  "The part of a recording that a report covers, counted from its start (unix_time_s). "
	  "recorded_s is the length of the whole.",
	  "Choose it with --from and --to." },
	{ "duration", "seconds|measured_s",
	  "How long something lasted, or was measured for. Its rates are over this time.", NULL },
	{ "damaged chunks", "complete",
	  "Pieces of the recording that failed their checksum and were skipped. A complete one has "
	  "none, and was ended properly.",
	  NULL },
	{ "exit status", NULL, "What a launched program that failed ended with.", NULL },
	{ "pid", "tid", "The kernel's number for a process, or for a thread.", NULL },
	{ "threads", NULL, "The threads that were measured, or how many a loop of 'peak' used.",
	  NULL },
	{ "socket", "Skt|core|cores|sockets|online_cpus",
	  "A socket is one processor, with its own memory and PCIe. It has cores, and each core "
	  "has one or two hardware threads, which Linux numbers as CPUs.",
	  NULL },
	{ "run", NULL, "Which of several runs in the files the figures are of.", NULL },
	{ "value", "count", "The figure itself. What it is of, and its unit, stand beside it.",
	  NULL },
	{ "histogram", "from_ns|to_ns|from_pct|time_pct|dram_histogram|upi_histogram",
	  "How values were spread: each bucket starts at `from`, and has a count or a share of the "
	  "time.",
	  NULL },
	{ "line", "caller_line", "A line of a source file, counted from 1.", NULL },
	{ "offset", "offset_ns",
	  "A distance from the start: in bytes for a function or a cache line, and in time for a "
	  "call.",
	  NULL },
	{ "depth", "level", "How far down its tree an entry is.", NULL },
	{ "packet rate", "pps|packets|rx_pps|tx_pps|Mpps|kpps",
	  "Packets, in all or a second (pps), that were received (rx) or sent (tx).", NULL },
	{ "queue", "rx_queues|rx_queues_max|tx_queues|channels|RSS",
	  "One of a NIC's rings, which one CPU serves; ethtool calls an Rx and a Tx queue a "
	  "channel. The NIC spreads flows over them by a hash (RSS).",
	  NULL },
	{ "port", NULL, "A NIC's connector, or DPDK's number for a device.", NULL },
};

const struct subject report_terms = { "Keys of the report", terms, LENGTH(terms) };
