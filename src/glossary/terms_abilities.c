#include "base/array.h"
#include "glossary/glossary.h"

static const struct term terms[] = {
	{ "self-test", "self_test|believable|measured|expected_low|expected_high",
	  "Loops whose instructions, mispredicts, cache misses and bytes are known, counted to see "
	  "whether this machine's counters can be believed.",
	  "If a test fails, ignore the figures that rest on that counter." },
	{ "core counters", NULL,
	  "Registers in each core that count cycles, instructions and other events. Many virtual "
	  "machines have none.",
	  NULL },
	{ "whole CPUs", NULL,
	  "Measuring all that runs on a CPU, and not only one's own programs. It takes root, "
	  "CAP_PERFMON or kernel.perf_event_paranoid=0.",
	  NULL },
	{ "tracepoints", "tracepoint",
	  "Places where the kernel reports what it does, such as switching threads or taking an "
	  "interrupt.",
	  NULL },
	{ "BPF", NULL, "Small checked programs that the kernel runs at its tracepoints.", NULL },
	{ "own_dram_read_bytes", "own DRAM traffic",
	  "The bytes that the counted threads pulled in from DRAM, at 64 for each cache line. "
	  "Writes and devices' DMA are not in it.",
	  NULL },
	{ "own_remote_dram_bytes", NULL,
	  "The part of own_dram_read_bytes that came from another socket's DRAM.",
	  "Run the threads on the node that holds their memory." },
};

const struct subject ability_terms = { "What can be measured", terms, LENGTH(terms) };
