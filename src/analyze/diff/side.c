/* A slice is a report of its own, so every figure has a series, worked out as the whole is. */
#include <sys/param.h>

#include "analyze/diff/parts.h"
#include "analyze/diff/readings.h"
#include "base/clock.h"
#include "base/hash.h"

#define USUAL_TICK_NS (100 * NS_PER_MS)

static struct diff_figure *figure_for(struct diff *diff, const struct reading *reading)
{
	uint64_t key[] = { reading->measure, hash_bytes(reading->subject, strlen(reading->subject)),
			   hash_bytes(reading->detail, strlen(reading->detail)) };
	struct diff_figure *figure =
		table_get(&diff->figure_table, key, sizeof(key), sizeof(*figure));

	if (figure->type)
		return figure;
	*figure = (struct diff_figure){
		.measure = reading->measure,
		.type = &measure_types[reading->measure],
		.subject = arena_string(&diff->memory, reading->subject),
		.detail = arena_string(&diff->memory, reading->detail),
	};
	for (struct measured *side = figure->sides; side < figure->sides + SIDES; side++) {
		*side = (struct measured){ .value = NAN, .spread = { NAN, NAN }, .culprit = "" };
		for (size_t i = 0; i < DIFF_SLICES; i++)
			side->slices[i] = NAN;
	}
	return figure;
}

static void take_slice(struct diff *diff, enum when when, size_t slice, struct report *report)
{
	reading_list readings = readings_of(report);

	array_each(reading, &readings) {
		double *value = &figure_for(diff, reading)->sides[when].slices[slice];

		if (!reading->is_of_whole && isnan(*value))
			*value = reading->value;
	}
	array_free(&readings);
	array_each(each, &report->profile.functions) {
		struct diff_function *function =
			table_find(&diff->functions.by_name, (*each)->name, strlen((*each)->name));

		if (function)
			weight_add(&function->sides[when].slices[slice], (*each)->self);
	}
}

/* Of several readings of one figure, the first counts. */
static void take_whole(struct diff *diff, enum when when)
{
	reading_list readings = readings_of(diff->sides[when].report);

	array_each(reading, &readings) {
		struct measured *side = &figure_for(diff, reading)->sides[when];

		if (!isnan(side->value))
			continue;
		side->value = reading->value;
		side->bias = reading->bias;
		side->culprit = reading->culprit;
		side->spread = spread_of(side->slices, DIFF_SLICES, reading->least_variance);
	}
	array_free(&readings);
}

/* Each is a whole number of ticks, and the last takes what is left over. */
static void cut(struct diff_side *side)
{
	const struct run *run = &side->report->run;
	uint64_t tick_ns = run->tick_ns ?: USUAL_TICK_NS;
	uint64_t ticks = run->duration_ns / tick_ns;

	if (ticks < NOISE_LEAST_SLICES || (!run->tick_ns && run->target_kind == TARGET_IMPORT &&
					   !side->report->profile.functions.count))
		return;
	side->slices = MIN(ticks, DIFF_SLICES);
	for (size_t i = 0; i < side->slices; i++)
		side->slice_from_s[i] = seconds(run->from_ns + ticks * i / side->slices * tick_ns);
	side->slice_from_s[side->slices] = seconds(run->from_ns + run->duration_ns);
}

int side_measure(struct diff *diff, enum when when, struct error *err)
{
	struct diff_side *side = &diff->sides[when];
	struct selection selection = *side->selection;
	int rc = 0;

	array_each(function, &side->report->profile.functions)
		weight_add(&functions_get(&diff->functions, *function)->sides[when].self,
			   (*function)->self);
	cut(side);
	for (size_t i = 0; i < side->slices && rc == 0; i++) {
		struct report report;

		selection.from_s = side->slice_from_s[i];
		selection.to_s = side->slice_from_s[i + 1];
		rc = report_build_from(&report, side->readers, side->reader_count, &selection, err);
		if (rc == 0)
			take_slice(diff, when, i, &report);
		report_free(&report);
	}
	take_whole(diff, when);
	return rc;
}
