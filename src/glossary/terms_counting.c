#include "base/array.h"
#include "glossary/glossary.h"

static const struct term terms[] = {
	{ "event", "counters|per_s",
	  "Something that the CPU or the kernel can count. -e names events as perf does.", NULL },
	{ "NMI watchdog", "nmi_watchdog",
	  "The kernel's check for hung CPUs. It keeps one of each core's counters for itself.",
	  "For better coverage, free that counter: sudo sysctl kernel.nmi_watchdog=0." },
	{ "perf_event_paranoid", "counts in the kernel",
	  "The kernel's limit on what ordinary users may count: at 2 their own programs' user "
	  "code, at 1 also those programs' time in the kernel, and at 0 whole CPUs.",
	  NULL },
	{ "aperf", "mperf",
	  "Two registers that count a core's actual and nominal cycles. Their ratio gives the "
	  "frequency where there are no reference cycles.",
	  NULL },
};

const struct subject counting_terms = { "Counting", terms, LENGTH(terms) };
