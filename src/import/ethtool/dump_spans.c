/* From a NIC's dumps to the spans between them. */
#include <errno.h>
#include <inttypes.h>
#include <math.h>

#include "base/clock.h"
#include "import/ethtool/paste.h"

/* Dates in whole seconds are within 2% of a span this long. */
#define EXACT_ENOUGH_S 50
#define LONGEST_SPAN_S 1e9

struct span {
	ARRAY(const char *) names;
	ARRAY(uint64_t) values;
	const char *left_out; /* a counter that matters and could not be used */
};

static int digits(uint64_t value)
{
	return value ? (int)log10((double)value) + 1 : 1;
}

/* A number at the very end of a file may have lost digits, unless its fellow is as long. */
static bool may_be_short(const struct reading *reading, const struct reading *fellow)
{
	return reading->line->may_be_cut && reading->value &&
	       !(fellow && digits(reading->value) == digits(fellow->value));
}

static void leave_out(struct span *span, const struct pasted_nic *nic, const char *name)
{
	if (!span->left_out && nic_counter_find(nic->driver, name, NULL))
		span->left_out = name;
}

static int went_backwards(const struct snapshot *later, uint64_t before,
			  const struct reading *after, struct error *err)
{
	document_error(later->document, after->line, err,
		       "%s went backwards, from %" PRIu64 " to %" PRIu64
		       ": the dumps are in the wrong order or of different NICs, or the NIC was "
		       "reset between them",
		       after->name, before, after->value);
	error_remedy(err, "give the earlier dump first");
	return -EINVAL;
}

/* With no earlier dump, it takes the totals. */
static int subtract(struct span *span, const struct pasted_nic *nic, const struct snapshot *earlier,
		    const struct snapshot *later, struct error *err)
{
	table_each(struct reading, after, &later->readings) {
		const struct reading *before = earlier ? snapshot_find(earlier, after->name) : NULL;

		if ((earlier && !before) || may_be_short(after, before) ||
		    (before && may_be_short(before, after))) {
			leave_out(span, nic, after->name);
			continue;
		}

		uint64_t start = before ? before->value : 0;

		*array_push(&span->names) = after->name;
		if (!nic_counter_growth(nic_counter_find(nic->driver, after->name, NULL), start,
					after->value, array_push(&span->values)))
			return went_backwards(later, start, after, err);
	}
	if (earlier)
		table_each(struct reading, before, &earlier->readings)
			if (!snapshot_find(later, before->name))
				leave_out(span, nic, before->name);
	return 0;
}

static int put_span(struct paste *paste, const struct pasted_nic *nic, size_t later,
		    struct record record, struct error *err)
{
	struct snapshot *const *dumps = nic->dumps.items;
	struct span span = { 0 };
	int rc = subtract(&span, nic, later ? dumps[later - 1] : NULL, dumps[later], err);

	if (rc == 0 && !span.names.count)
		rc = document_error(dumps[later]->document, dumps[later]->line, err,
				    "this dump has no whole counter%s",
				    later ? " in common with the one before it" : "");
	if (rc == 0) {
		record.nic_counts.layout =
			paste_put_names(paste, nic, span.names.items, span.names.count);
		record.nic_counts.values = (struct counts){ span.values.items, span.values.count };
		paste_put(paste, nic, record);
	}
	if (span.left_out)
		paste_note(paste, nic, "some counters",
			   arena_printf(&paste->memory,
					"%s, for one, is cut off or not in every dump",
					span.left_out),
			   "give whole, unfiltered dumps, each ending in a new line");
	array_free(&span.names);
	array_free(&span.values);
	return rc;
}

/* `date` may be run before each dump or after each. */
static double dated_span_s(const struct snapshot *earlier, const struct snapshot *later)
{
	if (earlier->date_before_s && later->date_before_s &&
	    earlier->date_before_s != later->date_before_s)
		return later->date_before_s - earlier->date_before_s;
	return earlier->date_after_s && later->date_after_s
		       ? later->date_after_s - earlier->date_after_s
		       : 0;
}

static int time_span(struct paste *paste, const struct pasted_nic *nic, size_t later,
		     double *span_s, struct error *err)
{
	const struct snapshot *dump = nic->dumps.items[later];
	double given_s = paste->import->options->interval_s;

	*span_s = given_s ? given_s : dated_span_s(nic->dumps.items[later - 1], dump);
	if (*span_s <= 0 || *span_s > LONGEST_SPAN_S) {
		document_error(
			dump->document, dump->line, err,
			*span_s ? "by their dates, this dump does not follow the one before it"
				: "nothing says how long after the one before it this dump "
				  "was taken");
		error_remedy(err, "give the earlier dump first, and --interval SECONDS");
		return -EINVAL;
	}
	if (!given_s && *span_s == floor(*span_s) && *span_s < EXACT_ENOUGH_S)
		paste_note(paste, nic, "exact rates",
			   arena_printf(&paste->memory,
					"dates in whole seconds leave them up to %.0f%% out",
					100 / *span_s),
			   "give --interval SECONDS, or use `date +%s.%N`");
	return 0;
}

int dumps_put(struct paste *paste, const struct pasted_nic *nic, struct error *err)
{
	struct record record = { 0 };
	int rc = 0;

	if (nic->dumps.count == 1) {
		paste_note(paste, nic, "the rates",
			   "one dump of `ethtool -S` holds only totals since the driver was loaded",
			   "take another ten seconds later under load, and give both with "
			   "--interval 10");
		return put_span(paste, nic, 0, record, err);
	}
	for (size_t later = 1; later < nic->dumps.count && rc == 0; later++) {
		double span_s;

		rc = time_span(paste, nic, later, &span_s, err);
		if (rc < 0)
			break;
		record.span_ns = llround(span_s * NS_PER_S);
		record.time_ns += record.span_ns;
		rc = put_span(paste, nic, later, record, err);
	}
	return rc;
}
