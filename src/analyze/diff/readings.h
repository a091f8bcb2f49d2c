/* The catalog's figures, read off one report. */
#pragma once

#include "analyze/diff/catalog.h"
#include "analyze/report.h"

/* Its text belongs to the report, and is never NULL. */
struct reading {
	enum measure measure;
	const char *subject; /* a timed function, a node of top-down, a curve; or empty */
	const char *detail;  /* a cause of slow calls, a number of cores; or empty */
	const char *culprit; /* behind that cause; or empty */
	double value;
	double least_variance; /* of a count, by chance alone */
	double bias;	       /* how far off a fit may be, by an error that varies with the load */
	bool is_of_whole;      /* it says nothing of a part of the run */
};

typedef ARRAY(struct reading) reading_list;

/* Those that were measured. The caller frees the list. */
reading_list readings_of(struct report *report);
