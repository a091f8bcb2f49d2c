#include "base/array.h"
#include "glossary/glossary.h"

static const struct term terms[] = {
	{ "IPC", "insn per cycle|instructions per cycle|CPI",
	  "Instructions finished in a cycle; CPI is its inverse. It does not name a bottleneck: a "
	  "program at 1.8 can be DRAM bound, and an idle poller reads high.",
	  "Read top-down." },
	{ "width", "slot|slots",
	  "The operations that a core can start in a cycle, each in a slot. IPC can pass it a "
	  "little, since some pairs of instructions share a slot.",
	  NULL },
	{ "top-down", "TMA|tree|topdown_pct|share|on_path|over_threshold",
	  "A division of the core's slots by what became of them: retiring, bad speculation, "
	  "frontend bound or backend bound, each divided further.",
	  NULL },
	{ "bottleneck", NULL,
	  "The end of the path that follows, at each level of top-down, the largest share that "
	  "passes its threshold.",
	  NULL },
	{ "coverage", "counted|multiplexing|MUX|pcnt-running",
	  "The share of the time in which an event was on a counter. With more events than "
	  "counters they take turns, and counts are scaled up, which is right only for steady "
	  "work.",
	  "Count fewer events: --topdown 1." },
	{ "GHz", "frequency", "The core's clock while it ran, from cycles over reference cycles.",
	  NULL },
	{ "cycles", "cpu-cycles|CPU_CLK_UNHALTED.THREAD|ls_not_halted_cyc",
	  "The ticks of the core's clock while it was not halted.", NULL },
	{ "instructions", "INST_RETIRED.ANY",
	  "Instructions that finished, and were not thrown away.", NULL },
	{ "ref-cycles", "CPU_CLK_UNHALTED.REF_TSC",
	  "Ticks of a fixed clock while the core was not halted.", NULL },
	{ "task-clock", "cpu-clock|user_time|system_time|duration_time",
	  "Time in nanoseconds: that tasks ran for, or with cpu-clock that CPUs were watched for.",
	  NULL },
	{ "cycles a packet", "cycles_per_packet|cycles/packet|instructions_per_packet",
	  "A poller's or a queue's CPU's cycles, or instructions, over its packets. A poller's "
	  "include its empty polls, so they are the cost of a packet only at full load.",
	  NULL },
	{ "LLC misses", "llc_miss|cache-misses|cache-references|LLC-load-misses|LLC-loads",
	  "References to the last-level cache that had to go to memory.",
	  "On a CPU that receives packets, suspect rings that outgrow DDIO." },
	{ "branch misses", "branch_miss|branches|branch-instructions",
	  "Branches that the core predicted wrongly.", NULL },
	{ "core type", "cpu_core|cpu_atom|hybrid",
	  "A hybrid CPU has fast and small cores with counters of their own. Their figures are "
	  "never mixed; the headline is of the type that ran most.",
	  NULL },
	{ "mode", NULL, "Only user code, or only the kernel's, was counted.",
	  "Record as root to count both." },
	{ "PMU", "hardware counters",
	  "The performance monitoring unit: a few counters in each core, and more in the memory "
	  "controllers and I/O. Many virtual machines have none.",
	  "'whystall check' says what this machine has." },
};

const struct subject cpu_terms = { "The CPU", terms, LENGTH(terms) };
