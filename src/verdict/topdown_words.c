#include "verdict/topdown_words.h"

static const struct words {
	const char *node;
	const char *phrase;
	const char *advice;
} all_words[] = {
	{ "retiring", "mostly doing useful work",
	  "The core runs well, so only fewer instructions help: batch, vectorise, or do less." },
	{ "light_operations", "in simple instructions", NULL },
	{ "heavy_operations", "in instructions of many steps",
	  "Look for string instructions, gathers, divisions and denormal numbers." },
	{ "bad_speculation", "doing work that it throws away",
	  "Make branches easier to predict, or replace them with arithmetic." },
	{ "branch_mispredicts", "after mispredicted branches",
	  "Sort or batch the work so that branches go one way, or replace them with arithmetic." },
	{ "machine_clears", "after pipeline flushes",
	  "Look for data that threads share and write, and for code that is being rewritten." },
	{ "frontend_bound", "frontend bound",
	  "It waits for instructions: shrink the hot code, or lay it out with profile-guided "
	  "optimisation." },
	{ "fetch_latency", "on fetching code",
	  "The hot code misses the caches or the TLB: shrink it, put it on huge pages, and handle "
	  "packets in batches." },
	{ "fetch_bandwidth", "on decoding",
	  "Keep hot loops small and aligned, with few taken branches." },
	{ "backend_bound", "backend bound",
	  "It waits for data or for execution units; level 2 of top-down tells which." },
	{ "core_bound", "on the core's own units",
	  "Shorten chains of dependent instructions, and avoid divisions and pause loops." },
	{ "memory_bound", "on memory",
	  "Touch fewer cache lines, and prefetch those that the next packets will need." },
	{ "l1_bound", "on the L1 cache",
	  "Loads wait though the data is near: look for TLB misses, atomic instructions, and loads "
	  "that straddle a recent store." },
	{ "l2_bound", "on the L2 cache", "Work on blocks of data that fit the L1 cache." },
	{ "l3_bound", "on the L3 cache",
	  "The data is in the shared cache or another core's: prefetch it, and keep what each "
	  "thread writes on cache lines of its own." },
	{ "dram_bound", "on DRAM",
	  "Shrink the working set, prefetch, use huge pages, and keep memory on the thread's own "
	  "node." },
	{ "mem_bandwidth", "on its bandwidth",
	  "Move fewer bytes: compact the data, and use it while it is in the cache." },
	{ "mem_latency", "on its latency",
	  "Overlap the misses: prefetch, or look up several items at once. Huge pages help too." },
	{ "store_bound", "on stores",
	  "Write fewer cache lines, and none that another thread uses." },
	{ "smt_contention", "held up by its SMT sibling", "Leave the core's other thread idle." },
};

static const struct words *words_of(const struct metric *node)
{
	for (size_t i = 0; i < LENGTH(all_words); i++)
		if (strcmp(all_words[i].node, node->name) == 0)
			return &all_words[i];
	return NULL;
}

const char *topdown_phrase(struct verdict *verdict, const struct metric *node)
{
	const struct words *words = words_of(node);

	return words ? words->phrase : arena_printf(&verdict->memory, "on %s", node->name);
}

const char *topdown_advice(const struct tree *tree)
{
	const char *advice = "See its description in 'whystall report'.";

	array_each(node, &tree->nodes) {
		const struct words *words = node->on_path ? words_of(node->metric) : NULL;

		if (words && words->advice)
			advice = words->advice;
	}
	return advice;
}
