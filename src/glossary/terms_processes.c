#include "base/array.h"
#include "glossary/glossary.h"

static const struct term terms[] = {
	{ "primary", "primary_pid|DPDK role",
	  "The DPDK process that sets up the shared memory and the ports. Only it has a telemetry "
	  "socket.",
	  NULL },
	{ "secondary", "secondaries|brought_by",
	  "A DPDK process that joins a primary's memory and ports. Recording the primary brings it "
	  "along, unless --no-secondaries is given.",
	  NULL },
	{ "file prefix", NULL,
	  "The name that a primary and its secondaries share, from DPDK's --file-prefix.", NULL },
	{ "container", NULL,
	  "A process's container: its runtime and short id as its cgroup gives them, or else its "
	  "PID namespace.",
	  NULL },
	{ "CPU quota", "cpu_quotas|quota_cpus|cpu.max|cpu.cfs_quota_us|periods|nr_periods",
	  "The CPU time that a cgroup may use in each period, usually of 100 ms. Once that is used "
	  "up, all its threads stop until the next.",
	  "A poller needs a whole CPU and a little more, or no quota." },
	{ "periods throttled", "throttled_periods|throttled_ns|nr_throttled|throttled_usec",
	  "The periods in which a cgroup used up its CPU quota, and for how long it then had to "
	  "wait, summed over CPUs.",
	  "Raise or remove the quota." },
};

const struct subject process_terms = { "Processes and containers", terms, LENGTH(terms) };
