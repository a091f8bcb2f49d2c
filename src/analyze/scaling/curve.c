#include "analyze/scaling/curve.h"

#include "base/units.h"

#define LINEAR_EFFICIENCY_PCT 85
/* On a plateau the rate rises by less than this in all, and each core adds less than that. */
#define PLATEAU_RISE_PCT 10
#define PLATEAU_GAIN_PCT 20
#define FALLEN_PCT 85 /* of the peak */

static int by_cores_and_rate(const void *left, const void *right)
{
	const struct scaling_run *a = left, *b = right;

	return COMPARE(a->cores, b->cores) ?: COMPARE(a->rate, b->rate);
}

static void list_points(struct curve *curve)
{
	const struct scaling_run *end = curve->runs.items + curve->runs.count;

	for (const struct scaling_run *run = curve->runs.items; run < end;) {
		size_t count = 1;

		while (run + count < end && run[count].cores == run->cores)
			count++;
		*array_push(&curve->points) = (struct scaling_point){
			.cores = run->cores,
			.runs = count,
			.median_run = &run[count / 2],
			.rate = (run[(count - 1) / 2].rate + run[count / 2].rate) / 2,
			.least_rate = run->rate,
			.most_rate = run[count - 1].rate,
		};
		run += count;
	}
}

/* What each core between two points adds, against what each of the first gives. */
static double gain_pct(const struct curve *curve, const struct scaling_point *from,
		       const struct scaling_point *to)
{
	return percent(ratio(to->rate - from->rate, (double)(to->cores - from->cores)),
		       point_per_core(curve->points.items));
}

static bool starts_plateau(const struct curve *curve, const struct scaling_point *point)
{
	for (const struct scaling_point *later = point + 1; later <= curve_last(curve); later++)
		if (!(percent(later->rate, point->rate) < 100 + PLATEAU_RISE_PCT) ||
		    gain_pct(curve, point, later) >= PLATEAU_GAIN_PCT)
			return false;
	return point < curve_last(curve);
}

static enum curve_shape shape_of(const struct curve *curve)
{
	const struct scaling_point *last = curve_last(curve);

	if (!curve->plateau)
		return curve->last_linear == last ? SHAPE_LINEAR : SHAPE_BENDING;
	return percent(last->rate, curve->peak->rate) < FALLEN_PCT ? SHAPE_FALLING : SHAPE_PLATEAU;
}

void curve_finish(struct curve *curve)
{
	array_sort(&curve->runs, by_cores_and_rate);
	list_points(curve);

	const struct scaling_point *first = curve->points.items, *last = curve_last(curve);
	curve->last_linear = curve->peak = first;
	array_each(point, &curve->points) {
		point->efficiency_pct = percent(point_per_core(point), point_per_core(first));
		if (point == curve->last_linear + 1 && !curve->plateau &&
		    point->efficiency_pct >= LINEAR_EFFICIENCY_PCT)
			curve->last_linear = point;
		if (point->rate > curve->peak->rate)
			curve->peak = point;
		if (!curve->plateau && starts_plateau(curve, point))
			curve->plateau = point;
	}
	curve->last_gain_pct = last > first ? gain_pct(curve, last - 1, last) : NAN;
	curve->shape = shape_of(curve);
}

void curve_free(struct curve *curve)
{
	array_free(&curve->runs);
	array_free(&curve->points);
}

const char *curve_shape_name(enum curve_shape shape)
{
	return (const char *const[]){ "linear", "bending", "plateau", "falling" }[shape];
}

const char *rate_unit_name(enum rate_unit unit)
{
	return (const char *const[]){ "", "pps", "b/s", "calls/s" }[unit];
}
