/* Intel's perfmon metrics: formulas that are written out in full, over aliases a, b, c. */
#include <errno.h>
#include <strings.h>

#include "hardware/metrics/expression.h"
#include "hardware/metrics/spelling.h"
#include "hardware/metrics/translate.h"

#define MAX_LEVELS 16
#define MOST_ALIASES 512

/* The kernel counts energy in 2^-32 J; the formulas expect steps of 61 and 15.6 microjoules. */
static const struct {
	const char *name, *formula;
} quantities[] = {
	{ "HYPERTHREADING_ON", "#smt_on" },
	{ "THREADS_PER_CORE", "(1+#smt_on)" },
	{ "SYSTEM_TSC_FREQ", "#system_tsc_freq" },
	{ "SOCKET_COUNT", "#num_packages" },
	{ "CORES_PER_SOCKET", "(#num_cores/#num_packages)" },
	{ "CHAS_PER_SOCKET", "source_count(unc_cha_clockticks)" },
	{ "DURATIONTIMEINSECONDS", "duration_time" },
	{ "DURATIONTIMEINMILLISECONDS", "(duration_time*1000)" },
	{ "system.sockets[0].cpus.count * system.socket_count", "#num_cpus" },
	{ "FREERUN_PKG_ENERGY_STATUS", "(power@energy\\-pkg@/4294967296/61e-6)" },
	{ "FREERUN_DRAM_ENERGY_STATUS", "(power@energy\\-ram@/4294967296/15.6e-6)" },
};

void perfmon_add_latencies(struct catalog *catalog, json_t *latencies)
{
	const char *event;
	json_t *figures;

	json_object_foreach(latencies, event, figures)
	{
		const json_t *mean = json_object_get(figures, "MEAN");
		const char *name = catalog_event_name(catalog, event);

		if (json_is_number(mean))
			*get_named(&catalog->latencies, name, double) = json_number_value(mean);
	}
}

static const char *find_alias(const json_t *list, const char *alias, const char *key)
{
	for (size_t i = 0; i < json_array_size(list); i++)
		if (strcmp(text_field(json_array_get(list, i), "Alias"), alias) == 0)
			return text_field(json_array_get(list, i), key);
	return NULL;
}

static const char *find_quantity(const char *name)
{
	for (size_t i = 0; i < LENGTH(quantities); i++)
		if (strcasecmp(name, quantities[i].name) == 0)
			return quantities[i].formula;
	return *name && expression_number_length(name) == strlen(name) ? name : NULL;
}

static bool cut_suffix(char *event, const char *suffix)
{
	char *found = strstr(event, suffix);

	if (found)
		memmove(found, found + strlen(suffix), strlen(found + strlen(suffix)) + 1);
	return found != NULL;
}

static int put_latency(struct rewriter *rewriter, const char *event)
{
	struct catalog *catalog = rewriter->catalog;
	const double *mean = find_named(&catalog->latencies, catalog_event_name(catalog, event));

	return rewriter_put(rewriter, mean ? arena_printf(&catalog->arena, "%.9g", *mean) : "nan");
}

static int put_first_unit(struct rewriter *rewriter, const char *spelling)
{
	struct catalog *catalog = rewriter->catalog;
	const struct catalog_event *event =
		catalog_event(catalog, catalog_event_name(catalog, spelling));

	if (!event)
		return rewriter_put(rewriter, "nan");
	return rewriter_put_event(
		rewriter, arena_printf(&catalog->arena, "%s_0/%s/", event->pmu, event->name));
}

static int put_event(struct rewriter *rewriter, const char *spelling, bool indexed)
{
	char *event = alloc_string(spelling);
	int rc;

	if (cut_suffix(event, ":retire_latency"))
		rc = put_latency(rewriter, event);
	else if (cut_suffix(event, ":percore")) /* the sibling's count is not at hand */
		rc = rewriter_put(rewriter, "nan");
	else if (cut_suffix(event, ":one_unit") || indexed)
		rc = put_first_unit(rewriter, event);
	else
		rc = rewriter_put_event(rewriter, event);
	free(event);
	return rc;
}

static int replace_alias(struct rewriter *rewriter, const char *alias, bool indexed)
{
	const json_t *metric = rewriter->context;
	const char *event = find_alias(json_object_get(metric, "Events"), alias, "Name");
	const char *constant = find_alias(json_object_get(metric, "Constants"), alias, "Name");
	const char *name = event ?: constant ?: alias;
	const char *quantity = find_quantity(name);

	if (quantity)
		return rewriter_put(rewriter, quantity);
	if (event)
		return put_event(rewriter, event, indexed);
	return error_set(rewriter->err, EINVAL, "'%.80s' is no event and no known constant", name);
}

/* Thresholds name metrics as in metric_TMA_....DRAM_Bound(%). */
static int replace_metric(struct rewriter *rewriter, const char *alias, bool indexed)
{
	const json_t *aliases = json_object_get(rewriter->context, "ThresholdMetrics");
	char *legacy = alloc_string(find_alias(aliases, alias, "Value") ?: alias);

	(void)indexed;
	cut_suffix(legacy, "metric_");
	cut_suffix(legacy, "TMA_");
	cut_suffix(legacy, "(%)");

	const char *name = catalog_metric_name(rewriter->catalog, legacy + strspn(legacy, "."));

	free(legacy);
	return rewriter_put_name(rewriter, name);
}

/* Of the events that Intel offers for finding a node, the first that samples without skid. */
static const char *sample_event_of(struct catalog *catalog, const json_t *source)
{
	char *list = arena_string(&catalog->arena, text_field(source, "LocateWith"));
	char *rest;

	for (char *item = strtok_r(list, "; ", &rest); item; item = strtok_r(NULL, "; ", &rest)) {
		const struct catalog_event *event =
			catalog_event(catalog, catalog_event_name(catalog, item));

		if (event && event->precise)
			return event->name;
	}
	return NULL;
}

/* A few nodes name no parent or a wrong one, but all come in the order of the tree. */
static void place_in_tree(struct catalog *catalog, struct metric *metric, const json_t *source,
			  const char **path)
{
	json_int_t level = json_integer_value(json_object_get(source, "Level"));
	const char *parent = text_field(source, "ParentCategory");
	const struct metric *named = catalog_metric(catalog, parent);

	if (strcmp(text_field(source, "Category"), "TMA") != 0 || strcmp(metric->unit, "%") != 0 ||
	    level < 1 || level >= MAX_LEVELS)
		return;
	metric->level = level;
	metric->parent = named && named->level + 1 == metric->level ? parent : path[level - 1];
	path[level] = metric->name;
}

static int add_metric(struct catalog *catalog, const json_t *source, const char **path,
		      struct error *err)
{
	const json_t *threshold = json_object_get(source, "Threshold");

	if (json_array_size(json_object_get(source, "Events")) +
		    json_array_size(json_object_get(source, "Constants")) +
		    json_array_size(json_object_get(threshold, "ThresholdMetrics")) >
	    MOST_ALIASES)
		return error_set(err, E2BIG, "metric '%.128s' has over %d aliases; split it",
				 text_field(source, "MetricName"), MOST_ALIASES);

	const char *unit = text_field(source, "UnitOfMeasure");
	struct rewriter of_events = { catalog, replace_alias, source, err, {} };
	struct rewriter of_metrics = { catalog, replace_metric, threshold, err, {} };
	struct metric metric = {
		.name = text_field(source, "MetricName"),
		.formula = rewrite(&of_events, text_field(source, "Formula")),
		.threshold = rewrite(&of_metrics, text_field(threshold, "Formula")),
		.unit = strcmp(unit, "percent") == 0 ? "%" : unit,
		.description = text_field(source, "BriefDescription"),
		.groups = spelling_lower(&catalog->arena, text_field(source, "MetricGroup")),
		.sample_event = sample_event_of(catalog, source),
	};

	place_in_tree(catalog, &metric, source, path);
	return add_rewritten(catalog, &metric, err);
}

int perfmon_add_metrics(struct catalog *catalog, const json_t *metrics, struct error *err)
{
	const char *path[MAX_LEVELS] = {};
	int rc = 0;

	for (size_t i = 0; i < json_array_size(metrics) && rc == 0; i++)
		rc = add_metric(catalog, json_array_get(metrics, i), path, err);
	return rc;
}
