#include "import/perf/stat_line.h"

#include <ctype.h>
#include <jansson.h>
#include <math.h>

#include "hardware/topdown.h"
#include "import/perf/shares.h"
#include "import/perf/stat_event.h"

#define BLOCK_HEADING "TopdownL"
#define LONGEST_THREAD_NAME 15

static bool is_unit(const char *text)
{
	static const char *const units[] = { "msec",  "ns", "us", "MiB",   "Joules",
					     "Bytes", "C",  "'C", "mWatts" };

	for (size_t i = 0; i < LENGTH(units); i++)
		if (strcmp(text, units[i]) == 0)
			return true;
	return false;
}

/* Any PMU may name a unit of its own, for an event such as pmu/name/. */
static bool is_other_unit(const char *text, const char *next)
{
	return isalpha((unsigned char)*text) && !stat_is_event(text) && stat_is_event(next) &&
	       next[strlen(next) - 1] == '/' && strchr(next, '/')[1];
}

static bool is_digits(const char *text)
{
	return *text && !text[strspn(text, "0123456789")];
}

static enum stat_line_kind take_count(struct stat_line *parsed, const char *text)
{
	parsed->count_text = text;
	if (strcmp(text, "<not counted>") == 0)
		parsed->state = COUNT_NOT_COUNTED;
	else if (strcmp(text, "<not supported>") == 0)
		parsed->state = COUNT_NOT_SUPPORTED;
	else if (!isdigit(*text))
		return STAT_OTHER;
	/* perf gives a fraction two digits or six, so three are a group. */
	else if (!number_whole(text, &parsed->count) && !number_real(text, 0, &parsed->count))
		return STAT_BAD_COUNT;
	return STAT_COUNT;
}

static void take_coverage(struct stat_line *parsed, const char *text)
{
	double pct;

	if (number_printed(text, &pct) && pct >= 0 && pct <= 100)
		parsed->coverage_pct = pct;
}

/* The unit is "%  tma_retiring", or on Arm "percent of slots  retiring". */
static void take_node(struct stat_line *parsed, struct arena *arena, const char *value,
		      const char *unit)
{
	struct fields words = fields_of_words(arena, unit);

	for (size_t i = 0; i < words.count && !parsed->node; i++)
		if ((strncmp(words.items[i], "tma_", strlen("tma_")) == 0 ||
		     topdown_is_level_1(words.items[i])) &&
		    number_printed(value, &parsed->node_pct))
			parsed->node = share_name(arena, words.items[i]);
}

static void take_heading(struct stat_line *parsed, const char *text)
{
	if (strncmp(text, BLOCK_HEADING, strlen(BLOCK_HEADING)) == 0)
		parsed->heading = text;
}

static enum stat_line_kind remark_if_any(const struct stat_line *parsed)
{
	return parsed->has_share || parsed->heading || parsed->node ? STAT_REMARK : STAT_OTHER;
}

static bool could_be_cgroup(const char *text)
{
	return isalpha(*text) || *text == '/';
}

static void take_instance(struct stat_line *parsed, struct arena *arena)
{
	const char *bracket = strstr(parsed->event, " [");

	if (!bracket)
		return;
	parsed->instance = arena_printf(arena, "%.*s", (int)strcspn(bracket + 2, "]"), bracket + 2);
	parsed->event = arena_printf(arena, "%.*s", (int)(bracket - parsed->event), parsed->event);
}

/* After the event come its cgroup and spread, if any, and then its run time and coverage. */
static void take_row_coverage(struct stat_line *parsed, struct arena *arena, struct fields fields,
			      size_t index, const struct line *line)
{
	double run_ns;

	while (index < fields.count && (!number_real(fields.items[index], 0, &run_ns) ||
					strchr(field_at(fields, index + 1), '%')))
		index++;

	const char *pct = field_at(fields, index + 1), *next = field_at(fields, index + 2);
	/* perf gives it two decimals. */
	if (line->may_be_cut && index + 2 >= fields.count && strlen(pct + strcspn(pct, ".,")) < 3) {
		parsed->doubt = MAY_BE_CUT;
		return;
	}
	if (is_digits(pct) && is_digits(next) && strlen(next) == 2)
		pct = arena_printf(arena, "%s,%s", pct, next);
	take_coverage(parsed, pct);
}

static enum stat_line_kind parse_row_remark(struct stat_line *parsed, struct arena *arena,
					    struct fields fields, size_t index,
					    const struct line *line)
{
	if (is_digits(field_at(fields, index)))
		take_row_coverage(parsed, arena, fields, index, line);
	for (; index < fields.count; index++) {
		const char *value = fields.items[index - 1];

		if (index > 1 && is_digits(value) && is_digits(fields.items[index - 2]))
			value = arena_printf(arena, "%s,%s", fields.items[index - 2], value);
		take_heading(parsed, fields.items[index]);
		take_node(parsed, arena, value, fields.items[index]);
	}
	return remark_if_any(parsed);
}

static enum stat_line_kind parse_row(struct stat_line *parsed, struct arena *arena,
				     const struct line *line, char separator)
{
	struct fields fields = fields_of_row(arena, line->text, separator);
	size_t index = take_when_where(fields, &parsed->where);
	const char *count = field_at(fields, index++);

	if (!*count) {
		parsed->has_share = strstr(line->text, "%  ");
		if (!stat_is_event(field_at(fields, index + 1)))
			return parse_row_remark(parsed, arena, fields, index, line);
	}
	/* -x, in a locale whose decimal mark is a comma too. */
	if (separator == ',' && is_digits(field_at(fields, index)) &&
	    is_unit(field_at(fields, index + 1)))
		count = arena_printf(arena, "%s,%s", count, fields.items[index++]);
	if (!*field_at(fields, index) || is_unit(field_at(fields, index)) ||
	    is_other_unit(field_at(fields, index), field_at(fields, index + 1)))
		parsed->unit = field_at(fields, index++);

	/* perf does not quote the commas in pmu/event=1,umask=2/. */
	const char *event = field_at(fields, index++);
	while (strchr(event, '/') && strchr(event, '/') == strrchr(event, '/') &&
	       index < fields.count && index < STAT_MAX_TERMS)
		event = arena_printf(arena, "%s,%s", event, fields.items[index++]);
	parsed->event = event;
	take_instance(parsed, arena);
	/* toplev's rows have the same shape, with a node where the event would be. */
	if (!stat_is_event(parsed->event) || strstr(line->text, "% Slots"))
		return STAT_OTHER;
	if (could_be_cgroup(field_at(fields, index)))
		parsed->cgroup = fields.items[index];
	take_row_coverage(parsed, arena, fields, index, line);
	/* With a run time and a coverage it is perf's row, whatever has become of its count. */
	return take_count(parsed, count)
		       ?: isnan(parsed->coverage_pct) ? STAT_OTHER
						      : STAT_BAD_COUNT;
}

/* "(66.87%)" ends the line. "( +- 0.01% )" is the spread over runs. */
static void take_plain_coverage(struct stat_line *parsed, struct arena *arena, const char *text)
{
	const char *open = strrchr(text, '(');

	if (open && strcmp(open + strcspn(open, "%"), "%)") == 0) {
		open += 1 + strspn(open + 1, " ");
		take_coverage(parsed, arena_printf(arena, "%.*s", (int)strcspn(open, "%"), open));
	}
}

/* Some locales group digits with spaces. */
static const char *take_plain_count(struct arena *arena, struct fields words, size_t *index)
{
	const char *count = field_at(words, (*index)++);

	if (strcmp(count, "<not") == 0)
		return arena_printf(arena, "%s %s", count, field_at(words, (*index)++));
	while (isdigit(*field_at(words, *index)) && *index < STAT_MAX_TERMS)
		count = arena_printf(arena, "%s %s", count, words.items[(*index)++]);
	return count;
}

/* As take_when_where(), but a thread's name may hold spaces, as "CPU 0/KVM" does. */
static size_t take_plain_place(struct stat_line *parsed, struct arena *arena, struct fields words)
{
	size_t taken = take_when_where(words, &parsed->where);
	size_t index = !isnan(parsed->where.time_s);
	const char *name = field_at(words, index);

	while (++index + 1 < words.count && strlen(name) < LONGEST_THREAD_NAME) {
		struct when_where where = { .time_s = parsed->where.time_s };
		char next = *words.items[index + 1];

		name = arena_printf(arena, "%s %s", name, words.items[index]);
		if (isalpha(*name) && (isdigit(next) || next == '<') && parse_place(name, &where)) {
			parsed->where = where;
			return index + 1;
		}
	}
	return taken;
}

static enum stat_line_kind parse_plain_remark(struct stat_line *parsed, struct arena *arena,
					      const char *text)
{
	const char *metric = strchr(text, '#'), *heading = strstr(text, BLOCK_HEADING);
	struct fields words = fields_of_words(arena, metric + 1);

	parsed->has_share = strcmp(field_at(words, 1), "%") == 0;
	parsed->heading = heading && heading < metric ? heading : NULL;
	take_node(parsed, arena, field_at(words, 0), metric);
	return isdigit(*field_at(words, 0)) ? STAT_REMARK : remark_if_any(parsed);
}

static enum stat_line_kind parse_plain(struct stat_line *parsed, struct arena *arena,
				       const struct line *line)
{
	struct fields words = fields_of_words(arena, line->text);
	size_t index = take_plain_place(parsed, arena, words);

	/* Old versions print task-clock to six decimals, which is no time. */
	if (index == 1 && !isnan(parsed->where.time_s) && stat_is_event(field_at(words, 1))) {
		parsed->where.time_s = NAN;
		index = 0;
	}
	take_plain_coverage(parsed, arena, line->text);
	take_heading(parsed, field_at(words, index));
	if (strchr(line->text, '#') &&
	    (parsed->heading || strcmp(field_at(words, index), "#") == 0))
		return parse_plain_remark(parsed, arena, line->text);

	const char *count = take_plain_count(arena, words, &index);
	if (is_unit(field_at(words, index)) ||
	    is_other_unit(field_at(words, index), field_at(words, index + 1)))
		parsed->unit = words.items[index++];
	parsed->event = field_at(words, index++);
	if (*field_at(words, index) == '[') {
		parsed->event = arena_printf(arena, "%s %s", parsed->event, words.items[index++]);
		take_instance(parsed, arena);
	}

	/* Prose goes on after a word; perf prints at most a cgroup. */
	const char *next = field_at(words, index), *after = field_at(words, index + 1);
	if (!stat_is_event(parsed->event) || (isalpha(*next) && isalpha(*after)))
		return STAT_OTHER;
	if (could_be_cgroup(next))
		parsed->cgroup = next;
	if (is_digits(next)) /* -x with a space */
		take_row_coverage(parsed, arena, words, index, line);
	return take_count(parsed, count);
}

/* Versions differ in whether they quote numbers. */
static const char *json_text(struct arena *arena, const json_t *object, const char *key)
{
	const json_t *value = json_object_get(object, key);

	if (json_is_number(value))
		return arena_printf(arena, "%.6f", json_number_value(value));
	return arena_string(arena, json_string_value(value) ?: "");
}

static enum stat_line_kind parse_object(struct stat_line *parsed, struct arena *arena,
					const json_t *object)
{
	static const char *const places[] = { "core",	"cluster", "cache", "die",
					      "socket", "node",	   "thread" };
	const char *cpu = json_text(arena, object, "cpu");

	parse_interval_time(json_text(arena, object, "interval"), &parsed->where.time_s);
	if (*cpu)
		parsed->where.place = (struct place){ PLACE_CPU, strtoull(cpu, NULL, 10) };
	for (size_t i = 0; i < LENGTH(places); i++)
		parse_place(json_text(arena, object, places[i]), &parsed->where);
	parsed->event = json_text(arena, object, "event");
	take_coverage(parsed, json_text(arena, object, "pcnt-running"));
	if (!*parsed->event) {
		const char *unit = json_text(arena, object, "metric-unit");

		parsed->has_share = *unit == '%';
		take_heading(parsed, json_text(arena, object, "metricgroup"));
		take_node(parsed, arena, json_text(arena, object, "metric-value"), unit);
		return remark_if_any(parsed);
	}
	take_instance(parsed, arena);
	parsed->unit = json_text(arena, object, "unit");
	parsed->cgroup = json_text(arena, object, "cgroup");
	return take_count(parsed, json_text(arena, object, "counter-value")) ?: STAT_BAD_COUNT;
}

/* perf writes its JSON in the locale too. Any other comma that it writes has a blank after it. */
static const char *with_decimal_points(struct arena *arena, const char *text)
{
	char *copy = arena_string(arena, text);

	for (char *at = copy; (at = strchr(at + 1, ','));)
		if (isdigit((unsigned char)at[-1]) && isdigit((unsigned char)at[1]))
			*at = '.';
	return copy;
}

static enum stat_line_kind parse_json(struct stat_line *parsed, struct arena *arena,
				      const struct line *line)
{
	json_t *object =
		json_loads(with_decimal_points(arena, line->text), JSON_DISABLE_EOF_CHECK, NULL);
	enum stat_line_kind kind = object ? parse_object(parsed, arena, object) : STAT_OTHER;

	if (!object && line->may_be_cut)
		parsed->doubt = MAY_BE_CUT;
	else if (!object && strstr(line->text, "\"counter-value\""))
		kind = STAT_BAD_COUNT;
	json_decref(object);
	return kind;
}

/* An event, its run time and its coverage. */
static bool has_tail_of_row(struct arena *arena, const char *text)
{
	char separator = fields_separator(text);
	struct fields fields =
		separator ? fields_of_row(arena, text, separator) : (struct fields){ 0 };
	double pct;

	for (size_t i = 0; i + 2 < fields.count; i++)
		if (is_digits(fields.items[i + 1]) && number_printed(fields.items[i + 2], &pct) &&
		    stat_is_event(fields.items[i]) && stat_is_surely_event(fields.items[i]))
			return true;
	return false;
}

enum stat_line_kind stat_line_parse(struct stat_line *parsed, struct arena *arena,
				    const struct line *line)
{
	const struct stat_line blank = { .source = line,
					 .where.time_s = NAN,
					 .event = "",
					 .instance = "",
					 .unit = "",
					 .coverage_pct = NAN };
	enum stat_line_kind kind = STAT_OTHER;

	*parsed = blank;
	if (line->command)
		return STAT_OTHER;
	if (line->text[strspn(line->text, " \t")] == '{')
		return parse_json(parsed, arena, line);
	for (const char *separator = ";\t|,"; *separator && !kind; separator++) {
		*parsed = blank;
		if (strchr(line->text, *separator))
			kind = parse_row(parsed, arena, line, *separator);
	}
	if (kind == STAT_COUNT || (kind == STAT_REMARK && !strchr(line->text, '#')))
		return kind;

	struct stat_line as_row = *parsed;
	*parsed = blank;

	enum stat_line_kind plain = parse_plain(parsed, arena, line);
	if (plain)
		return plain;
	*parsed = as_row;
	if (!kind)
		parsed->doubt =
			has_tail_of_row(arena, line->text)
				? "has an event of perf stat, after cells that are not perf's"
				: NULL;
	return kind;
}
