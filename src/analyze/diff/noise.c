/*
 * The textbook error of a mean, s / sqrt(n), holds for slices that are independent. A real
 * machine's are not: it heats up, or a neighbour on the host comes and goes, and the next run
 * starts from wherever that has led. So the slices' variance is split in two. What shows between
 * neighbouring slices is jitter, and averages out. The rest is drift, and is kept whole.
 */
#include "analyze/diff/noise.h"

#include <math.h>

#define LEAST_FREEDOM 2
#define MOST_FREEDOM 200
#define LARGEST_T 1e4
#define BISECTIONS 50

struct spread spread_of(const double *values, size_t count, double chance)
{
	double n = 0, mean = 0, squares = 0, steps = 0, last = NAN;

	for (const double *value = values; value < values + count; value++) {
		double off = *value - mean;

		if (!isfinite(*value))
			continue;
		mean += off / ++n;
		squares += off * (*value - mean);
		steps += isnan(last) ? 0 : (*value - last) * (*value - last);
		last = *value;
	}
	if (n < NOISE_LEAST_SLICES)
		return (struct spread){ NAN, NAN };

	/* Also the correlation of neighbours, which leaves fewer independent looks at the spread.
	 */
	double drift = squares > 0 ? fmax(1 - steps / (2 * squares), 0) : 0;

	double freedom = fmax((n - 1) * (1 - drift * drift) / (1 + drift * drift), LEAST_FREEDOM);
	/* What chance accounts for cannot be drift, and needs no estimating. */
	double seen = squares / (n - 1), excess = fmax(seen - n * chance, 0);
	double lasting = fmin(drift * seen, excess);
	double estimated = lasting + (excess - lasting) / n;
	double share = estimated > 0 ? estimated / (chance + estimated) : 0;

	return (struct spread){ chance + estimated,
				share > 0 ? fmin(freedom / (share * share), MOST_FREEDOM)
					  : MOST_FREEDOM };
}

struct spread spread_by_chance(double chance)
{
	return (struct spread){ chance, MOST_FREEDOM };
}

/* The probability that Student's t lies within +-t, which is a finite series in its angle. */
static double t_within(double t, unsigned freedom)
{
	double angle = atan(t / sqrt(freedom)), cosine = cos(angle);
	double term = freedom % 2 ? cosine : 1, sum = 0;

	for (unsigned power = freedom % 2; power + 2 <= freedom; power += 2) {
		sum += term;
		term *= cosine * cosine * (power + 1) / (power + 2);
	}
	return freedom % 2 ? (angle + sin(angle) * sum) / M_PI_2 : sin(angle) * sum;
}

static double t_exceeded(double risk, unsigned freedom)
{
	double low = 0, high = LARGEST_T;

	for (int i = 0; i < BISECTIONS; i++) {
		double middle = (low + high) / 2;

		*(1 - t_within(middle, freedom) > risk ? &low : &high) = middle;
	}
	return high;
}

double noise_margin(struct spread before, struct spread after, double risk)
{
	if (isnan(before.variance) || isnan(after.variance)) {
		before = after = isnan(before.variance) ? after : before;
		before.freedom = after.freedom /= 2;
	}

	double variance = before.variance + after.variance;
	if (!(variance > 0))
		return variance;

	/* Welch's, in shares so that no square overflows. */
	double share = before.variance / variance;
	double freedom =
		1 / (share * share / before.freedom + (1 - share) * (1 - share) / after.freedom);

	return sqrt(variance) *
	       t_exceeded(risk, (unsigned)lround(fmin(fmax(freedom, LEAST_FREEDOM), MOST_FREEDOM)));
}
