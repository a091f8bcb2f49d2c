#include "import/io/sample.h"

#include <errno.h>
#include <math.h>
#include <stdio.h>

#include "base/units.h"

static const struct name_limit meter_limit = { IO_MOST_METERS, "ports, stacks and buses" };
static const char prefixes[] = "KMGT";

void sample_add(struct io_sample *sample, enum io_quantity quantity, double value)
{
	sample->known |= UINT64_C(1) << quantity;
	sample->values[quantity] += value;
}

int sample_put(struct import *import, const struct io_meter_record *meter,
	       const struct io_sample *sample, const struct document *document,
	       const struct line *line, struct error *err)
{
	uint64_t values[IO_QUANTITIES];

	for (size_t i = 0; i < IO_QUANTITIES; i++) {
		double per_s = per_second(sample->values[i], (double)sample->span_ns);

		if (!io_is_possible(i, per_s) || sample->values[i] >= (double)INT64_MAX) {
			document_error(
				document, line, err,
				"%.3g %s%s is impossible: a counter wrapped, or two programs "
				"used it at once",
				isnan(per_s) ? sample->values[i] : per_s,
				io_is_bytes(i) ? "bytes" : "events",
				isnan(per_s) ? "" : " a second");
			error_remedy(err, "measure again with a current version, and nothing else "
					  "that counts");
			return -EINVAL;
		}
		values[i] = llround(sample->values[i]);
	}
	if (!sample->known)
		return 0;
	if (import_admit(import, &meter_limit, meter->name, document, line, err) < 0)
		return -EINVAL;
	writer_put(import->writer, &(struct record){ .type = RECORD_IO_METER,
						     .time_ns = import->origin_ns,
						     .io_meter = *meter });
	writer_put(import->writer, &(struct record){ .type = RECORD_IO_COUNTS,
						     .time_ns = import->origin_ns + sample->end_ns,
						     .span_ns = sample->span_ns,
						     .io_counts = { meter->name,
								    sample->known,
								    sample->span_ns,
								    0,
								    { values, IO_QUANTITIES } } });
	return 0;
}

bool pcm_number(const char *text, double *value)
{
	char digits[64];
	size_t length = strlen(text);
	const char *prefix = length ? strchr(prefixes, text[length - 1]) : NULL;

	length -= prefix != NULL;
	while (length && text[length - 1] == ' ')
		length--;
	snprintf(digits, sizeof(digits), "%.*s", (int)length, text);
	if (length >= sizeof(digits) ||
	    !(number_whole(digits, value) || (number_real(digits, 0, value) && *value >= 0)))
		return false;
	*value *= prefix ? pow(1000, (double)(prefix - prefixes + 1)) : 1;
	return true;
}

struct fields fields_trimmed(struct fields fields)
{
	for (; fields.count && !*fields.items[0]; fields.count--)
		fields.items++;
	while (fields.count && !*fields.items[fields.count - 1])
		fields.count--;
	return fields;
}

void note_cut_line(struct import *import, const struct document *document, const struct line *line)
{
	char *why =
		alloc_printf("%s, line %zu, may have been cut short", document->name, line->number);

	import_unavailable(import, "the last figures of a row", why, "copy whole lines");
	free(why);
}
