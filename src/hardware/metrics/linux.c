/* The metrics of Linux's pmu-events. They use each other by name, and are written out in full. */
#include <ctype.h>
#include <errno.h>

#include "hardware/metrics/spelling.h"
#include "hardware/metrics/translate.h"

#define MAX_METRIC_NESTING 32

struct definition {
	const char *formula; /* before its scale */
	double scale;
};

/* The metrics that are being written out, from the innermost. */
struct chain {
	const struct definition *definition;
	const struct chain *outer;
	unsigned length;
};

/* ScaleUnit is a factor and then the unit: "100%". */
static double scale_of(const json_t *metric, const char **unit)
{
	const char *text = text_field(metric, "ScaleUnit");
	char *end;
	double scale = strtod(text, &end);

	*unit = *end == '%' || strncmp(end, "percent", strlen("percent")) == 0 ? "%" : end;
	return end == text ? 1 : scale;
}

void linux_define_metric(struct catalog *catalog, const json_t *metric)
{
	const char *name = spelling_lower(&catalog->arena, text_field(metric, "MetricName"));
	const char *unit;

	*get_named(&catalog->definitions, name, struct definition) = (struct definition){
		arena_string(&catalog->arena, text_field(metric, "MetricExpr")),
		scale_of(metric, &unit),
	};
}

static const struct definition *find_definition(struct catalog *catalog, const char *name)
{
	char *key = alloc_string(name);

	for (char *at = key; *at; at++)
		*at = tolower((unsigned char)*at);

	const struct definition *definition = find_named(&catalog->definitions, key);

	free(key);
	return definition;
}

static int put_definition(struct rewriter *rewriter, const char *name,
			  const struct definition *definition)
{
	const struct chain *outer = rewriter->context;
	const struct chain chain = { definition, outer, outer->length + 1 };

	for (const struct chain *link = outer; link; link = link->outer)
		if (link->definition == definition)
			return error_set(rewriter->err, ELOOP,
					 "'%.80s' is defined through itself; break the circle",
					 name);
	if (chain.length > MAX_METRIC_NESTING)
		return error_set(rewriter->err, ELOOP,
				 "metrics use each other more than %d deep; write some out",
				 MAX_METRIC_NESTING);
	rewriter->context = &chain;

	int rc = rewriter_put(rewriter, "(") ?: rewriter_put_formula(rewriter, definition->formula);

	rewriter->context = outer;
	return rc ?: rewriter_put(rewriter, ")");
}

/* In perf's formulas a metric stands for its value before the scale: 0.2, and not 20%. */
static int put_unscaled(struct rewriter *rewriter, const char *name, double scale)
{
	struct catalog *catalog = rewriter->catalog;

	return rewriter_put(rewriter, "(")
		       ?: rewriter_put_name(rewriter, catalog_metric_name(catalog, name))
		       ?: rewriter_put(rewriter, arena_printf(&catalog->arena, "/%.17g)", scale));
}

static double builtin_scale(const struct metric *metric)
{
	return metric && metric->level ? 100 : 1;
}

static int replace_in_formula(struct rewriter *rewriter, const char *name, bool indexed)
{
	const struct definition *definition = find_definition(rewriter->catalog, name);
	const struct metric *metric = catalog_metric(rewriter->catalog, name);

	if (indexed)
		return error_set(rewriter->err, EINVAL, "expected an operator after '%.80s'", name);
	if (definition)
		return put_definition(rewriter, name, definition);
	if (metric && !metric->loaded)
		return put_unscaled(rewriter, name, builtin_scale(metric));
	return rewriter_put_event(rewriter, name);
}

static int replace_in_threshold(struct rewriter *rewriter, const char *name, bool indexed)
{
	const struct definition *definition = find_definition(rewriter->catalog, name);

	(void)indexed;
	return put_unscaled(rewriter, name,
			    definition ? definition->scale
				       : builtin_scale(catalog_metric(rewriter->catalog, name)));
}

/* The groups say where it is: topdownl3 and tma_memory_bound_group. AMD has pipelinel1. */
static void place_in_tree(struct catalog *catalog, struct metric *metric)
{
	char *groups = arena_string(&catalog->arena, metric->groups);
	char *rest;

	for (char *group = strtok_r(groups, ";", &rest); group;
	     group = strtok_r(NULL, ";", &rest)) {
		char *suffix = strrchr(group, '_');

		if (strncmp(group, "topdownl", strlen("topdownl")) == 0) {
			metric->level = strtoul(group + strlen("topdownl"), NULL, 10);
		} else if (strcmp(group, "pipelinel1") == 0) {
			metric->level = 1;
		} else if (suffix && strcmp(suffix, "_group") == 0 &&
			   suffix - group > (ptrdiff_t)strlen("tma_l1")) {
			*suffix = '\0';
			metric->parent = group;
		}
	}
	if (strcmp(metric->unit, "%") != 0 || (metric->level > 1 && !metric->parent))
		metric->level = 0;
}

int linux_add_metric(struct catalog *catalog, const json_t *source, struct error *err)
{
	struct metric metric = {
		.name = text_field(source, "MetricName"),
		.description = text_field(source, "BriefDescription"),
		.groups = spelling_lower(&catalog->arena, text_field(source, "MetricGroup")),
	};
	const struct chain self = { find_definition(catalog, metric.name), NULL, 0 };
	struct rewriter of_events = { catalog, replace_in_formula, &self, err, {} };
	struct rewriter of_metrics = { catalog, replace_in_threshold, NULL, err, {} };
	double scale = scale_of(source, &metric.unit);

	metric.formula = rewrite(&of_events, text_field(source, "MetricExpr"));
	metric.threshold = rewrite(&of_metrics, text_field(source, "MetricThreshold"));
	if (metric.formula && scale != 1)
		metric.formula = arena_printf(&catalog->arena, "%.17g*(%s)", scale, metric.formula);
	place_in_tree(catalog, &metric);
	return add_rewritten(catalog, &metric, err);
}
