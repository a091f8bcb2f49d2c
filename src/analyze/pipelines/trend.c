#include "analyze/pipelines/trend.h"

#include <stdbool.h>

#include "base/units.h"

#define LEAST_POINTS 8
/* The share of the variance that a straight line must explain. */
#define LEAST_FIT 0.9
/* Each third of the points must fall, on its own, at least this share as fast as the whole. */
#define PARTS 3
#define LEAST_PART_RATE 0.4
/* A fall may begin after the run does. It is looked for from this many places. */
#define STARTS 4

struct line {
	double fall_per_s;
	double fit;
};

static struct line fit_line(const struct trend_point *points, size_t count)
{
	double mean_s = 0, mean = 0, time_time = 0, time_value = 0, value_value = 0;

	for (size_t i = 0; i < count; i++) {
		mean_s += points[i].time_s / (double)count;
		mean += points[i].value / (double)count;
	}
	for (size_t i = 0; i < count; i++) {
		double time = points[i].time_s - mean_s, value = points[i].value - mean;

		time_time += time * time;
		time_value += time * value;
		value_value += value * value;
	}
	return (struct line){ -ratio(time_value, time_time),
			      ratio(time_value * time_value, time_time * value_value) };
}

static struct trend steady_fall(const struct trend_point *points, size_t count)
{
	struct line whole = fit_line(points, count);
	double span_s = points[count - 1].time_s - points[0].time_s;
	bool steady = whole.fall_per_s > 0 && whole.fit >= LEAST_FIT;

	for (size_t part = 0; part < PARTS; part++) {
		size_t first = part * (count - 1) / PARTS, last = (part + 1) * (count - 1) / PARTS;

		steady &= fit_line(points + first, last - first + 1).fall_per_s >=
			  LEAST_PART_RATE * whole.fall_per_s;
	}
	if (!steady)
		return (struct trend){ 0 };
	return (struct trend){ whole.fall_per_s, whole.fall_per_s * span_s, span_s,
			       points[0].start_ns, points[count - 1].start_ns };
}

struct trend trend_of(const trend_points *points, double least_fall, double least_s)
{
	for (size_t start = 0; start < STARTS; start++) {
		size_t first = start * points->count / STARTS;

		if (points->count - first < LEAST_POINTS)
			break;

		struct trend trend = steady_fall(points->items + first, points->count - first);
		if (trend.fall >= least_fall && trend.span_s >= least_s)
			return trend;
	}
	return (struct trend){ 0 };
}
