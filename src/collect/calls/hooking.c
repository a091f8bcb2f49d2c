#include "collect/calls/hooking.h"

#include <errno.h>

#include "base/file.h"

#define CLOCK_SOURCES "/sys/devices/system/clocksource/clocksource0/available_clocksource"

/* The kernel checks that the TSC is steady and the same on every CPU, and withdraws it if not. */
static void check_clock(struct collection *collection)
{
	char sources[256];
	struct error why;

	if (file_read(sources, sizeof(sources), CLOCK_SOURCES) <= 0 || strstr(sources, "tsc"))
		return;
	error_set(&why, ENOTSUP,
		  "calls are timed with the TSC, which the kernel has found unreliable here: a "
		  "call that moves to another CPU or spans a change of speed may be mistimed");
	error_remedy(&why, "pin the program's threads; 'dmesg | grep -i tsc' has the reason");
	source_unavailable(collection, "a reliable clock for calls", 0, &why);
}

static void report_no_marker(struct collection *collection)
{
	struct error why;

	error_set(&why, ENOTSUP,
		  "interrupts leave no mark in the segment registers of this processor or kernel");
	error_remedy(&why, "run as root, which sees the interrupts themselves");
	source_unavailable(collection, "the mark of an interrupted call", 0, &why);
}

int hooking_prepare(struct hooking *hooking, struct collection *collection, struct error *err)
{
	int rc = counters_choose(&hooking->counters, collection, err);

	if (rc < 0)
		return rc;
	hooking->collection = collection;
	hooking->settings = (struct call_settings){
		.counter_count = hooking->counters.count,
		.keeps_arguments = collection->options.call_arguments,
	};
	check_clock(collection);
	calls_probe_self_test(&hooking->settings);
	if (!hooking->settings.uses_marker)
		report_no_marker(collection);
	hooking->cost = calls_probe_cost(&hooking->settings, hooking->counters.events);
	return 0;
}
