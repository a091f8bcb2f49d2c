/*
 * metrics-driver CPU [PATH]...
 *
 * Reads JSON objects of facts and counts, and answers each with a line: the catalog's metrics,
 * their values, and the events that came up.
 */
#include <jansson.h>
#include <math.h>
#include <stdio.h>

#include "hardware/catalog.h"

static bool has_event(void *counts, const char *event)
{
	return json_object_get(counts, event) != NULL;
}

static double count(void *counts, const char *event)
{
	return has_event(counts, event) ? json_number_value(json_object_get(counts, event)) : NAN;
}

static json_t *real_or_null(double value)
{
	return isnan(value) ? json_null() : json_real(value);
}

static json_t *describe_event(struct catalog *catalog, const char *spelling)
{
	const char *name = catalog_event_name(catalog, spelling);
	const struct catalog_event *event = catalog_event(catalog, name);

	if (!event)
		return json_pack("{ss}", "name", name);
	return json_pack("{ss ss ss sI sb}", "name", name, "pmu", event->pmu, "terms", event->terms,
			 "counters", (json_int_t)event->counters, "precise", event->precise);
}

/* The counts under the catalog's names for them. Describes each event on the way. */
static json_t *canonical_counts(struct catalog *catalog, json_t *counts, json_t *events)
{
	json_t *renamed = json_object();
	const char *spelling;
	json_t *value;

	json_object_foreach(counts, spelling, value)
	{
		json_object_set(renamed, catalog_event_name(catalog, spelling), value);
		json_object_set_new(events, spelling, describe_event(catalog, spelling));
	}
	return renamed;
}

static double fact(const json_t *request, const char *key)
{
	return json_number_value(json_object_get(request, key));
}

/* Its value on a machine that has only what a recording holds of it. */
static double value_elsewhere(struct catalog *bare, const struct metric *metric,
			      const struct metric_inputs *inputs)
{
	struct metric recorded = *metric;
	struct error err;

	recorded.groups = recorded.sample_event = NULL;
	if (metric->loaded && catalog_add_metric(bare, &recorded, &err) < 0)
		return NAN;
	return metric_value(bare, catalog_metric(bare, metric->name), inputs);
}

static json_t *describe_metric(struct catalog *catalog, struct catalog *bare,
			       const struct metric *metric, const struct metric_inputs *inputs,
			       json_t *events)
{
	json_t *needs = json_array();
	event_names names = {};

	metric_events(catalog, metric, inputs, &names);
	array_each(name, &names) {
		json_array_append_new(needs, json_string(*name));
		json_object_set_new(events, *name, describe_event(catalog, *name));
	}
	array_free(&names);
	if (metric->sample_event)
		json_object_set_new(events, metric->sample_event,
				    describe_event(catalog, metric->sample_event));
	return json_pack("{ss? si ss ss? ss? sb sI so so so}", "parent", metric->parent, "level",
			 metric->level, "unit", metric->unit, "threshold", metric->threshold,
			 "sample_event", metric->sample_event, "loaded", metric->loaded, "bytes",
			 (json_int_t)strlen(metric->formula), "events", needs, "value",
			 real_or_null(metric_value(catalog, metric, inputs)), "value_elsewhere",
			 real_or_null(value_elsewhere(bare, metric, inputs)));
}

static json_t *answer(struct catalog *catalog, const char *cpu, const json_t *request)
{
	struct catalog *bare = catalog_new(cpu);
	json_t *metrics = json_object();
	json_t *events = json_object();
	const struct metric_inputs inputs = {
		.facts = { fact(request, "smt_on"), fact(request, "core_wide"),
			   fact(request, "cpus"), fact(request, "cores"), fact(request, "sockets"),
			   fact(request, "chas"), fact(request, "tsc_hz"),
			   fact(request, "duration_s") },
		.has_event = has_event,
		.count = count,
		.context = canonical_counts(catalog, json_object_get(request, "counts"), events),
	};
	const struct metric *metric;

	for (size_t i = 0; (metric = catalog_metric_at(catalog, i)); i++)
		json_object_set_new(metrics, metric->name,
				    describe_metric(catalog, bare, metric, &inputs, events));
	json_decref(inputs.context);
	catalog_free(bare);
	return json_pack("{so so}", "metrics", metrics, "events", events);
}

int main(int argc, char **argv)
{
	struct catalog *catalog = catalog_new(argv[1]);
	struct error err;
	json_t *request;
	int rc = 0;

	for (int i = 2; i < argc && rc == 0; i++)
		rc = catalog_load(catalog, argv[i], &err);
	if (rc < 0)
		fprintf(stderr, "%s\n%s\n", err.message, err.remedy);
	while (rc == 0 && (request = json_loadf(stdin, JSON_DISABLE_EOF_CHECK, NULL))) {
		json_t *reply = answer(catalog, argv[1], request);

		json_dumpf(reply, stdout, JSON_COMPACT);
		putchar('\n');
		json_decref(reply);
		json_decref(request);
	}
	catalog_free(catalog);
	return rc < 0;
}
