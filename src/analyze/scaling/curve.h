/* A rate against the number of cores, and its shape. Unknown figures are NAN. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/array.h"
#include "recording/scaling_records.h"

/* Rates from low to high count as being at it. */
struct band {
	double low, high;
};

struct ceilings {
	struct band link;
	struct band pcie;	     /* from its usable capacity to its raw one */
	struct band pcie_forwarding; /* where it is not known whether the packets are sent on */
	double dram_pct;	     /* of its peak */
	bool dram_peak_is_measured;
};

struct scaling_run {
	uint64_t cores;
	double rate;
	double offered;
	struct ceilings ceilings;
	/* A recording's own verdict, which whoever judged it fills in; else 0 and NULL. */
	unsigned limit;
	const char *summary;
};

/* The runs with one number of cores. */
struct scaling_point {
	uint64_t cores;
	size_t runs;
	const struct scaling_run *median_run;
	double rate; /* their median */
	double least_rate, most_rate;
	double efficiency_pct; /* its rate for each core, against that of the first point */
};

enum curve_shape {
	SHAPE_LINEAR,
	SHAPE_BENDING, /* it still grows */
	SHAPE_PLATEAU,
	SHAPE_FALLING, /* after a peak or a plateau */
};

struct curve {
	const char *name; /* may be empty */
	enum rate_unit unit;
	ARRAY(struct scaling_run) runs;
	/* What its ceilings were worked out for, if they were not measured; else 0 and NULL. */
	uint64_t frame_bytes;
	bool frame_is_assumed;
	const char *nic_model;

	ARRAY(struct scaling_point) points; /* by cores */
	enum curve_shape shape;
	const struct scaling_point *last_linear;
	const struct scaling_point *plateau; /* where it starts; NULL if the curve still grows */
	const struct scaling_point *peak;
	double last_gain_pct; /* from each of the last cores, against the first ones */
};

/* Works out the rest from the runs, of which there must be some, all with cores. */
void curve_finish(struct curve *curve);
void curve_free(struct curve *curve);

const char *curve_shape_name(enum curve_shape shape);
/* "pps", or empty. */
const char *rate_unit_name(enum rate_unit unit);

static inline double point_per_core(const struct scaling_point *point)
{
	return point->rate / (double)point->cores;
}

static inline const struct scaling_point *curve_last(const struct curve *curve)
{
	return &curve->points.items[curve->points.count - 1];
}
