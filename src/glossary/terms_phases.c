#include "base/array.h"
#include "glossary/glossary.h"

static const struct term terms[] = {
	{ "phase", "phases|limited-in-phase|start-up|not polling|mixed|label|to_s",
	  "A stretch of a run in which its load and behaviour stay much the same. Each has its own "
	  "verdict. A steady run has none, and a mixed phase has further phases inside it.",
	  "Look at one alone with --from and --to." },
	{ "host", "hosts",
	  "One of several machines that were recorded at once with --ssh. Each has its own "
	  "verdict, and their times count from the start of the first.",
	  "Look at one alone with --host." },
	{ "clock error", "clock_error_ns",
	  "How far a host's times may be off, either way, on the timeline that it shares with "
	  "other hosts: half a round trip over ssh, and half of what its clock drifted during the "
	  "run.",
	  "Events on two hosts are in a known order only if they are further apart than the sum of "
	  "both errors. Record from a nearer machine, or for less long." },
	{ "overload", "lost_pps",
	  "A phase in which packets were lost, or were always waiting in a queue.", NULL },
	{ "call rate", "calls_per_s|slow_calls_per_s",
	  "How often the timed functions were called in a phase, and how often a call was slow.",
	  NULL },
	{ "scaling curve",
	  "scaling|per core|per_core|peak_rate|least_rate|most_rate|shape|pcie_forwarding",
	  "The rate against the number of cores, from a recording of each or from a table.", NULL },
	{ "efficiency", "efficiency_pct|linear|linear_to_cores|bending",
	  "The rate for each core, against that of the run with the fewest. A curve is linear "
	  "while this is 85% or more.",
	  "If it falls, look for what the cores share: a link, a cache, memory or a lock." },
	{ "plateau", "levels off|plateau_from_cores|falling",
	  "Where more cores add under 10% in all, and each under a fifth of what the first gave.",
	  "Compare it with the offered load, and the ceilings of the link, PCIe and memory." },
};

const struct subject phase_terms = { "Phases and scaling", terms, LENGTH(terms) };
