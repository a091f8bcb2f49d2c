/* Events as users name them: in perf's syntax, or by sysfs's, the catalog's or libpfm4's names. */
#pragma once

#include "collect/pmu/pmu.h"
#include "hardware/catalog.h"

#define EVENT_NAME_BYTES 256

enum event_kind {
	EVENT_CORE,	/* it takes one of a core's counters */
	EVENT_SOFTWARE, /* it counts for threads and takes none: tracepoints and msr too */
	EVENT_UNCORE,	/* it counts for sockets */
};

struct event_instance {
	struct pmu pmu; /* has no name for the kernel's own events, unless cores differ */
	/* Type, config words, exclude_ bits, precise_ip, pinned, and any period or frequency. */
	struct perf_event_attr attr;
};

struct event_spec {
	char name[EVENT_NAME_BYTES];	 /* name=, or the canonical one and any :u or :k */
	char spelling[EVENT_NAME_BYTES]; /* name=, or as it was written */
	enum event_kind kind;
	unsigned group;	   /* shared by the events of one pair of braces; 0 outside any */
	uint32_t counters; /* as in struct catalog_event */
	bool has_levels;   /* :u, :k or :h was given; without, nothing is excluded */
	bool most_precise; /* :P asks for the highest precise_ip that opens */

	/* One for each PMU that counts it: each type of core, or each memory controller. */
	ARRAY(struct event_instance) instances;
	struct error absence; /* if there is none, why */
};

typedef ARRAY(struct event_spec) event_specs;

/*
 * Appends the events of a list such as "cycles:u,{r01c2,cpu/event=0x3c,name=x/}". One that is
 * well named and that this machine lacks is no error: it has no instances, or fails to open.
 */
int event_specs_parse(event_specs *specs, const char *list, struct catalog *catalog,
		      struct error *err);

void event_specs_free(event_specs *specs);
