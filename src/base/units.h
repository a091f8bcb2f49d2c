/* Figures for people, to about three digits. Use as printf("%s", units_time(ns).text). */
#pragma once

#include <math.h>
#include <stdint.h>

struct figure {
	char text[32];
};

struct figure units_time(double ns);			    /* 6.50 us */
struct figure units_scaled(double value, const char *unit); /* 43.1 Mpps */
struct figure units_count(uint64_t count);		    /* 12,345 */
struct figure units_percent(double pct); /* 99.7%, and never 0% or 100% by rounding */

static inline double seconds(uint64_t ns)
{
	return (double)ns / 1e9;
}

/* A figure that could not be measured is NAN, never zero. */
static inline double ratio(double part, double whole)
{
	return whole > 0 ? part / whole : NAN;
}

/* For a sum to which a part that was not measured adds nothing. */
static inline double or_zero(double figure)
{
	return isnan(figure) ? 0 : figure;
}

static inline double percent(double part, double whole)
{
	return 100 * ratio(part, whole);
}

/* For a part and a whole that were read at slightly different moments. */
static inline double share_pct(double part, double whole)
{
	return percent(fmin(part, whole), whole);
}

static inline double per_second(double count, double ns)
{
	return 1e9 * ratio(count, ns);
}
