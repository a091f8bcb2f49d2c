#include "collect/counters/wishes.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <sys/param.h>

#include "base/clock.h"

#define NAME_LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_."

/* The program's share of the traffic to memory. */
static const char *const usual_metrics[] = { "own_dram_read_bytes", "own_remote_dram_bytes" };

static bool is_in_group(const struct metric *metric, const char *group)
{
	size_t length = strlen(group);

	for (const char *name = metric->groups; name && *name; name += *name == ';') {
		if (length && strcspn(name, ";") == length && strncasecmp(name, group, length) == 0)
			return true;
		name = strchrnul(name, ';');
	}
	return false;
}

static bool answers_to(const struct catalog *catalog, const struct metric *metric, const char *name)
{
	return metric == catalog_metric(catalog, name) || is_in_group(metric, name);
}

static bool is_named(const struct collection *collection, const struct metric *metric)
{
	array_each(name, &collection->options.metrics)
		if (answers_to(collection->catalog, metric, *name))
			return true;
	return false;
}

static bool is_usual(const struct collection *collection, const struct metric *metric)
{
	int depth = collection->options.topdown_level;

	if (metric->level)
		return depth == TOPDOWN_AUTOMATIC ? !metric->loaded : (int)metric->level <= depth;
	for (size_t i = 0; i < LENGTH(usual_metrics); i++)
		if (strcmp(metric->name, usual_metrics[i]) == 0)
			return depth == TOPDOWN_AUTOMATIC || depth > 2;
	return false;
}

static bool is_wished(const struct wishes *wishes, const struct metric *metric)
{
	array_each(wish, &wishes->metrics)
		if (wish->metric == metric)
			return true;
	return false;
}

static int check_name(const struct wishes *wishes, const struct catalog *catalog, const char *name,
		      struct error *err)
{
	array_each(wish, &wishes->metrics)
		if (answers_to(catalog, wish->metric, name))
			return 0;
	error_set(err, EINVAL, "there is no metric or group of metrics called '%s' for this CPU",
		  name);
	error_remedy(err, "load the file that defines it with --metrics PATH");
	return -EINVAL;
}

/* A node is shown under its parent, so that is measured too. */
static void add_parents(struct wishes *wishes, const struct catalog *catalog)
{
	for (size_t i = 0; i < wishes->metrics.count; i++) {
		const char *name = wishes->metrics.items[i].metric->parent;
		const struct metric *parent = name ? catalog_metric(catalog, name) : NULL;

		if (parent && !is_wished(wishes, parent))
			array_push(&wishes->metrics)->metric = parent;
	}
}

/* Metrics outside the tree come last. */
static int by_depth(const void *a, const void *b)
{
	const struct metric *first = ((const struct wished_metric *)a)->metric;
	const struct metric *second = ((const struct wished_metric *)b)->metric;

	return COMPARE(first->level - 1, second->level - 1) ?: strcmp(first->name, second->name);
}

int wishes_read(struct wishes *wishes, struct collection *collection, struct error *err)
{
	const struct collect_options *options = &collection->options;
	const struct metric *metric;
	int rc = 0;

	*wishes = (struct wishes){ 0 };
	for (size_t i = 0; (metric = catalog_metric_at(collection->catalog, i)); i++) {
		bool named = is_named(collection, metric);

		if (named || is_usual(collection, metric))
			*array_push(&wishes->metrics) =
				(struct wished_metric){ .metric = metric, .named = named };
	}
	add_parents(wishes, collection->catalog);
	array_sort(&wishes->metrics, by_depth);
	array_each(name, &options->metrics)
		rc = rc ?: check_name(wishes, collection->catalog, *name, err);
	array_each(list, &options->events)
		if (rc == 0 && !options->calls.count)
			rc = event_specs_parse(&wishes->events, *list, collection->catalog, err);
	return rc;
}

typedef ARRAY(const struct metric *) metric_list;

static void need(metric_list *needed, const struct metric *metric)
{
	array_each(other, needed)
		if (*other == metric)
			return;
	if (metric && metric->loaded)
		*array_push(needed) = metric;
}

static void need_those_named_in(metric_list *needed, const struct catalog *catalog,
				const char *text)
{
	for (const char *at = text; at && *at;) {
		size_t length = strspn(at, NAME_LETTERS);
		char word[EVENT_NAME_BYTES];

		snprintf(word, sizeof(word), "%.*s", (int)length, at);
		if (isalpha((unsigned char)*word))
			need(needed, catalog_metric(catalog, word));
		at += length ?: 1;
	}
}

/* A recording is read without the user's files, so it brings along all that it needs of them. */
static void put_definitions(const struct wishes *wishes, struct collection *collection)
{
	metric_list needed = { 0 };

	array_each(wish, &wishes->metrics)
		if (wish->measured)
			need(&needed, wish->metric);
	for (size_t i = 0; i < needed.count; i++) {
		const struct metric *metric = needed.items[i];
		struct record record = {
			.type = RECORD_METRIC,
			.time_ns = clock_now_ns(),
			.metric = { metric->name, metric->formula, metric->parent, metric->unit,
				    metric->threshold, metric->description, metric->level },
		};

		writer_put(collection->writer, &record);
		need_those_named_in(&needed, collection->catalog, metric->formula);
		need_those_named_in(&needed, collection->catalog, metric->threshold);
	}
	array_free(&needed);
}

static void note_missing_nodes(const struct wishes *wishes, struct collection *collection)
{
	const struct wished_metric *missing = NULL;
	int depth = collection->options.topdown_level;
	unsigned deepest = 0, missing_count = 0;
	struct error why;

	array_each(wish, &wishes->metrics) {
		if (wish->measured)
			deepest = MAX(deepest, wish->metric->level);
		else if (wish->metric->level && !missing_count++)
			missing = wish;
	}
	if (missing && !deepest) {
		source_unavailable(collection, "top-down", 0, &missing->why);
	} else if (missing && (depth != TOPDOWN_AUTOMATIC || catalog_model(collection->catalog))) {
		error_set(&why, ENOENT, "%u of its nodes cannot be counted, such as %s: %s",
			  missing_count, missing->metric->name, missing->why.message);
		error_remedy(&why, "%s", missing->why.remedy);
		source_unavailable(collection, "deeper top-down", 0, &why);
	} else if (depth > (int)deepest) {
		error_set(&why, ENOENT, "the formulas at hand for this CPU end at level %u",
			  deepest);
		error_remedy(&why, "load the vendor's with --metrics PATH");
		source_unavailable(collection, "deeper top-down", 0, &why);
	}
}

void wishes_describe(const struct wishes *wishes, struct collection *collection, bool cores_count)
{
	put_definitions(wishes, collection);
	if (cores_count)
		note_missing_nodes(wishes, collection);
	array_each(wish, &wishes->metrics) {
		char what[EVENT_NAME_BYTES];

		snprintf(what, sizeof(what), "metric %s", wish->metric->name);
		if (wish->named && !wish->measured)
			source_unavailable(collection, what, 0, &wish->why);
	}
}

void wishes_free(struct wishes *wishes)
{
	event_specs_free(&wishes->events);
	array_free(&wishes->metrics);
}
