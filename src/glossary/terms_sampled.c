#include "base/array.h"
#include "glossary/glossary.h"

static const struct term terms[] = {
	{ "annotation", "annotate",
	  "One function's samples, shown against its source lines and its instructions.", NULL },
	{ "skid", NULL,
	  "The distance from the instruction that caused an event to the one that its sample "
	  "names.",
	  "Look just above a hot instruction, or use --drill for precise samples." },
	{ "precise", "PEBS|IBS|ibs_op",
	  "A precise sample names the very instruction that caused the event. Intel's mechanism is "
	  "PEBS and AMD's is IBS; most virtual machines offer neither.",
	  NULL },
	{ "event profile", "event_profiles|purpose",
	  "The functions in which an event other than time happens, from --sample or --drill. Its "
	  "counts are estimates: the sums of the samples' periods.",
	  NULL },
	{ "drill", NULL,
	  "Counting down the top-down tree to the bottleneck, and then sampling the event that "
	  "shows where in the code it is.",
	  NULL },
	{ "cycles stalled", "stalled_cycles_pct",
	  "The share of a function's own cycles in which the core stalled, by the event that perf "
	  "sampled. Many such events count only the front end's stalls, or the back end's.",
	  "Read top-down, which tells why." },
	{ "function top-down", "retire|bad|front|back|mem",
	  "The columns retire, bad, front, back and mem are retiring, bad_speculation, "
	  "frontend_bound, backend_bound and memory_bound, for a function's own code.",
	  NULL },
	{ "HITM", "hitm_share_pct|hitm_latency_cycles",
	  "A load found its cache line modified in another core's cache, and had to fetch it from "
	  "there.",
	  "See which threads write the line, and whether they need to share it." },
	{ "contended cache line", "cache_lines|mem-loads|mem-stores|mem-loads-aux",
	  "A 64-byte line that cores keep taking from each other, found from samples of slow loads "
	  "and of stores.",
	  NULL },
	{ "false sharing", "sharing",
	  "Threads use different bytes of one cache line, so each write takes it from the others "
	  "for nothing.",
	  "Align each thread's data to 64 bytes." },
	{ "true sharing", NULL, "Threads write and read the same bytes, as of a lock or a counter.",
	  "Keep a copy for each thread, or update it less often." },
	{ "uncached loads", "MMIO reads by function|MEM_LOAD_MISC_RETIRED.UC",
	  "Loads that bypass the caches, as of a device's registers. Each waits for a round trip "
	  "over PCIe. The event also counts bus locks.",
	  "Read the register less often, or have the device write its state to memory." },
	{ "loads", "stores", "The sampled loads, or stores, that touched a cache line.", NULL },
};

const struct subject sampled_terms = { "Instructions and sampled events", terms, LENGTH(terms) };
