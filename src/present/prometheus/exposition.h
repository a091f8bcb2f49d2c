/* A live report in Prometheus's text format. docs/prometheus.md is the reference. */
#pragma once

#include <stdio.h>

#include "base/table.h"
#include "verdict/verdict.h"

#define EXPOSITION_CONTENT_TYPE "text/plain; version=0.0.4; charset=utf-8"

/* What the counters have reached. A zeroed one has counted nothing. */
struct exposition {
	struct table totals;
};

/* Adds to the counters. Such reports must not overlap. */
void exposition_count(struct exposition *exposition, const struct report *report);

/* The report's figures as gauges, and the counters of whatever it has a count for. */
void exposition_write(FILE *out, struct exposition *exposition, const struct report *report,
		      const struct verdict *verdict);

void exposition_free(struct exposition *exposition);
