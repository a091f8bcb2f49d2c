#include "base/array.h"
#include "glossary/glossary.h"

static const struct term terms[] = {
	{ "squeeze", "experiment",
	  "The command that slows a dataplane on purpose, a little and briefly, to measure what it "
	  "can take and whether its CPU sets the rate.",
	  NULL },
	{ "hold", "hold and drain",
	  "A pause that lets packets queue. The full bursts that follow run as fast as the thread "
	  "can go, which gives its capacity with no traffic generator.",
	  NULL },
	{ "delay", "delay_ns",
	  "A small known wait for each packet, added in every other slice of a trial.", NULL },
	{ "following", NULL,
	  "The rise in the time between packets, over the delay that was added. It is 1 if the CPU "
	  "sets the rate, and 0 if the CPU has room.",
	  "Near 1, add cores or tune the code. Near 0, look upstream." },
	{ "trial", "trials|useful_trials|spin_ns",
	  "One hold, or one pair of slices. It is useful if the hold filled two bursts, or both "
	  "slices ended before the deadline.",
	  NULL },
	{ "range", "low|best|high",
	  "An estimate, best, with the least and the most that the measurements allow.", NULL },
	{ "latency budget", "budget_ns|most_packets",
	  "The longest that one trial may spin in all, and so the most that it can add to a "
	  "packet's latency. A limit on the packets that pile up often makes it shorter.",
	  NULL },
};

const struct subject squeeze_terms = { "Experiments", terms, LENGTH(terms) };
