#include "analyze/scaling/scaling.h"
#include "present/json_parts.h"

static void put_band(json_t *object, const char *key, struct band band)
{
	if (isnan(band.low))
		return;

	json_t *range = put_object(object, key);
	put_figure(range, "low", band.low);
	put_figure(range, "high", band.high);
}

static void put_point(json_t *object, const struct scaling_point *point)
{
	const struct scaling_run *run = point->median_run;

	put_count(object, "cores", point->cores);
	put_figure(object, "rate", point->rate);
	put_figure(object, "per_core", point_per_core(point));
	put_figure(object, "efficiency_pct", point->efficiency_pct);
	put_count(object, "runs", point->runs);
	put_figure(object, "least_rate", point->least_rate);
	put_figure(object, "most_rate", point->most_rate);
	put_figure(object, "offered", run->offered);
	put_figure(object, "dram_pct", run->ceilings.dram_pct);
	put_text(object, "limit", run->summary ? limit_name(run->limit) : NULL);
}

static void put_curve(json_t *object, const struct curve *curve)
{
	const struct ceilings *ceilings = &curve->peak->median_run->ceilings;

	put_known_text(object, "name", curve->name);
	put_known_text(object, "unit", rate_unit_name(curve->unit));
	put_text(object, "shape", curve_shape_name(curve->shape));
	put_count(object, "linear_to_cores", curve->last_linear->cores);
	if (curve->plateau)
		put_count(object, "plateau_from_cores", curve->plateau->cores);
	put_figure(object, "peak_rate", curve->peak->rate);

	json_t *bands = put_object(object, "ceilings"), *points = put_array(object, "points");
	put_band(bands, "link", ceilings->link);
	put_band(bands, "pcie", ceilings->pcie);
	put_band(bands, "pcie_forwarding", ceilings->pcie_forwarding);
	array_each(point, &curve->points)
		put_point(push_object(points), point);
}

void json_put_scaling(json_t *root, const struct report *report, const struct verdict *verdict)
{
	if (!report->scaling)
		return;

	json_t *list = put_array(root, "scaling");
	array_each(curve, &report->scaling->curves) {
		json_t *object = push_object(list);

		put_curve(object, *curve);
		array_each(finding, &verdict->findings)
			if ((*finding)->curve == *curve)
				json_put_verdict(object, *finding);
	}
}
