/* The top-down tree's shape, words and thresholds, which are the same for every vendor. */
#include "hardware/metrics/models.h"

#define NODE(depth, node, above, matters, words)                                        \
	{                                                                               \
		.name = (node), .parent = (above), .unit = "%", .threshold = (matters), \
		.description = (words), .groups = "topdownl" #depth, .level = (depth)   \
	}
#define IN_MEMORY " & memory_bound > 20 & backend_bound > 20"
#define IN_DRAM " & dram_bound > 10" IN_MEMORY

const struct metric builtin_metrics[] = {
	NODE(1, "frontend_bound", NULL, "frontend_bound > 15",
	     "the core had no instructions ready to start"),
	NODE(1, "bad_speculation", NULL, "bad_speculation > 15",
	     "the core did work that it then threw away"),
	NODE(1, "backend_bound", NULL, "backend_bound > 20",
	     "instructions waited for data or for an execution unit"),
	NODE(1, "retiring", NULL, "retiring > 70 | heavy_operations > 10",
	     "the core finished instructions"),
	NODE(1, "smt_contention", NULL, "smt_contention > 20",
	     "the core was serving its other hardware thread"),
	NODE(2, "fetch_latency", "frontend_bound", "fetch_latency > 10 & frontend_bound > 15",
	     "fetching stopped, as after a jump or a miss in the instruction cache or TLB"),
	NODE(2, "fetch_bandwidth", "frontend_bound", "fetch_bandwidth > 20",
	     "instructions arrived, but too few a cycle"),
	NODE(2, "branch_mispredicts", "bad_speculation",
	     "branch_mispredicts > 10 & bad_speculation > 15", "the core guessed branches wrongly"),
	NODE(2, "machine_clears", "bad_speculation", "machine_clears > 10 & bad_speculation > 15",
	     "the pipeline restarted, as when another core writes a line that was just read"),
	NODE(2, "memory_bound", "backend_bound", "memory_bound > 20 & backend_bound > 20",
	     "instructions waited for loads or stores"),
	NODE(2, "core_bound", "backend_bound", "core_bound > 10 & backend_bound > 20",
	     "instructions waited for each other's results or for a busy execution unit"),
	NODE(2, "light_operations", "retiring", "light_operations > 60",
	     "the finished instructions were simple ones"),
	NODE(2, "heavy_operations", "retiring", "heavy_operations > 10",
	     "the finished instructions took several operations each, or microcode"),
	NODE(3, "l1_bound", "memory_bound", "l1_bound > 10" IN_MEMORY,
	     "loads waited without missing the L1 cache, as for the TLB, a lock or a store"),
	NODE(3, "l2_bound", "memory_bound", "l2_bound > 5" IN_MEMORY,
	     "loads waited for the L2 cache"),
	NODE(3, "l3_bound", "memory_bound", "l3_bound > 5" IN_MEMORY,
	     "loads waited for the shared L3 cache, or for a line that another core held"),
	NODE(3, "dram_bound", "memory_bound", "dram_bound > 10" IN_MEMORY,
	     "loads missed every cache and waited for DRAM"),
	NODE(3, "store_bound", "memory_bound", "store_bound > 20" IN_MEMORY,
	     "the core waited for room in its store buffer"),
	NODE(4, "mem_bandwidth", "dram_bound", "mem_bandwidth > 20" IN_DRAM,
	     "many reads were under way at once, so the rate of memory set the pace"),
	NODE(4, "mem_latency", "dram_bound", "mem_latency > 10" IN_DRAM,
	     "few reads were under way, so the delay of each one set the pace"),
	{ .name = "own_dram_read_bytes",
	  .unit = "bytes",
	  .description = "what the counted threads pulled in from DRAM" },
	{ .name = "own_remote_dram_bytes",
	  .unit = "bytes",
	  .description = "what the counted threads pulled in from another socket's DRAM" },
	{},
};
