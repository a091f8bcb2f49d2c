/* A formula; or a file of metrics or events, perhaps with a second and a mapfile.csv after it. */
#include <libgen.h>
#include <math.h>

#include "base/hash.h"
#include "fuzz.h"
#include "hardware/catalog.h"

static bool has_event(void *context __attribute__((unused)), const char *event)
{
	return strlen(event) % 5;
}

static double any_value(void *context __attribute__((unused)), const char *name)
{
	static const double values[] = { 0, 1, 0.5, 1e9, 1e19, NAN };

	return values[hash_bytes(name, strlen(name)) % LENGTH(values)];
}

static void evaluate(struct catalog *catalog)
{
	struct metric_inputs inputs = { { true, false, 8, 4, 1, NAN, 2e9, 1 },
					has_event,
					.count = any_value };
	const struct metric *metric;

	for (size_t i = 0; (metric = catalog_metric_at(catalog, i)); i++) {
		event_names events = { 0 };

		metric_events(catalog, metric, &inputs, &events);
		array_each(event, &events)
			catalog_event(catalog, *event);
		metric_value(catalog, metric, &inputs);
		metric_matters(catalog, metric, any_value, NULL);
		array_free(&events);
	}
}

static int add_formula(struct catalog *catalog, struct input input, struct error *err)
{
	char *formula = input_text(input);
	struct metric metric = { "given", formula, .unit = "", .threshold = formula,
				 .description = "" };
	int rc = catalog_add_metric(catalog, &metric, err);

	free(formula);
	return rc;
}

static int add_files(struct catalog *catalog, struct input input, struct error *err)
{
	char *path = alloc_string(file_make("first.json", input_take(&input, NEXT_FILE)));

	if (input.size)
		file_make("second.json", input_take(&input, NEXT_FILE));
	/* A mapfile's paths start from its folder, and must not lead out of it. */
	if (input.size && !input_has(input, ".."))
		file_make("mapfile.csv", input);

	int rc = catalog_load(catalog, dirname(path), err);
	free(path);
	return rc;
}

void fuzz_metrics(struct input input)
{
	const char *cpu_id = input_has(input, "GenuineIntel") ? "GenuineIntel-6-6A"
			     : input_has(input, "0x410fd490") ? "0x410fd490"
							      : NULL;
	bool is_json = input_starts_with(input, "[") || input_starts_with(input, "{");
	struct catalog *catalog = catalog_new(cpu_id);
	struct error err;

	if ((is_json ? add_files : add_formula)(catalog, input, &err) == 0)
		evaluate(catalog);
	catalog_free(catalog);
}
