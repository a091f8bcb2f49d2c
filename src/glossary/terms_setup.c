#include "base/array.h"
#include "glossary/glossary.h"

static const struct term terms[] = {
	{ "set-up audit", "set-up|poller_cpus|Pollers' CPUs",
	  "What is known to put a dataplane at risk, whether or not it did harm in this run. It "
	  "ranks below everything that was measured.",
	  "Fix what was measured first." },
	{ "pinned", "poller-not-pinned|pollers-share-cpu|poller-cpu-contended",
	  "Allowed to run on one CPU only. A poller should be, and should have that CPU to itself.",
	  "Use DPDK's -l or --lcores, or taskset." },
	{ "SMT sibling",
	  "SMT|hyperthread|sibling_cpu|sibling_busy_pct|pollers-share-core|poller-sibling-busy",
	  "The other CPU of the same core. The two share its caches and execution units, so each "
	  "slows the other.",
	  "Leave a poller's sibling idle." },
	{ "isolated", "isolcpus|isolated from|cpuset partition|poller-not-isolated",
	  "The scheduler puts no task on such a CPU unless told to. isolcpus= does that from boot, "
	  "and a cpuset partition at any time.",
	  NULL },
	{ "nohz_full", "tickless",
	  "The boot option that stops the timer tick on a CPU while it runs a single task.", NULL },
	{ "rcu_nocbs", "RCU",
	  "The boot option that moves the kernel's deferred clean-up, its RCU callbacks, off a "
	  "CPU. nohz_full= implies it.",
	  NULL },
	{ "device IRQs", "irqs|IRQs/s|irqs_per_s|poller-takes-irqs",
	  "The interrupts of disks, other NICs and the like that a poller's CPU takes. Each stops "
	  "the poller for microseconds, and its softirq for longer.",
	  "Send them to another CPU through /proc/irq/N/smp_affinity_list." },
	{ "small pages", "mbufs-on-small-pages|huge pages",
	  "A core remembers where only a thousand or two pages are. A pool on more pages than that "
	  "makes it look one up for many packets.",
	  "Give DPDK huge pages." },
	{ "governor", "governor-saves-power", "The kernel's policy for a CPU's frequency.",
	  "Use 'performance' for a poller." },
	{ "C-state", "C-states|deepest C-state|idle_state|idle_exit_ns|deep-c-states",
	  "How deeply an idle CPU sleeps. A deep state saves more power, but empties caches and "
	  "takes up to hundreds of microseconds to leave.",
	  "Forbid the deep ones with 'cpupower idle-set -D' if the program ever sleeps." },
};

const struct subject setup_terms = { "The set-up", terms, LENGTH(terms) };
