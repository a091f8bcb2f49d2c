/* What the command line asks to have counted. */
#pragma once

#include "collect/pmu/spec.h"
#include "collect/source.h"

struct wished_metric {
	const struct metric *metric;
	bool named;	  /* with --metric, so its absence is worth a word */
	bool measured;	  /* on some type of core */
	struct error why; /* if not */
};

struct wishes {
	event_specs events;
	ARRAY(struct wished_metric) metrics; /* parents before their children */
};

/* Fails on a bad name. Free them even then. */
int wishes_read(struct wishes *wishes, struct collection *collection, struct error *err);

/* Records the loaded metrics that are measured, and why the others are not. */
void wishes_describe(const struct wishes *wishes, struct collection *collection, bool cores_count);

void wishes_free(struct wishes *wishes);
