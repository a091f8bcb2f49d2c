/* Everything is read from the JSON report, so a figure that is unknown there is absent here. */
#include "present/prometheus/exposition.h"

#include "base/clock.h"
#include "base/text.h"
#include "present/json.h"
#include "present/prometheus/subjects.h"

#define PREFIX "whystall_"
#define MOST_SERIES 1024
#define LONGEST_LABEL_COLUMNS 200
#define FORGET_AFTER_NS (600 * NS_PER_S)

struct total {
	double sum; /* in the report's unit, where whole numbers add exactly */
	uint64_t seen_ns;
};

struct series {
	const char *id; /* the name and the labels */
	double value;
};

/* One metric, as it is gathered from one report. */
struct family {
	const struct metric_subject *subject;
	const struct metric_row *row;
	const char *name;
	size_t most;
	struct table series;
	struct arena strings;
};

static bool is_counter(const struct metric_row *row)
{
	return strcmp(strrchr(row->name, '_') ?: "", "_total") == 0;
}

static double in_base_unit(const char *key, double value)
{
	static const struct {
		const char *mark;
		double per_base_unit;
	} units[] = {
		{ "_pct", 100 }, { "_ns", 1e9 },  { "ns_per_", 1e9 },
		{ "_bits_", 8 }, { "ghz", 1e-9 },
	};

	for (size_t i = 0; key && i < LENGTH(units); i++) {
		const char *found = strstr(key, units[i].mark);

		if (found && (*found == '_' || found == key))
			return value / units[i].per_base_unit;
	}
	return value;
}

/* Looks up the first key of a path, and moves past it. */
static const json_t *step_into(const json_t *object, const char **path)
{
	const char *key = *path;
	size_t length = strcspn(key, ".");

	*path += length + (key[length] == '.');
	return json_object_getn(object, key, length);
}

static const json_t *look_up(const json_t *object, const char *path)
{
	while (*path)
		object = step_into(object, &path);
	return object;
}

static const char *label_text(struct arena *strings, const json_t *value)
{
	if (!json_is_string(value))
		return arena_printf(strings, "%" JSON_INTEGER_FORMAT, json_integer_value(value));

	char *text = text_printable(json_string_value(value));
	size_t length = text_fit(text, LONGEST_LABEL_COLUMNS);
	char *escaped = arena_alloc(strings, 2 * length + 1), *end = escaped;

	for (size_t i = 0; i < length; i++) {
		if (text[i] == '"' || text[i] == '\\')
			*end++ = '\\';
		*end++ = text[i];
	}
	free(text);
	return escaped;
}

static const char *series_id(struct family *family, const json_t *object, const json_t *above)
{
	const struct metric_label *labels = family->subject->labels;
	struct arena *strings = &family->strings;
	const char *list = "";

	for (size_t i = 0; i < MOST_LABELS && labels[i].name; i++) {
		const char *slash = strchr(labels[i].key, '/');
		const json_t *value =
			slash ? look_up(above, slash + 1) : look_up(object, labels[i].key);

		if (value)
			list = arena_printf(strings, "%s%s%s=\"%s\"", list, *list ? "," : "",
					    labels[i].name, label_text(strings, value));
	}
	return *list ? arena_printf(strings, "%s{%s}", family->name, list) : family->name;
}

static void add_series(struct family *family, const json_t *object, const json_t *above)
{
	const char *key = family->row->key;
	const json_t *figure = key ? look_up(object, key) : NULL;
	bool is_full = table_count(&family->series) == family->most;

	if ((key && !json_is_number(figure)) || (is_full && !family->subject->adds))
		return;

	const char *id = series_id(family, object, above);
	struct series *series = table_find(&family->series, id, strlen(id));

	if (series ? !family->subject->adds : is_full)
		return;
	series = table_get(&family->series, id, strlen(id), sizeof(*series));
	series->id = id;
	series->value += key ? json_number_value(figure) : 1;
}

static void walk(struct family *family, const json_t *here, const json_t *above, const char *path)
{
	if (json_is_array(here)) {
		for (size_t i = 0; i < json_array_size(here); i++)
			walk(family, json_array_get(here, i), above, path);
	} else if (here && *path) {
		const json_t *below = step_into(here, &path);

		walk(family, below, here, path);
	} else if (here) {
		add_series(family, here, above);
	}
}

static struct family gather(const struct metric_subject *subject, const struct metric_row *row,
			    const json_t *root, size_t most)
{
	struct family family = { subject, row, .most = most };

	family.name = arena_printf(&family.strings, PREFIX "%s%s", subject->prefix, row->name);
	walk(&family, root, NULL, subject->path);
	return family;
}

static void family_free(struct family *family)
{
	table_free(&family->series);
	arena_free(&family->strings);
}

static struct total *total_of(struct exposition *exposition, const struct series *series)
{
	struct total *total =
		table_get(&exposition->totals, series->id, strlen(series->id), sizeof(*total));

	total->seen_ns = clock_now_ns();
	return total;
}

void exposition_count(struct exposition *exposition, const struct report *report)
{
	json_t *root = json_report(report, &(struct verdict){ 0 });

	for (const struct metric_subject *subject = metric_subjects; subject->path; subject++) {
		for (const struct metric_row *row = subject->rows; row->name; row++) {
			if (!is_counter(row))
				continue;

			struct family family = gather(subject, row, root, SIZE_MAX);
			table_each(struct series, series, &family.series)
				total_of(exposition, series)->sum += series->value;
			family_free(&family);
		}
	}
	json_decref(root);
}

static void write_heading(FILE *out, const char *name, const char *type, const char *help)
{
	fprintf(out, "# HELP %s %s.\n# TYPE %s %s\n", name, help, name, type);
}

static void write_family(FILE *out, struct exposition *exposition, const struct family *family)
{
	const struct metric_row *row = family->row;
	bool has_heading = false;

	table_each(struct series, series, &family->series) {
		double value = is_counter(row) ? total_of(exposition, series)->sum : series->value;

		/* On an idle port, a driver that counts no bytes looks like one that does. */
		if (value == 0 && strstr(row->name, "_bytes_total"))
			continue;
		if (!has_heading)
			write_heading(out, family->name, is_counter(row) ? "counter" : "gauge",
				      row->help);
		has_heading = true;
		fprintf(out, "%s %.15g\n", series->id, in_base_unit(row->key, value));
	}
}

/* Every state is listed, so that a change of verdict makes no new series. */
static void write_verdict(FILE *out, const struct finding *decisive)
{
	write_heading(out, PREFIX "verdict", "gauge", "1 for what holds the work back");
	for (enum limit limit = LIMIT_UNDECIDED + 1; limit <= LIMIT_UNKNOWN; limit++)
		fprintf(out, PREFIX "verdict{limit=\"%s\"} %d\n", limit_name(limit),
			limit == decisive->limit);
	write_heading(out, PREFIX "verdict_confidence", "gauge", "1 for how it is known");
	for (enum confidence level = 0; level <= CONFIDENCE_CONFIRMED; level++)
		fprintf(out, PREFIX "verdict_confidence{confidence=\"%s\"} %d\n",
			confidence_name(level), level == decisive->confidence);
}

static void write_time(FILE *out)
{
	write_heading(out, PREFIX "refresh_time_seconds", "gauge",
		      "When these figures were made, since 1970");
	fprintf(out, PREFIX "refresh_time_seconds %.3f\n", seconds(clock_read_ns(CLOCK_REALTIME)));
}

static void forget_the_gone(struct exposition *exposition)
{
	uint64_t now_ns = clock_now_ns();

	table_each(struct total, total, &exposition->totals)
		if (now_ns - total->seen_ns > FORGET_AFTER_NS)
			table_remove(&exposition->totals, total);
}

void exposition_write(FILE *out, struct exposition *exposition, const struct report *report,
		      const struct verdict *verdict)
{
	json_t *root = json_report(report, verdict);

	write_verdict(out, verdict->decisive);
	write_time(out);
	for (const struct metric_subject *subject = metric_subjects; subject->path; subject++) {
		for (const struct metric_row *row = subject->rows; row->name; row++) {
			struct family family =
				gather(subject, row, root, subject->most ?: MOST_SERIES);

			write_family(out, exposition, &family);
			family_free(&family);
		}
	}
	json_decref(root);
	forget_the_gone(exposition);
}

void exposition_free(struct exposition *exposition)
{
	table_free(&exposition->totals);
}
