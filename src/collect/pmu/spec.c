#include "collect/pmu/spec.h"

#include <errno.h>
#include <stdio.h>
#include <sys/param.h>

#include "collect/pmu/resolve.h"

#define MODIFIERS "ukhpPDGHISWe"
#define MOST_PRECISE 3

/* One event's text, taken apart. */
struct parts {
	char body[EVENT_NAME_BYTES];  /* a name, or the PMU's */
	char terms[EVENT_NAME_BYTES]; /* those for the PMU */
	char label[EVENT_NAME_BYTES];
	char modifiers[2 * EVENT_NAME_BYTES];
	bool has_terms;
	bool is_frequency;
	uint64_t period;
};

static int refuse(struct error *err, const char *text, const char *fault)
{
	error_set(err, EINVAL, "the event '%.300s' %s", text, fault);
	error_remedy(err, "write events as in cycles:u, cpu/event=0x3c,name=x/k or "
			  "{cycles,instructions}");
	return -EINVAL;
}

static bool are_modifiers(const char *text)
{
	return text[strspn(text, MODIFIERS)] == '\0';
}

static void append(char *text, size_t size, const char *separator, const char *more)
{
	size_t length = strlen(text);

	snprintf(text + length, size - length, "%s%s", length ? separator : "", more);
}

/* A quoted name may hold commas. */
static char *next_term(char **terms)
{
	char *start = *terms, *end = start;

	if (!start)
		return NULL;
	for (bool quoted = false; *end && (quoted || *end != ','); end++)
		quoted ^= *end == '\'';
	*terms = *end ? end + 1 : NULL;
	*end = '\0';
	return start + strspn(start, " ");
}

/* Returns false if a term of perf's own has a bad value. */
static bool take_term(struct parts *parts, const char *term)
{
	const char *value = strchr(term, '=');
	char *end;

	if (strncmp(term, "name=", strlen("name=")) == 0) {
		value += 1 + (value[1] == '\'');
		snprintf(parts->label, sizeof(parts->label), "%.*s", (int)strcspn(value, "'"),
			 value);
		return *parts->label;
	}
	if (strncmp(term, "period=", strlen("period=")) == 0 ||
	    strncmp(term, "freq=", strlen("freq=")) == 0) {
		parts->is_frequency = *term == 'f';
		parts->period = strtoull(value + 1, &end, 0);
		return !*end && (int64_t)parts->period > 0;
	}
	append(parts->terms, sizeof(parts->terms), ",", term);
	return true;
}

static int take_apart(struct parts *parts, const char *text, struct error *err)
{
	snprintf(parts->body, sizeof(parts->body), "%s", text);

	char *terms = strchr(parts->body, '/'), *last = strrchr(parts->body, terms ? '/' : ':');

	if (terms && last == terms)
		return refuse(err, text, "lacks its closing slash");
	if (terms && !are_modifiers(last + 1 + (last[1] == ':')))
		return refuse(err, text, "has a modifier that is none of " MODIFIERS);
	if (terms || (last && last[1] && are_modifiers(last + 1))) {
		append(parts->modifiers, sizeof(parts->modifiers), "", last + 1);
		*last = '\0';
	}
	if (terms)
		*terms++ = '\0';
	for (char *term; (term = next_term(&terms));)
		if (!take_term(parts, term))
			return refuse(err, text, "has a name, period or freq with a bad value");

	/* In cycles/period=1000/, what stands before the slash is an event. */
	parts->has_terms = *parts->terms;
	return 0;
}

/* Intel writes :SUP and :USER for :k and :u. */
static void take_level_from_name(struct parts *parts, struct catalog *catalog)
{
	const char *name = catalog_event_name(catalog, parts->body), *last = strrchr(name, ':');

	if (!last || (strcmp(last, ":k") != 0 && strcmp(last, ":u") != 0))
		return;
	append(parts->modifiers, sizeof(parts->modifiers), "", last + 1);
	snprintf(parts->body, sizeof(parts->body), "%.*s", (int)(last - name), name);
}

static void apply_modifiers(struct event_spec *spec, const struct parts *parts)
{
	const char *letters = parts->modifiers;
	bool has_levels = strpbrk(letters, "ukh"), has_side = strpbrk(letters, "GH");
	unsigned precision = 0;

	for (const char *letter = letters; *letter; letter++)
		precision += *letter == 'p';
	spec->has_levels |= has_levels;
	spec->most_precise = strchr(letters, 'P');
	array_each(instance, &spec->instances) {
		struct perf_event_attr *attr = &instance->attr;

		attr->exclude_user |= has_levels && !strchr(letters, 'u');
		attr->exclude_kernel |= has_levels && !strchr(letters, 'k');
		attr->exclude_hv = has_levels && !strchr(letters, 'h');
		attr->exclude_guest = has_side && !strchr(letters, 'G');
		attr->exclude_host = has_side && !strchr(letters, 'H');
		attr->exclude_idle = !!strchr(letters, 'I');
		attr->pinned = !!strchr(letters, 'D');
		attr->exclusive = !!strchr(letters, 'e');
		attr->precise_ip = MIN(precision, MOST_PRECISE);
		attr->freq = parts->is_frequency;
		attr->sample_period = parts->period;
	}
}

/* Only the modifiers that change what is counted make it another event. */
static void give_name(struct event_spec *spec, const struct parts *parts, struct catalog *catalog)
{
	char *bare = parts->has_terms ? alloc_printf("%s/%s/", parts->body, parts->terms)
				      : alloc_string(parts->body);
	const char *separator = parts->has_terms ? "" : ":";

	append(spec->name, sizeof(spec->name), "",
	       *parts->label ? parts->label : catalog_event_name(catalog, bare));
	if (spec->name[strlen(spec->name) - 1] != '/')
		separator = ":";
	for (const char *letter = "ukhGHI"; *letter && !*parts->label; letter++) {
		if (!strchr(parts->modifiers, *letter))
			continue;
		append(spec->name, sizeof(spec->name), separator, (char[]){ *letter, '\0' });
		separator = "";
	}
	free(bare);
}

static int parse_event(struct event_spec *spec, const char *text, const char *group_modifiers,
		       struct catalog *catalog, struct error *err)
{
	struct parts parts = { 0 };

	if (strlen(text) >= EVENT_NAME_BYTES)
		return refuse(err, text, "is too long");
	if (strpbrk(text, "{}\n"))
		return refuse(err, text, "has a stray brace or line break");
	if (take_apart(&parts, text, err) < 0)
		return -EINVAL;
	take_level_from_name(&parts, catalog);
	if (!*parts.body)
		return refuse(err, text, "has an empty name");
	append(parts.modifiers, sizeof(parts.modifiers), "", group_modifiers);

	int rc = parts.has_terms ? resolve_terms(spec, parts.body, parts.terms, catalog, err)
				 : resolve_name(spec, parts.body, catalog, err);

	if (rc < 0)
		return rc;
	apply_modifiers(spec, &parts);
	give_name(spec, &parts, catalog);
	append(spec->spelling, sizeof(spec->spelling), "", *parts.label ? parts.label : text);
	if (*group_modifiers && !*parts.label)
		append(spec->spelling, sizeof(spec->spelling),
		       strchr(text, '/') || strlen(parts.modifiers) > strlen(group_modifiers) ? ""
											      : ":",
		       group_modifiers);
	return 0;
}

/* Cuts at the first comma outside braces and slashes, and trims spaces. */
static char *next_item(char **list)
{
	char *start = *list, *end = start;
	bool in_terms = false, in_group = false;

	if (!start)
		return NULL;
	for (; *end && (*end != ',' || in_terms || in_group); end++) {
		in_terms ^= *end == '/';
		in_group = *end == '{' || (in_group && *end != '}');
	}
	*list = *end ? end + 1 : NULL;
	while (end > start && end[-1] == ' ')
		end--;
	*end = '\0';
	return start + strspn(start, " ");
}

static int parse_group(event_specs *specs, char *text, struct catalog *catalog, struct error *err)
{
	char *end = strrchr(text, '}'), *members = text + 1;
	size_t first = specs->count;

	if (!end)
		return refuse(err, text, "lacks its closing brace");

	const char *modifiers = end + 1 + (end[1] == ':');

	if (!are_modifiers(modifiers))
		return refuse(err, text, "has a modifier that is none of " MODIFIERS);
	*end = '\0';
	for (char *member; (member = next_item(&members));) {
		struct event_spec *spec = array_push(specs);
		int rc = parse_event(spec, member, modifiers, catalog, err);

		if (rc < 0)
			return rc;
		spec->group = first + 1;
	}
	return 0;
}

int event_specs_parse(event_specs *specs, const char *list, struct catalog *catalog,
		      struct error *err)
{
	char *copy = alloc_string(list), *rest = copy;
	int rc = 0;

	for (char *item; rc == 0 && (item = next_item(&rest));)
		rc = *item == '{' ? parse_group(specs, item, catalog, err)
				  : parse_event(array_push(specs), item, "", catalog, err);
	free(copy);
	return rc;
}

void event_specs_free(event_specs *specs)
{
	array_each(spec, specs)
		array_free(&spec->instances);
	array_free(specs);
}
