/*
 * A spreadsheet runs a cell that starts as a formula does. Here only the heading holds the user's
 * text, and always after a word of ours.
 */
#include <csv.h>

#include "present/export/export.h"

static void write_title(FILE *out, const struct column *column)
{
	char *title = export_column_title(column);

	/* In many locales a semicolon starts a new cell, even inside these quotes. */
	for (char *c = title; (c = strchr(c, ';'));)
		*c = ':';
	fputc(',', out);
	csv_fwrite(out, title, strlen(title));
	free(title);
}

void csv_table_write(FILE *out, const struct export *export)
{
	fputs("time_s,duration_s", out);
	array_each(column, &export->columns)
		write_title(out, column);
	fputc('\n', out);
	for (size_t i = 0; i < export->report->buckets->tracks.buckets; i++) {
		struct period period = bucket_period(export->report, i);

		fprintf(out, "%.12g,%.12g", seconds(period.from_ns), seconds(period_ns(period)));
		array_each(column, &export->columns) {
			double figure = column_figure(column, i);

			fputc(',', out);
			if (isfinite(figure))
				fprintf(out, figure == floor(figure) ? "%.0f" : "%.10g", figure);
		}
		fputc('\n', out);
	}
}
