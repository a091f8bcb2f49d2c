#include "analyze/diff/parts.h"

/* A percentile is compared only where this many calls lie beyond it. */
#define LEAST_CALLS_BEYOND 10
#define OTHER_TRAFFIC_PCT 10
#define SLIGHT_SHARE_OF_LOSS 0.25
#define SLIGHT_HEAVY_LOSS_POINTS 2

const struct diff_figure *diff_find(const struct diff *diff, enum measure measure)
{
	array_each(figure, &diff->figures)
		if ((*figure)->measure == measure && figure_is_paired(*figure))
			return *figure;
	return NULL;
}

static bool has_too_few_calls(const struct report *report, const struct diff_figure *figure)
{
	double beyond = figure->measure == MEASURE_P99	  ? 0.01
			: figure->measure == MEASURE_P999 ? 0.001
							  : NAN;

	array_each(function, &report->calls.functions)
		if (strcmp((*function)->about.name, figure->subject) == 0)
			return (double)(*function)->latency.count * beyond < LEAST_CALLS_BEYOND;
	return false;
}

static bool is_worth_listing(const struct diff *diff, struct diff_figure *figure)
{
	for (enum when when = BEFORE; when < SIDES; when++)
		if (has_too_few_calls(diff->sides[when].report, figure))
			figure->sides[when].value = NAN;
	return !isnan(figure->sides[BEFORE].value) || !isnan(figure->sides[AFTER].value);
}

static void list_figures(struct diff *diff)
{
	for (enum measure measure = 0; measure < MEASURES; measure++)
		table_each(struct diff_figure, figure, &diff->figure_table)
			if (figure->measure == measure && is_worth_listing(diff, figure))
				*array_push(&diff->figures) = figure;
}

static double in_change(const struct diff_figure *figure, double difference)
{
	if (figure->type->unit == UNIT_PCT || difference == 0)
		return difference;
	return 100 * difference / figure->sides[BEFORE].value;
}

static double change_of(const struct diff_figure *figure)
{
	return in_change(figure, figure->sides[AFTER].value - figure->sides[BEFORE].value);
}

/* Where a side drops packets that nothing counts, its rate stands in for what was offered. */
static bool traffic_differs(const struct diff *diff)
{
	const struct diff_figure *offered =
		diff_find(diff, MEASURE_OFFERED_PPS) ?: diff_find(diff, MEASURE_RX_PPS);

	return offered && fabs(change_of(offered)) >= OTHER_TRAFFIC_PCT;
}

/* A fit is off alike in runs at a like load, so only otherwise does its range count as noise. */
static double bias_of(const struct diff *diff, const struct diff_figure *figure)
{
	const struct diff_figure *load = diff_find(diff, MEASURE_LOAD);

	return diff->traffic_differs && load && fabs(change_of(load)) >= OTHER_TRAFFIC_PCT
		       ? hypot(figure->sides[BEFORE].bias, figure->sides[AFTER].bias)
		       : 0;
}

static double least_of(const struct diff *diff, const struct diff_figure *figure)
{
	/* A program that mostly waits is not judged by a few milliseconds of work. */
	if (figure->measure == MEASURE_CPU_TIME)
		return figure->type->least * fmax(ratio(diff->sides[BEFORE].report->run.duration_ns,
							figure->sides[BEFORE].value),
						  1);
	/* Where little is lost, a hundredth of a point matters. Where much is, it does not. */
	if (figure->measure != MEASURE_LOST_PCT && figure->measure != MEASURE_REFUSED_PCT)
		return figure->type->least;
	return fmax(figure->type->least, fmin(figure->sides[BEFORE].value * SLIGHT_SHARE_OF_LOSS,
					      SLIGHT_HEAVY_LOSS_POINTS));
}

static void test(const struct diff *diff, struct diff_figure *figure, double risk)
{
	const struct measured *before = &figure->sides[BEFORE], *after = &figure->sides[AFTER];
	double margin = noise_margin(before->spread, after->spread, risk) + bias_of(diff, figure);
	double difference = after->value - before->value, least = least_of(diff, figure);

	figure->is_tested = !isnan(before->spread.variance + after->spread.variance);
	if (!figure->is_tested)
		least *= UNTESTED_FACTOR;
	figure->change = change_of(figure);
	figure->noise = in_change(figure, margin);
	figure->threshold = fmax(figure->noise, least);
	if (fabs(figure->change) >= least && !(fabs(difference) <= margin))
		figure->movement = difference > 0 ? MOVED_UP : MOVED_DOWN;
}

static void test_figures(struct diff *diff)
{
	double tests[2] = { 0 };

	array_each(figure, &diff->figures)
		tests[(*figure)->type->decides] += figure_is_live(*figure);
	array_each(each, &diff->figures) {
		struct diff_figure *figure = *each;
		bool decides = figure->type->decides;

		if (figure_is_paired(figure))
			test(diff, figure,
			     (decides ? DECIDING_RISK : OTHER_RISK) / fmax(tests[decides], 1));
		else
			figure->change = figure->noise = figure->threshold = NAN;
	}
}

int diff_build(struct diff *diff, struct error *err)
{
	int rc = side_measure(diff, BEFORE, err) ?: side_measure(diff, AFTER, err);

	if (rc < 0)
		return rc;
	list_figures(diff);
	diff->traffic_differs = traffic_differs(diff);
	test_figures(diff);
	functions_compare(diff);
	tree_merge(diff);
	setup_compare(diff);
	return 0;
}

void diff_free(struct diff *diff)
{
	array_free(&diff->figures);
	array_free(&diff->setup);
	array_free(&diff->functions.all);
	table_free(&diff->functions.by_name);
	table_free(&diff->functions.nodes);
	table_free(&diff->figure_table);
	arena_free(&diff->memory);
}
