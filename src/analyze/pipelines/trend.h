/* Telling a steady fall from a step, a fall that levels off, and noise. */
#pragma once

#include <stdint.h>

#include "base/array.h"

struct trend_point {
	uint64_t start_ns; /* of its interval */
	double time_s;
	double value;
};

typedef ARRAY(struct trend_point) trend_points;

/* Zeroed, there is none. */
struct trend {
	double fall_per_s;
	double fall;
	double span_s;
	uint64_t first_ns, last_ns; /* the starts of its first and last intervals */
};

/* The longest steady fall that lasts to the last point, and is at least this deep and long. */
struct trend trend_of(const trend_points *points, double least_fall, double least_s);
