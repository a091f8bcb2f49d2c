#include "scenario.h"

#include "base/array.h"

const struct scenario scenarios[] = {
	{
		.name = "hot-function",
		.summary = "one slow function holds a packet loop back",
		.planted = "A loop receives, checks and routes packets. demo_checksum works out a\n"
			   "CRC one bit at a time, and should top the list of functions.",
		.run = demo_hot_function,
	},
	{
		.name = "lock-wait",
		.summary = "workers queue for a lock whose holder sleeps",
		.planted =
			"Four workers share one lock, and demo_flush_log sleeps while holding it.\n"
			"The CPU is nearly idle, so a CPU profile alone would show nothing wrong.",
		.run = demo_lock_wait,
	},
	{
		.name = "noisy-neighbour",
		.summary = "a batch job takes turns on a poller's CPU",
		.planted = "The threads 'poller' and 'batch-job' are pinned to the same CPU. The\n"
			   "poller's own code is fine, but it waits for the CPU half of the time.",
		.run = demo_noisy_neighbour,
	},
	{
		.name = "cold-call",
		.summary = "one call in 1,000 is slow, and always after a quiet moment",
		.planted =
			"demo_match_order walks an order book. Orders come in bursts, and between\n"
			"bursts the book leaves the cache. No sampling profiler would see that.",
		.call = "demo_match_order",
		.run = demo_cold_call,
	},
	{
		.name = "rare-work",
		.summary = "a fast path that sometimes sweeps a table or faults on a page",
		.planted = "demo_handle_packet sometimes calls demo_expire_flows, and its log\n"
			   "sometimes reaches an untouched page. Only demo_handle_packet is timed.",
		.call = "demo_handle_packet",
		.run = demo_rare_work,
	},
};

const size_t scenario_count = LENGTH(scenarios);
