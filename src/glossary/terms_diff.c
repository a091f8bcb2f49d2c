#include "base/array.h"
#include "glossary/glossary.h"

static const struct term terms[] = {
	{ "outcome", "better|worse|mixed|same|changed",
	  "What 'whystall diff' concludes. Rate, cost, loss, latency and run time decide between "
	  "better, worse, mixed and same. 'changed' is a difference that is neither, such as other "
	  "traffic.",
	  NULL },
	{ "noise", "noise_pct|noise_points|slices",
	  "How far apart a figure may be in two like runs, judged from how it varies between "
	  "slices of each. It is unknown where a run has fewer than three readings.",
	  "Record for longer, with the program alone on its core." },
	{ "change", "change_pct|change_points|points",
	  "After less before: in percent of before, or in points where the figure is itself a "
	  "percentage.",
	  NULL },
	{ "compared cost", "cost_ns|cost per packet",
	  "The time that a core needs for a packet in full bursts, from the fit behind its "
	  "capacity. For a function, its share of the CPU time over the packets, or the run.",
	  NULL },
	{ "implied change", "implied_pct",
	  "The CPU time that the functions which grew or shrank add to the same work, if all the "
	  "others cost what they did. A machine's wandering speed hardly moves it.",
	  NULL },
	{ "loss", "lost_pct",
	  "The packets that were dropped before software, of all that were offered.", NULL },
	{ "peak rate", "peak_rate", "The highest rate on a curve of cores against rate.", NULL },
	{ "slow in a million", "slow_per_million",
	  "Slow calls of one cause in a million calls. Two runs compare only if their thresholds "
	  "are alike.",
	  "Record both with the same --threshold." },
	{ "run time", "run_time_ns|cpu_time_ns",
	  "How long a launched program took to end by itself, by the clock and in CPU time.",
	  NULL },
	{ "gate", "gates|fail-on|undecided",
	  "A limit on how much worse a figure may get. It is undecided if the figure was not "
	  "measured on both sides, or if noise or other traffic could account for the excess.",
	  NULL },
};

const struct subject diff_terms = { "Comparing runs", terms, LENGTH(terms) };
