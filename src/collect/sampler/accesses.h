/* What a precise sample says of the data that its instruction touched. */
#pragma once

#include "base/alloc.h"
#include "base/table.h"
#include "collect/perf/decode.h"
#include "recording/sample_records.h"

/* A zeroed one knows none. */
struct variable_names {
	struct table by_address;
	struct arena text;
};

/* Fills in the record's access, address, latency and variable, if it was a load or a store. */
void access_describe(struct event_sample_record *out, const struct perf_leaf_sample *sample,
		     struct variable_names *names);

void variable_names_free(struct variable_names *names);
