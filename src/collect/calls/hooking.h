/* What all the hooked processes of a run have in common: what this machine allows, and costs. */
#pragma once

#include "collect/calls/counters.h"
#include "probe/calls/probe.h"

struct hooking {
	struct collection *collection;
	struct call_settings settings;
	struct counters counters;
	struct call_cost cost;
};

/* Takes some milliseconds. Records whatever will be missing, and fails only on a bad -e. */
int hooking_prepare(struct hooking *hooking, struct collection *collection, struct error *err);
