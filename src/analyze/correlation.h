/* Whether two figures rise and fall together. A zeroed one is empty. */
#pragma once

#include <math.h>

#include "base/units.h"

struct correlation {
	double count, x, y, xx, yy, xy;
};

static inline void correlation_add(struct correlation *sums, double x, double y)
{
	sums->count++;
	sums->x += x;
	sums->y += y;
	sums->xx += x * x;
	sums->yy += y * y;
	sums->xy += x * y;
}

/* Pearson's; NAN unless x's standard deviation is at least this share of its mean. */
static inline double correlation_of(const struct correlation *sums, double least_variation)
{
	double x_spread = sqrt(sums->count * sums->xx - sums->x * sums->x);
	double y_spread = sqrt(sums->count * sums->yy - sums->y * sums->y);

	if (!(x_spread > 0 && x_spread >= least_variation * sums->x))
		return NAN;
	return y_spread > 0 ? (sums->count * sums->xy - sums->x * sums->y) / (x_spread * y_spread)
			    : 0;
}
