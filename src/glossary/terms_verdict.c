#include "base/array.h"
#include "glossary/glossary.h"

static const struct term terms[] = {
	{ "verdict", "limit",
	  "What holds the work back: cpu, memory, pcie, io-path, link, tx-queue, buffers, quota, "
	  "stalls, blocked, none or unknown.",
	  NULL },
	{ "finding", "findings",
	  "One thing that the figures show, with its evidence and what to do. The verdict is the "
	  "finding that names the limit.",
	  NULL },
	{ "confirmed", NULL, "An experiment moved the figure as the claim says it must.", NULL },
	{ "observed", "confidence", "The claim was measured directly.", NULL },
	{ "inferred", NULL, "The claim follows from what was measured, but was not itself seen.",
	  "Run the experiment that the report names to confirm it." },
	{ "cpu", NULL, "As a verdict: a CPU has more work than it can do.",
	  "Spread the work over more cores, or make the hottest functions cheaper." },
	{ "memory", NULL, "As a verdict: a CPU is the limit, and mostly waits for memory.",
	  "Touch fewer cache lines, prefetch, and keep memory on the thread's own node." },
	{ "pcie", NULL,
	  "As a verdict: packets are lost in the NIC while software keeps up, and the PCIe link is "
	  "full or the NIC waits for it.",
	  "Move fewer bytes or transactions for each packet, or use a faster slot." },
	{ "io-path", NULL,
	  "As a verdict: packets are lost in the NIC while software keeps up. The CPU is cleared, "
	  "but nothing tells PCIe from the NIC's own packet rate.",
	  "Send larger frames at the same packet rate: a PCIe limit lowers the rate, the NIC's own "
	  "does not." },
	{ "link", NULL, "As a verdict: the Ethernet link is full, and nothing is lost in the host.",
	  "Only a faster link carries more." },
	{ "tx-queue", NULL, "As a verdict: packets are refused or lost because a Tx queue is full.",
	  "Look at the egress port's link and at pause frames from its partner." },
	{ "buffers", NULL, "As a verdict: mbufs or an AF_XDP fill ring run out.",
	  "Enlarge the pool, or give buffers back sooner." },
	{ "quota", NULL, "As a verdict: a cloud's allowance or a cgroup's CPU quota is used up.",
	  "Raise the quota; tuning the program will not help." },
	{ "stalls", NULL,
	  "As a verdict: there is room on average, but bursts, preemption or slow calls hold the "
	  "work up.",
	  "Isolate the CPU, and enlarge the ring to ride out what remains." },
	{ "blocked", NULL, "As a verdict: the program mostly waits off the CPU.",
	  "The table of waits shows where." },
	{ "none", NULL, "As a verdict: it keeps up at this load.", NULL },
	{ "unknown", "cannot tell", "As a verdict: the evidence does not settle it.",
	  "The next step names what would." },
	{ "overhead", "estimated_pct|sampling_pct|probes_pct|collector_cpu_pct",
	  "What measuring took from the most affected thread, estimated from the measured cost of "
	  "one sample and of one probe.",
	  "Lower -F, or use --no-probes." },
	{ "not measured", "unavailable",
	  "What could not be measured, with the reason and the remedy. It is never shown as zero.",
	  NULL },
};

const struct subject verdict_terms = { "Verdicts", terms, LENGTH(terms) };
