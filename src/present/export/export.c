#include "present/export/export.h"

#include "analyze/sampled/events.h"
#include "base/text.h"

/* Microseconds to the nanosecond, for eleven days. */
#define SIGNIFICANT_DIGITS 15

bool export_is_of_time(const struct report *report)
{
	struct shown_event event = report_shown_event(report);
	struct weight total = event.profile->root.total;

	/* perf script may have left out the periods. */
	return event.name &&
	       (strstr(event.name, "cpu-clock") || strstr(event.name, "task-clock")) &&
	       (!total.samples || total.amount > total.samples);
}

char *export_column_title(const struct column *column)
{
	const char *label = column->track->label;
	char *raw =
		*label ? alloc_printf("%s (%s)", column->name, label) : alloc_string(column->name);
	char *title = text_printable(raw);

	free(raw);
	return title;
}

void export_json(FILE *out, json_t *value)
{
	json_dumpf(alloc_check(value), out,
		   JSON_COMPACT | JSON_ENCODE_ANY | JSON_ENSURE_ASCII |
			   JSON_REAL_PRECISION(SIGNIFICANT_DIGITS));
	json_decref(value);
}

void series_list_write(FILE *out, const struct export *export)
{
	array_each(column, &export->columns) {
		char *title = export_column_title(column);

		fprintf(out, "%s\n", title);
		free(title);
	}
}
