/*
 * Which figures of the JSON report become which metrics. Dashboards and alerts depend on the
 * names and labels, so they are only ever added to.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#define MOST_LABELS 4

struct metric_row {
	const char *name; /* after the subject's prefix; a counter's ends in _total */
	const char *key;  /* dots go into objects, and its unit becomes a base one; NULL for 1 */
	const char *help;
};

struct metric_label {
	const char *name;
	const char *key; /* "../" makes it of the object above */
};

/* One kind of thing that has figures, such as a port. */
struct metric_subject {
	const char *prefix;
	const char *path; /* keys joined by dots; a list stands for each of its items */
	const struct metric_row *rows; /* ends with a zeroed one */
	struct metric_label labels[MOST_LABELS];
	size_t most; /* series of each metric, the first listed; 0 for the usual limit */
	bool adds;   /* figures with the same labels; otherwise the first stands */
};

/* Ends with a zeroed one. */
extern const struct metric_subject metric_subjects[];
