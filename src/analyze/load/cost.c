/*
 * A lightly loaded poller takes small batches, and pays the fixed cost of a burst for each. At
 * saturation it pays that once for a full burst. So its load is its busy time less the fixed costs
 * that larger batches would save, and all turns on one number: the fixed share of a lone packet's
 * cost.
 *
 * Least squares finds that badly. Under a steady source nearly every batch has one size, and the
 * few others follow an interrupt, with cold caches, or fall in a spell in which the machine is
 * slow. So each possible share is weighed by how well it explains the mean time of each size, with
 * errors that are relative, heavy-tailed, larger for rare sizes and on the slow side, and never nil
 * however many polls were timed. Quantiles of those weights give a low, a best and a high share.
 * Where the sizes say nothing, the three lie far apart by themselves. The errors' sizes were chosen
 * with bench/load.py.
 *
 * Each share is then scaled so that its line adds up to the time that all the bursts really took.
 *
 * Even a light load has a few full bursts, as the poller catches up after a stall. The fit hardly
 * heeds so rare a size, yet it is the very thing that the lines must predict, and a cost need not
 * be linear. So last, each prediction moves towards that measurement, by their relative certainty.
 */
#include "analyze/load/cost.h"

#include <math.h>

#include "base/array.h"
#include "base/units.h"

#define LEAST_TIMED_BURSTS 10
#define MOST_TIMING_NS 100
#define SHARES 100
#define TAIL 0.05

/* Relative errors. */
#define SIZE_ERROR 0.015       /* off the line, of the commonest size; more of rarer ones */
#define USUAL_BURST_ERROR 0.07 /* of one timed burst that nothing disturbed */
#define BURST_ERROR 0.3	       /* of any */
#define SLOW_SIDE_ERRORS 8
#define LARGE_BATCH_EXCESS 0.03 /* large batches build up in slow spells, and so seem dearer */
/* Caches and clocks are not at saturation what they are below it, and more often better. */
#define CHEAPER_MARGIN 0.115
#define DEARER_MARGIN 0.08
#define ERRORS_IN_MARGIN 2
#define DEGREES_OF_FREEDOM 3
/* At the largest size that was timed. */
#define LINE_ERROR 0.05	   /* beyond the doubt about the share */
#define LARGEST_ERROR 0.05 /* of its mean, however many were timed */
#define LEAST_LARGE_BATCH 16
#define DISTURBED_MISS 0.35 /* well beyond this, those bursts were cold or interrupted */
#define ERRORS_BETWEEN_TAILS 3.3

struct point {
	double packets;
	double weight; /* its share of the timed bursts */
	double ns;
	double error;
	double log_scale; /* of the line through it, for the share being weighed */
};

typedef ARRAY(struct point) point_list;

static double mean_ns(const struct batch_times *times, size_t size)
{
	return ratio(times->timed_ns[size], times->timed_polls[size]);
}

/* If every poll took as long as the timed ones, they would overrun the clock by this much each. */
double cost_of_timing_ns(const struct batch_times *queues, size_t count, double polled_ns)
{
	double most_ns = MOST_TIMING_NS, polls = 0, sum_ns = 0;

	for (const struct batch_times *times = queues; times < queues + count; times++) {
		for (size_t size = 0; size < times->sizes; size++) {
			if (!times->timed_polls[size])
				continue;
			polls += (double)times->polls[size];
			sum_ns += (double)times->polls[size] * mean_ns(times, size);
			most_ns = fmin(most_ns, mean_ns(times, size) / (size ? 2 : 1));
		}
	}
	return fmin(fmax(ratio(sum_ns - polled_ns, polls), 0), most_ns);
}

/* The time of a burst, in units of a lone packet's. */
static double shape(double share, double packets)
{
	return share + (1 - share) * packets;
}

/* By Student's t, about the pace of the usual burst. Much can slow a burst, and little hurry one.
 */
static double log_likelihood(point_list *points, double share)
{
	double usual = 0, sum = 0;

	array_each(point, points) {
		point->log_scale = log(point->ns / shape(share, point->packets)) -
				   LARGE_BATCH_EXCESS * (1 - 1 / point->packets);
		usual += point->weight * point->log_scale;
	}
	array_each(point, points) {
		double off = point->log_scale - usual;
		double errors = off / point->error / (off > 0 ? SLOW_SIDE_ERRORS : 1);

		sum -= log1p(errors * errors / DEGREES_OF_FREEDOM) * (DEGREES_OF_FREEDOM + 1) / 2;
	}
	return sum;
}

static struct cost_line line_for(const point_list *points, double share)
{
	double ns = 0, units = 0;

	array_each(point, points) {
		ns += point->weight * point->ns;
		units += point->weight * shape(share, point->packets);
	}
	return (struct cost_line){ share * ns / units, (1 - share) * ns / units };
}

static double share_at(double least, size_t step)
{
	return least + (1 - least) * ((double)step + 0.5) / SHARES;
}

static size_t quantile(const double *weights, double part)
{
	double left = 0;
	size_t step = 0;

	for (size_t i = 0; i < SHARES; i++)
		left += part * weights[i];
	while (step < SHARES - 1 && (left -= weights[step]) > 0)
		step++;
	return step;
}

static void fit_lines(struct cost *cost, point_list *points)
{
	/* A burst costs at least what an empty poll does, unless the loop rests after those. */
	double least = fmin(cost->empty_ns / points->items[0].ns, 0.5);
	double weights[SHARES], most = -INFINITY;

	for (size_t step = 0; step < SHARES; step++) {
		weights[step] = log_likelihood(points, share_at(least, step));
		most = fmax(most, weights[step]);
	}
	for (size_t step = 0; step < SHARES; step++)
		weights[step] = exp(weights[step] - most);
	cost->lines[COST_LOW] = line_for(points, share_at(least, quantile(weights, 1 - TAIL)));
	cost->lines[COST_HIGH] = line_for(points, share_at(least, quantile(weights, TAIL)));
	/* Where the sizes leave it open, it is safer to expect little from larger batches. */
	for (size_t step = 0; step < SHARES; step++)
		weights[step] *= pow(1 - share_at(least, step), 2);
	cost->lines[COST_BEST] = line_for(points, share_at(least, quantile(weights, 0.5)));
}

static void heed_largest(struct cost *cost, const struct point *largest)
{
	double log_misses[COST_CASES];

	if (largest->packets < LEAST_LARGE_BATCH)
		return;
	for (enum cost_case which = 0; which < COST_CASES; which++) {
		const struct cost_line *line = &cost->lines[which];

		log_misses[which] =
			log(largest->ns / (line->burst_ns + largest->packets * line->packet_ns)) -
			LARGE_BATCH_EXCESS;
	}

	double of_line =
		pow((log_misses[COST_LOW] - log_misses[COST_HIGH]) / ERRORS_BETWEEN_TAILS, 2) +
		pow(LINE_ERROR, 2);
	double of_mean = pow(LARGEST_ERROR, 2) +
			 pow(BURST_ERROR, 2) / (largest->weight * cost->timed_bursts);

	of_mean *= 1 + pow(log_misses[COST_BEST] / DISTURBED_MISS, 4);
	for (enum cost_case which = 0; which < COST_CASES; which++)
		cost->log_corrections[which] = log_misses[which] * of_line / (of_line + of_mean);
}

static bool was_timed(const struct batch_times *times, size_t size, double timing_ns)
{
	return mean_ns(times, size) > timing_ns && times->polls[size];
}

struct cost cost_fit(const struct batch_times *times, double timing_ns)
{
	struct cost cost = { .timing_ns = timing_ns };
	point_list points = { 0 };

	if (times->sizes)
		cost.empty_ns = fmax(mean_ns(times, 0) - timing_ns, 0);
	for (size_t size = 1; size < times->sizes; size++)
		if (was_timed(times, size, timing_ns))
			cost.timed_bursts += (double)times->timed_polls[size];
	for (size_t size = 1; size < times->sizes; size++) {
		double timed = (double)times->timed_polls[size];
		double weight = timed / cost.timed_bursts;

		if (was_timed(times, size, timing_ns))
			*array_push(&points) = (struct point){
				.packets = (double)size,
				.weight = weight,
				.ns = mean_ns(times, size) - timing_ns,
				.error = sqrt(pow(SIZE_ERROR, 2) / sqrt(weight) +
					      pow(USUAL_BURST_ERROR, 2) / timed),
			};
	}
	cost.fitted = points.count && cost.timed_bursts >= LEAST_TIMED_BURSTS;
	if (cost.fitted) {
		fit_lines(&cost, &points);
		heed_largest(&cost, &points.items[points.count - 1]);
	}
	array_free(&points);
	return cost;
}

double cost_pace(const struct cost *cost, struct timed_bursts timed)
{
	const struct cost_line *line = &cost->lines[COST_BEST];
	double bursts = (double)timed.bursts;
	double pace = ratio((double)timed.ns - bursts * cost->timing_ns,
			    bursts * line->burst_ns + (double)timed.packets * line->packet_ns);

	return pace > 0 ? pow(pace, bursts / (bursts + LEAST_TIMED_BURSTS)) : 1;
}

void cost_note_pace(struct cost *cost, struct timed_bursts timed)
{
	cost->pace_squares += (double)timed.packets * pow(log(cost_pace(cost, timed)), 2);
	cost->pace_weight += (double)timed.packets;
	cost->paces += timed.packets > 0;
}

double cost_margin(const struct cost *cost, enum cost_case which)
{
	double drift = fmax(
		ratio(cost->pace_squares * cost->paces, cost->pace_weight * (cost->paces - 1)), 0);
	double chance = pow(BURST_ERROR, 2) / cost->timed_bursts;
	double noise = ERRORS_IN_MARGIN * sqrt(drift + chance);

	if (which == COST_LOW)
		return exp(-hypot(CHEAPER_MARGIN, noise));
	return which == COST_HIGH ? exp(hypot(DEARER_MARGIN, noise)) : 1;
}
