/* From what an event is called to how each PMU encodes it. */
#pragma once

#include "collect/pmu/spec.h"

/* Each fills in a zeroed spec's kind, counters, and instances or their absence. */
int resolve_name(struct event_spec *spec, const char *name, struct catalog *catalog,
		 struct error *err);
int resolve_terms(struct event_spec *spec, const char *pmu, const char *terms,
		  struct catalog *catalog, struct error *err);
