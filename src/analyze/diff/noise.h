/* How far a run's figure may be from that of another run just like it, judged from its slices. */
#pragma once

#include <stddef.h>

#define NOISE_LEAST_SLICES 3

struct spread {
	double variance; /* of the run's figure; NAN if there were too few slices */
	double freedom;	 /* the degrees of freedom behind that */
};

/*
 * values are in order of time, and those that are NAN are passed over. chance is the variance that
 * the run's figure has from counting or sampling alone, or 0.
 */
struct spread spread_of(const double *values, size_t count, double chance);
struct spread spread_by_chance(double chance);

/*
 * The difference that two like runs exceed with this probability. A side without a spread is
 * taken to vary as the other does. NAN if neither has one.
 */
double noise_margin(struct spread before, struct spread after, double risk);
