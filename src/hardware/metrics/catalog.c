/*
 * The metrics of a catalog. A name in a formula is a built-in formula if there is one, and
 * otherwise an event. Loaded formulas never refer to each other, so nothing that a recording
 * brings can make evaluation loop.
 */
#include <ctype.h>
#include <errno.h>
#include <math.h>

#include "hardware/metrics/expression.h"
#include "hardware/metrics/spelling.h"
#include "hardware/metrics/store.h"

#define MAX_NAME_BYTES 128
#define MAX_LEVEL 8
#define MAX_METRICS 4096
#define MOST_FORMULAS_MB 32
#define MOST_FORMULA_EVENTS 512
#define TMA_PREFIX "tma_"

struct entry {
	struct metric metric;
	const struct expression *formula;
	const struct expression *threshold;
};

static const struct entry *entry_of(const struct catalog *catalog, const struct metric *metric)
{
	return find_named(metric->loaded ? &catalog->loaded : &catalog->builtins, metric->name);
}

struct binding {
	struct catalog *catalog;
	struct table events;
};

static void bind_name(void *context, struct expression *leaf)
{
	struct binding *binding = context;
	struct catalog *catalog = binding->catalog;
	const struct entry *builtin = find_named(&catalog->builtins, leaf->name);

	if (builtin && leaf->operation == OP_EVENT) {
		*leaf = (struct expression){ OP_REFERENCE, .reference = &builtin->formula };
		return;
	}
	leaf->name = catalog_event_name(catalog, leaf->name);
	(void)get_named(&binding->events, leaf->name, bool);
}

static int compile(struct catalog *catalog, struct entry *entry, struct error *err)
{
	unsigned width = catalog->row->model.width;
	struct binding binding = { .catalog = catalog };
	const struct expression_scope of_events = { &catalog->arena, width ? (double)width : NAN,
						    bind_name, &binding };
	const struct expression_scope of_metrics = { .arena = &catalog->arena,
						     .slots = of_events.slots };

	entry->formula = expression_parse(entry->metric.formula, &of_events, err);

	size_t events = table_count(&binding.events);
	table_free(&binding.events);
	if (!entry->formula)
		return -EINVAL;
	if (events > MOST_FORMULA_EVENTS)
		return error_set(err, E2BIG, "the formula has over %d events; split it",
				 MOST_FORMULA_EVENTS);
	if (!entry->metric.threshold)
		return 0;
	entry->threshold = expression_parse(entry->metric.threshold, &of_metrics, err);
	return entry->threshold ? 0 : error_set(err, EINVAL, "in its threshold, %s", err->message);
}

/* Later layers come first, and what is there already stays. */
static void add_layer(struct catalog *catalog, const struct layer *layer)
{
	for (const struct event_row *row = layer->events; row && row->name; row++)
		catalog_add_event(catalog, &(struct catalog_event){
						   .name = row->name,
						   .pmu = row->pmu ? row->pmu : "cpu",
						   .terms = row->terms,
						   .counters = row->counters,
						   .precise = row->precise,
					   });
	for (const struct formula_row *row = layer->formulas; row && row->name; row++) {
		struct metric *metric =
			&get_named(&catalog->builtins, row->name, struct entry)->metric;

		metric->formula = model_formula(catalog->row, row->name);
		if (!metric->sample_event)
			metric->sample_event = row->sample_event;
	}
}

static void list_builtins(struct catalog *catalog)
{
	for (const struct metric *meaning = builtin_metrics; meaning->name; meaning++) {
		struct entry *entry = find_named(&catalog->builtins, meaning->name);
		struct metric metric = *meaning;

		if (!entry)
			continue;
		metric.formula = entry->metric.formula;
		metric.sample_event = entry->metric.sample_event;
		entry->metric = metric;
		*array_push(&catalog->order) = &entry->metric;
	}
}

struct catalog *catalog_new(const char *cpu_id)
{
	struct catalog *catalog = alloc_zeroed(1, sizeof(*catalog));
	struct error err;

	catalog->row = model_row_find(cpu_id);
	if (cpu_id && catalog->row->model.code && strcasecmp(cpu_id, catalog->row->model.code) == 0)
		catalog->cpu_id = catalog->row->typical_id;
	else if (cpu_id && *cpu_id)
		catalog->cpu_id = arena_string(&catalog->arena, cpu_id);
	for (size_t i = MODEL_LAYERS; i-- > 0;)
		if (catalog->row->layers[i])
			add_layer(catalog, catalog->row->layers[i]);
	list_builtins(catalog);
	table_each(struct entry, entry, &catalog->builtins)
		if (compile(catalog, entry, &err) < 0)
			abort(); /* a mistake in the tables, which the tests go through */
	return catalog;
}

void catalog_free(struct catalog *catalog)
{
	if (!catalog)
		return;
	table_free(&catalog->names);
	table_free(&catalog->events);
	table_free(&catalog->encodings);
	table_free(&catalog->builtins);
	table_free(&catalog->loaded);
	table_free(&catalog->definitions);
	table_free(&catalog->latencies);
	array_free(&catalog->order);
	arena_free(&catalog->arena);
	free(catalog);
}

const struct cpu_model *catalog_model(const struct catalog *catalog)
{
	return catalog->row->model.name ? &catalog->row->model : NULL;
}

const struct metric *catalog_metric(const struct catalog *catalog, const char *name)
{
	char key[MAX_NAME_BYTES + 1] = "";

	if (strncasecmp(name, TMA_PREFIX, strlen(TMA_PREFIX)) == 0)
		name += strlen(TMA_PREFIX);
	if (strlen(name) > MAX_NAME_BYTES)
		return NULL;
	for (size_t i = 0; name[i]; i++)
		key[i] = tolower((unsigned char)name[i]);

	const struct entry *entry = find_named(&catalog->loaded, key);

	if (!entry)
		entry = find_named(&catalog->builtins, key);
	return entry && entry->metric.name ? &entry->metric : NULL;
}

const struct metric *catalog_metric_at(const struct catalog *catalog, size_t index)
{
	return index < catalog->order.count ? catalog->order.items[index] : NULL;
}

const char *catalog_metric_name(struct catalog *catalog, const char *spelling)
{
	const char *name = spelling_lower(&catalog->arena, spelling);

	while (strncmp(name, TMA_PREFIX, strlen(TMA_PREFIX)) == 0)
		name += strlen(TMA_PREFIX);
	/* Intel renamed it for the CPUs on which a miss may go elsewhere than DRAM. */
	return strcmp(name, "l3_miss_bound") == 0 ? "dram_bound" : name;
}

static const char *copy_text(struct catalog *catalog, const char *text, const char *if_empty)
{
	return text && *text ? arena_string(&catalog->arena, text) : if_empty;
}

static struct metric copy_metric(struct catalog *catalog, const struct metric *metric)
{
	bool has_parent = metric->level > 1 && metric->parent && *metric->parent;

	return (struct metric){
		.name = catalog_metric_name(catalog, metric->name ? metric->name : ""),
		.formula = copy_text(catalog, metric->formula, ""),
		.parent = has_parent ? catalog_metric_name(catalog, metric->parent) : NULL,
		.unit = copy_text(catalog, metric->unit, ""),
		.threshold = copy_text(catalog, metric->threshold, NULL),
		.description = copy_text(catalog, metric->description, ""),
		.groups = copy_text(catalog, metric->groups, NULL),
		.sample_event = copy_text(catalog, metric->sample_event, NULL),
		.level = metric->level,
		.loaded = true,
	};
}

static bool is_misplaced_under(const struct metric *child, const struct metric *parent)
{
	return child->parent && strcmp(child->parent, parent->name) == 0 &&
	       child->level != parent->level + 1;
}

/* Levels only rise away from the root, so whoever walks the tree comes to an end. */
static bool fits_tree(const struct catalog *catalog, const struct metric *metric)
{
	if (metric->level > MAX_LEVEL || (metric->level > 1 && !metric->parent) ||
	    is_misplaced_under(metric, metric))
		return false;
	array_each(other, &catalog->order)
		if (is_misplaced_under(metric, *other) || is_misplaced_under(*other, metric))
			return false;
	return true;
}

static unsigned rank(const struct metric *metric)
{
	return metric->level ? metric->level : MAX_LEVEL + 1;
}

static void put_in_order(struct catalog *catalog, const struct metric *metric,
			 const struct metric *replaced)
{
	size_t at = 0;

	while (at < catalog->order.count && catalog->order.items[at] != replaced)
		at++;
	*array_slot(&catalog->order, at) = metric;
	for (const struct metric **slot = &catalog->order.items[at];
	     slot > catalog->order.items && rank(slot[-1]) > rank(metric); slot--) {
		slot[0] = slot[-1];
		slot[-1] = metric;
	}
}

int catalog_count_formula(struct catalog *catalog, const char *formula, struct error *err)
{
	catalog->formula_bytes += strlen(formula);
	if (catalog->formula_bytes <= (size_t)MOST_FORMULAS_MB << 20)
		return 0;
	return error_set(err, E2BIG,
			 "written out in full, the formulas come to over %d MB; give fewer",
			 MOST_FORMULAS_MB);
}

static int check_metric(struct catalog *catalog, struct entry *entry, struct error *err)
{
	if (!*entry->metric.name || strlen(entry->metric.name) > MAX_NAME_BYTES)
		return error_set(err, EINVAL, "a name has 1 to %d bytes", MAX_NAME_BYTES);
	if (catalog->order.count == MAX_METRICS)
		return error_set(err, E2BIG, "there are more than %d metrics; give fewer",
				 MAX_METRICS);
	return catalog_count_formula(catalog, entry->metric.formula, err)
		       ?: catalog_count_formula(catalog, entry->metric.threshold ?: "", err)
		       ?: compile(catalog, entry, err);
}

int catalog_add_metric(struct catalog *catalog, const struct metric *metric, struct error *err)
{
	struct entry entry = { .metric = copy_metric(catalog, metric) };
	const char *name = entry.metric.name;
	const struct metric *old = catalog_metric(catalog, name);

	if (check_metric(catalog, &entry, err) < 0)
		return error_set(err, EINVAL, "metric '%.*s': %s", MAX_NAME_BYTES, name,
				 err->message);
	/* A known CPU's own formulas have more variants than a file's. The kernel's have fewer. */
	if (old && !old->loaded && catalog_model(catalog))
		return 0;
	if (old && old->level) {
		entry.metric.level = old->level;
		entry.metric.parent = old->parent;
	}
	if (!fits_tree(catalog, &entry.metric))
		return error_set(err, EINVAL, "metric '%s' does not fit the tree at level %u", name,
				 metric->level);

	struct entry *kept = get_named(&catalog->loaded, name, struct entry);

	*kept = entry;
	put_in_order(catalog, &kept->metric, old);
	return 0;
}

void metric_events(struct catalog *catalog, const struct metric *metric,
		   const struct metric_inputs *inputs, event_names *events)
{
	expression_events(entry_of(catalog, metric)->formula, inputs, events);
}

double metric_value(struct catalog *catalog, const struct metric *metric,
		    const struct metric_inputs *inputs)
{
	double value = expression_value(entry_of(catalog, metric)->formula, inputs);

	return isfinite(value) ? value : NAN;
}

bool metric_matters(struct catalog *catalog, const struct metric *metric,
		    double (*value_of)(void *context, const char *metric), void *context)
{
	const struct expression *threshold = entry_of(catalog, metric)->threshold;
	const struct metric_inputs inputs = {
		.facts = { false, false, NAN, NAN, NAN, NAN, NAN, NAN },
		.count = value_of,
		.context = context,
	};

	return threshold && expression_value(threshold, &inputs) > 0;
}
