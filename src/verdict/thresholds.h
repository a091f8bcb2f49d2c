/* Every number that a rule turns on. docs/report.md gives the reasons in full. */
#pragma once

#include "base/clock.h"

/* Below this, the scheduler's steps are too coarse to judge by. */
#define LEAST_RUN_NS (50 * NS_PER_MS)
/* A program that fails sooner than this has probably not got to its work. */
#define FAILED_AT_START_NS NS_PER_S
/* A phase that loses no packets must last this long to give the whole run its limit. */
#define DECIDING_PHASE_NS (2 * NS_PER_S)
/* Below this, shares of packets are chance. */
#define LEAST_PACKETS 1000

/* Shares of the time in which a queue always had packets waiting. */
#define SATURATED_BACKLOG_PCT 50
#define OVERLOADED_BACKLOG_PCT 5

/* The top of a poller's range of load. */
#define IDLE_LOAD_PCT 30
#define NO_ROOM_SHOWN_LOAD_PCT 90
/* The best figure, and the bottom of its range. */
#define LITTLE_ROOM_LOAD_PCT 80
#define LITTLE_ROOM_LEAST_LOAD_PCT 60
/* Advice on cores leaves room for bursts. */
#define PLANNED_LOAD_PCT 80

/* Shares of a poller's time that it was kept from polling. */
#define PREEMPTED_PCT 1
#define STALLED_PCT 5
#define HELD_BACK_PCT 25
#define SLEEPING_POLLER_PCT 30

/* Shares of a thread's time that a CPU quota took, and of its wait that this must explain. */
#define THROTTLED_PCT 1
#define THROTTLED_LIMITED_PCT 10
#define THROTTLED_SHARE_OF_WAIT_PCT 50

#define TX_REFUSED_PCT 0.01
#define TX_LIMITED_PCT 1
#define MBUF_LIMITED_PCT 0.1

/* A stage is told how many threads it needs only if it is offered this much more than it takes. */
#define SURELY_MORE 1.05
#define MOST_STAGE_THREADS 100
/* Of an exhausted mempool. */
#define STRANDED_IN_CACHES_PCT 10

/* The share of packets that XDP or an AF_XDP socket must lose for that to be the limit. */
#define XDP_LIMITED_PCT 0.1
/* NAPI polls that use their whole budget, and how often the softirq gives up on them. */
#define BUDGET_EXHAUSTED_PCT 50
#define BUDGET_SQUEEZES_PER_S 10

/* About what 1,024 descriptors hold at 10 Mpps. A shorter stall is not blamed for drops. */
#define RING_FILLING_STALL_NS 100000

/* Shares of a port's drops that fell in gaps between polls. */
#define GAPS_EXPLAIN_PCT 50
#define GAPS_EXPLAIN_ALL_PCT 95
#define LARGEST_RX_RING 32768 /* DPDK counts descriptors in 16 bits */

/* Drops against full polls, over the intervals of a run. */
#define BURST_CORRELATION 0.7
#define LEAST_BURST_INTERVALS 5
#define BURSTY_TRAFFIC_PCT 75	  /* of the packets, in full polls */
#define LEAST_BURST_VARIATION 0.3 /* the dropped share's standard deviation over its mean */
#define MOST_BURST_OVERLOAD 20	  /* drops for each packet that came in a full poll */

/* Some NICs refresh their counters only once a second. A 2 s run is counted for a little less. */
#define LEAST_NIC_S 1.8
/* Shares of a NIC's packets. Below the first, loss is reported but limits nothing. */
#define RARE_LOSS_PCT 0.1
#define LIMITING_LOSS_PCT 1
#define PAUSING_PER_S 1
#define TRICKLE_PPS 1000 /* no CPU is held to less */
/* The share of a run's intervals that must lose packets for the loss to be steady. */
#define STEADY_PCT 75
/* Shares of an Ethernet link's speed. Past the second, the speed that was stated is wrong. */
#define LINK_FULL_PCT 98
#define OVERFULL_LINK_PCT 105
/* Of a PCIe link's usable capacity, and of the time in which the NIC has no credits for it. */
#define PCIE_FULL_PCT 90
#define PCIE_STALLED_PCT 5
#define IOTLB_BOUND_PER_PACKET 0.5
#define BUSY_DRAM_PCT 70
/* Of NAPI's budget of 64, and the share of polls that end by turning the interrupt on. */
#define BACKLOGGED_NAPI_BATCH 63.5
#define REARMING_PCT 1
/* A NIC that sends this many packets for each that it receives is a sender. */
#define SENDER_RATIO 10
#define DDIO_SUSPECT_LLC_MISS_PCT 10

/* A scaling curve's highest rate, against the offered load and against a ceiling. */
#define AT_OFFERED_PCT 97
#define OVER_CEILING_PCT 102
/* What its last core adds, against what the first gave. */
#define BENT_GAIN_PCT 75
#define GROWING_GAIN_PCT 25

/* The largest share of the traffic over an even share. */
#define IMBALANCE_RATIO 1.5

/* Shares of the run in which some thread wanted a CPU. */
#define BUSY_THREAD_PCT 50
#define FLAT_OUT_PCT 85
/* The share of that time spent waiting for one. */
#define STARVED_PCT 30
/* A program that waits, but uses this much of a CPU, may yet gain from a faster one. */
#define NOTABLE_CPU_PCT 25
#define STANDING_BY_PCT 1
/* A server with room: each thread's waits in its event loop, unless it hardly runs beside the
 * busiest. */
#define EVENT_WAITS_PCT 75
#define BYSTANDING_THREAD_PCT 2

/* Shares of top-down. The second serves where the tree has no node for DRAM. */
#define DRAM_BOUND_PCT 10
#define MEMORY_BOUND_PCT 20
/* Shares of DRAM's peak. Mixed traffic gets less than the best loop, and that less than theory. */
#define NEAR_MEASURED_PEAK_PCT 75
#define NEAR_THEORETICAL_PEAK_PCT 65
#define FAR_FROM_PEAK_PCT 40
/* Below this share of the machine's reads, others are to blame. */
#define MINOR_MEMORY_USER_PCT 30
#define BUSY_UPI_PCT 40
#define REMOTE_ACCESSES_PCT 30

/* Frequency is judged in intervals in which this much of a CPU was busy, less the extremes. */
#define BUSY_CPUS 0.5
#define LEAST_FREQUENCY_INTERVALS 5
#define BRIEF_FREQUENCY_PCT 10
#define DROPPED_FREQUENCY_PCT 85

/* A cause's share of a function's slow calls, or of the time that they lost. */
#define NOTABLE_CAUSE_PCT 5
/* Fewer calls than this may be a start, which does not come again. */
#define LEAST_RECURRING_CALLS 3
/* Unexplained calls, over those that the machine's commonest interference hit. */
#define SWAMPING_TIMES 4
#define FUNCTIONS_EXPLAINED 5
#define DEEP_SLEEP_EXIT_US 10

/* At 33% one program read as backend bound, and counted in full as frontend bound. */
#define LOW_COVERAGE_PCT 50
/* About a hundred turns of 4 ms, which leave a share a standard error of 5 points at worst. */
#define ENOUGH_COUNTED_CYCLES 1e9
#define FLATTERING_SPIN_PCT 50

/* Descriptors. Drivers default to between the first and the last. */
#define SMALL_RX_RING 256
#define USUAL_RX_RING 1024
#define LARGE_RX_RING 4096
/* A NIC has an interrupt or two that carry no packets, and may go anywhere. */
#define REMOTE_IRQS_PCT 34
#define REMOTE_MEMORY_PCT 50
#define LEAST_REMOTE_BYTES (16 << 20)

/* The set-up of pollers' CPUs. */
#define CONTENDED_CPU_PCT 20
#define BUSY_SIBLING_PCT 30
#define MANY_IRQS_PER_S 5000 /* about 1% of a core */
#define TLB_ENTRIES 1024     /* for 2 MiB pages, on a server's core of the smaller kind */

/* Sampled loads that took one line from another core, and their share of all sampled loads. */
#define CONTENDED_LINE_SAMPLES 10
#define CONTENDED_LINE_PCT 2

/* PCIe traffic. Fewer misses than this cost nothing that shows, whatever their share. */
#define IO_MANY_MISSES_PER_S 100000
#define IO_DDIO_MISS_PCT 20
#define IO_IOTLB_MISSES_PER_PACKET 0.1
#define IO_IOTLB_MISS_PCT 5	  /* of lookups, where packets were not counted */
#define IO_MMIO_READS_PER_S 50000 /* about 5% of a core */
#define IO_LINK_BUSY_PCT 85
#define IO_MANY_HEADERS_PCT 15
#define IO_DEVICES_JUDGED 8

#define PARTIAL_PROFILE_PCT 50
#define LOST_SAMPLES_PCT 1
#define TRUNCATED_STACKS_PCT 10

/* Experiments. */
#define SQUEEZED_FULL_PCT 95   /* load from which a held poller is at its limit */
#define SQUEEZED_STEADY_PCT 80 /* load below which a rate follows only within bursts */
#define SQUEEZED_SLIGHT_PCT 1  /* a lane with less of the packets need not give an answer */
