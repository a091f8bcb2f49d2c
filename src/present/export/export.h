/* A selection of a recording, in other tools' formats. docs/export.md describes each. */
#pragma once

#include <jansson.h>
#include <stdio.h>

#include "analyze/buckets/columns.h"

struct export
{
	struct report *report;
	struct report_origin origin;
	column_list columns; /* for the formats of series, whose report has buckets */
};

void pprof_write(FILE *out, const struct export *export);
void speedscope_write(FILE *out, const struct export *export);
void chrome_write(FILE *out, const struct export *export);
void csv_table_write(FILE *out, const struct export *export);

/* Each column's name and label, on a line. */
void series_list_write(FILE *out, const struct export *export);

/* The rest is what they share. */

/* Whether the amounts of the event that is shown are nanoseconds. */
bool export_is_of_time(const struct report *report);

/* The column's name and then its label, printable. Free it. */
char *export_column_title(const struct column *column);

/* Prints one value of a document that is too large to build whole, and frees it. */
void export_json(FILE *out, json_t *value);
