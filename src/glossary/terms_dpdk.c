#include "base/array.h"
#include "glossary/glossary.h"

static const struct term terms[] = {
	{ "poll", "polls|poller|polled",
	  "One call of rte_eth_rx_burst(). A poller is a thread that makes them in a loop.", NULL },
	{ "event port", "event_ports|event device|eventdev|device",
	  "Where a thread takes events from a DPDK event device. Each call of "
	  "rte_event_dequeue_burst() counts as a poll, and each event as a packet.",
	  NULL },
	{ "spin", "empty_polls|spin time",
	  "Empty polls over all polls. It is not load: it can read 98% at 89% load, because an "
	  "empty poll is so much shorter than a full one. No verdict rests on it.",
	  NULL },
	{ "full", "full polls|burst_limit",
	  "Polls that returned as many packets as were asked for, or as the driver ever gives.",
	  NULL },
	{ "backlog", NULL,
	  "The time in which at least 90% of a queue's polls were full, so that packets were "
	  "always waiting.",
	  "From half the time on, the poller is saturated: add cores, or tune it." },
	{ "busy", "busy cycles",
	  "The share of a poller's time that follows polls with packets. It overstates load, since "
	  "small batches cost more for each packet: it shows that there is room, but not that "
	  "there is none.",
	  NULL },
	{ "load", "load over time|load_declined",
	  "The rate that a poller or a receiving CPU takes, over its capacity. It is worked "
	  "out from what a packet and a burst cost, and comes with a range.",
	  "From 80%, add a core or tune it. 'whystall squeeze' measures it by experiment." },
	{ "capacity", "headroom",
	  "The most that a core could take of the same traffic, with its busiest queue's bursts "
	  "full. Headroom is what is left of it.",
	  NULL },
	{ "packet cost", "burst_cost|a burst|cost of a packet|cost of a burst",
	  "A burst takes a fixed time, and a further time for each packet. Both are fitted to the "
	  "polls that were timed.",
	  "Larger batches save only the burst's cost." },
	{ "move", "from_load|to_load|to_tid|to_cpu",
	  "The queue that, given to another core on the same socket, would most lower the "
	  "highest load.",
	  NULL },
	{ "batch", "batches|mean_batch",
	  "The packets that one poll returned. Batches grow as the load nears the limit.", NULL },
	{ "timed", "timed_polls|timing_coverage|stall_coverage",
	  "The share of the run in which polls were timed. Every poll is counted.", NULL },
	{ "stall", "stalled|longest|stall_max|stall_threshold",
	  "A gap between polls that is far longer than the thread's usual work.",
	  "Look for periodic work in its loop, interrupts and preemption." },
	{ "refused", "accepted|offered_packets",
	  "Packets that the program gave to rte_eth_tx_burst() and the driver did not take.",
	  "Check the link's speed, pause frames and the receiver." },
	{ "retried", "abandoned|on_refusal",
	  "Refused packets that led the thread's next burst on that queue again. Those that did "
	  "not are abandoned: the program dropped them.",
	  "Retrying rides out a burst, but behind a slow link it only moves the loss to Rx." },
	{ "gap between polls", "arrived|lost_packets|other_pollers",
	  "One stall, with its cause. What arrived in it is the queue's rate times its length, and "
	  "what was lost is its share of the port's drops at that time.",
	  NULL },
	{ "fill time", "fill|fills in|needed_ring|advised_ring|rx_ring_fitted",
	  "How long the Rx ring takes to fill at this rate. A longer gap between polls loses "
	  "packets. The ring needed holds all that arrives in the worst gap.",
	  "Remove the gap's cause, or enlarge the ring." },
	{ "bystander", "bystanders|suspect|running_ns",
	  "A thread that does not poll, and ran during a gap between polls. One that seldom runs, "
	  "yet ran through most gaps that lost packets, is a suspect.",
	  "Look for a lock that it shares with the poller." },
	{ "missed", NULL,
	  "Packets that reached a DPDK port and were dropped before a poll took them: its imissed.",
	  NULL },
	{ "mbuf failures", NULL,
	  "The times that a driver could not get a packet buffer: its rx_nombuf.",
	  "Enlarge the mbuf pool, or find what holds its buffers." },
	{ "rx", "tx", "Rx is receiving, and Tx is sending.", NULL },
	{ "startup queues", NULL,
	  "Polls that a main thread made only to empty queues before other threads took them over. "
	  "They count nowhere else.",
	  NULL },
};

const struct subject dpdk_terms = { "DPDK", terms, LENGTH(terms) };
