/* An analysis sums some kinds of record into its own part of the report. report.c lists them. */
#pragma once

#include "recording/record.h"

struct report;

struct analysis {
	/* Optional. Given every description, repeats included, and then each event in the range. */
	void (*take)(struct report *report, const struct record *record);
	/* Optional. May read threads, profiles, DPDK, calls, and what earlier analyses made. */
	void (*finish)(struct report *report);
	/* Comes whether or not the others did. */
	void (*free)(struct report *report);
};
