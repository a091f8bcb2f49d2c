/* What one run of perf stat printed. A file may hold several. */
#pragma once

#include "import/perf/stat_event.h"
#include "import/perf/stat_line.h"

#define STAT_TITLE "Performance counter stats for"

struct stat_count {
	struct stat_line line;
	struct stat_event event;
	bool leads_group; /* perf prints a metric group's results beside its first event */
	size_t order;	  /* in the file */
};

struct stat_run {
	const struct document *document;
	const char *title; /* what it counted: a command, "system wide" or "CPU(s) 3" */
	ARRAY(struct stat_count) counts;
	double elapsed_s; /* 0 if it is not stated */
	bool of_cpus;	  /* and not of a program */
	bool from_start;  /* no interval was cut off its top */
};

typedef ARRAY(struct stat_run) stat_run_list;

/* Appends the document's runs. */
int stat_runs_read(stat_run_list *runs, struct document *document, struct error *err);
void stat_runs_free(stat_run_list *runs);
