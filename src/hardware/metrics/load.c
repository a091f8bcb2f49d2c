/* Loading goes over the files twice, since a metric may use what a later file defines. */
#include <errno.h>

#include "hardware/metrics/files.h"
#include "hardware/metrics/spelling.h"
#include "hardware/metrics/translate.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

struct loader {
	struct catalog *catalog;
	struct metric_files files;
	json_t *documents; /* one for each of the paths */
	json_t *standards; /* what ArchStdEvent refers to, by name in lower case; read when first
			      needed */
	size_t entries;
	struct error *err;
};

static json_t *parse_json(const text_buffer *text, const char *path, struct error *err)
{
	size_t skipped = strlen(BYTE_ORDER_MARK);
	json_error_t fault;

	if (text->count < skipped || memcmp(text->items, BYTE_ORDER_MARK, skipped) != 0)
		skipped = 0;

	json_t *document = json_loadb(text->items + skipped, text->count - skipped, 0, &fault);
	if (document)
		return document;
	if (json_error_code(&fault) == json_error_invalid_utf8 ||
	    memchr(text->items, '\0', text->count)) {
		error_set(err, EINVAL, "%s:%d: not UTF-8 text", path, fault.line);
		error_remedy(err, SAVE_AS_UTF_8);
	} else if (json_error_code(&fault) == json_error_stack_overflow) {
		error_set(err, EINVAL, "%s:%d: its JSON is nested more than %d deep", path,
			  fault.line, JSON_PARSER_MAX_DEPTH);
		error_remedy(err, "give a list of metrics or events");
	} else {
		error_set(err, EINVAL, "%s:%d: not valid JSON: %s", path, fault.line, fault.text);
	}
	return NULL;
}

static json_t *read_json(const char *path, struct error *err)
{
	text_buffer text = { 0 };
	json_t *document =
		metric_file_read(&text, path, err) == 0 ? parse_json(&text, path, err) : NULL;

	array_free(&text);
	return document;
}

static int in_file(const char *path, struct error *err)
{
	return error_set(err, EINVAL, "%s: %s", path, err->message);
}

static void add_standard(struct loader *loader, json_t *standard, const char *field)
{
	const char *name = spelling_lower(&loader->catalog->arena, text_field(standard, field));

	if (!json_object_get(loader->standards, name))
		json_object_set(loader->standards, name, standard);
}

static int read_standards(struct loader *loader)
{
	loader->standards = alloc_check(json_object());
	array_each(path, &loader->files.standards) {
		json_t *document = read_json(*path, loader->err);

		if (!document)
			return -EINVAL;
		for (size_t i = 0; i < json_array_size(document); i++) {
			add_standard(loader, json_array_get(document, i), "EventName");
			add_standard(loader, json_array_get(document, i), "MetricName");
		}
		json_decref(document);
	}
	return 0;
}

/* Fills in the fields that an Arm core's entry takes from the architecture's. */
static int inherit(struct loader *loader, json_t *entry)
{
	const char *name = text_field(entry, "ArchStdEvent");

	if (!*name)
		return 0;
	if (!loader->standards && read_standards(loader) < 0)
		return -EINVAL;

	json_t *standard =
		json_object_get(loader->standards, spelling_lower(&loader->catalog->arena, name));
	if (standard) {
		json_object_update_missing(entry, standard);
		return 0;
	}
	return error_set(loader->err, ENOENT,
			 "ArchStdEvent '%.80s' is in none of the files beside a mapfile.csv", name);
}

static bool is_for_small_cores(const json_t *entry)
{
	return strcmp(text_field(entry, "Unit"), "cpu_atom") == 0 ||
	       strcmp(text_field(entry, "Unit"), "cpu_lowpower") == 0;
}

static bool is_linux_metric(const json_t *entry)
{
	return *text_field(entry, "MetricName") && !is_for_small_cores(entry);
}

static int take_definitions(struct loader *loader, json_t *document)
{
	json_t *entries = json_is_array(document) ? document : json_object_get(document, "Events");
	json_t *latencies = json_object_get(document, "Data");

	perfmon_add_latencies(loader->catalog, latencies);
	loader->entries +=
		json_object_size(latencies) + json_array_size(json_object_get(document, "Metrics"));
	for (size_t i = 0; i < json_array_size(entries); i++) {
		json_t *entry = json_array_get(entries, i);

		if (inherit(loader, entry) < 0)
			return -EINVAL;
		if (is_linux_metric(entry))
			linux_define_metric(loader->catalog, entry);
		else if (*text_field(entry, "EventName") && !is_for_small_cores(entry))
			vendor_event_add(loader->catalog, entry);
		else
			continue;
		loader->entries++;
	}
	return 0;
}

static int take_metrics(struct loader *loader, json_t *document)
{
	int rc = perfmon_add_metrics(loader->catalog, json_object_get(document, "Metrics"),
				     loader->err);

	for (size_t i = 0; i < json_array_size(document) && rc == 0; i++)
		if (is_linux_metric(json_array_get(document, i)))
			rc = linux_add_metric(loader->catalog, json_array_get(document, i),
					      loader->err);
	return rc;
}

static int for_each_document(struct loader *loader, int (*take)(struct loader *, json_t *))
{
	for (size_t i = 0; i < loader->files.paths.count; i++)
		if (take(loader, json_array_get(loader->documents, i)) < 0)
			return in_file(loader->files.paths.items[i], loader->err);
	return 0;
}

static int load_files(struct loader *loader, const char *given)
{
	array_each(path, &loader->files.paths)
		if (json_array_append_new(loader->documents, read_json(*path, loader->err)) < 0)
			return -EINVAL;
	if (for_each_document(loader, take_definitions) < 0)
		return -EINVAL;
	if (loader->entries)
		return for_each_document(loader, take_metrics);
	error_set(loader->err, EINVAL, "%s holds no events and no metrics", given);
	error_remedy(loader->err, "give Intel's perfmon or Linux's pmu-events: the whole tree, "
				  "one model's folder, or one of its JSON files");
	return -EINVAL;
}

int catalog_load(struct catalog *catalog, const char *path, struct error *err)
{
	struct loader loader = { .catalog = catalog,
				 .documents = alloc_check(json_array()),
				 .err = err };
	int rc = metric_files_find(&loader.files, catalog, path, err) ?: load_files(&loader, path);

	json_decref(loader.documents);
	json_decref(loader.standards);
	array_free(&loader.files.paths);
	array_free(&loader.files.standards);
	return rc;
}
