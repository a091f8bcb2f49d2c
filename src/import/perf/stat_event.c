#include "import/perf/stat_event.h"

#include <ctype.h>
#include <fnmatch.h>

#include "base/array.h"
#include "hardware/core_types.h"

#define MODIFIERS "ukhIGHpPSDWebR"

static const char *const software[] = {
	"*-clock",     "*faults",	  "context-switches", "cs",
	"*migrations", "dummy",		  "duration_time",    "user_time",
	"system_time", "cgroup-switches", "bpf-output",	      NULL,
};

static const char *const uncore[] = {
	"unc_*", "umc_*", "l3_*", "*_data_beats_*", "*_socket_*", "dram_channel_*", NULL,
};

static const char *const plain_words[] = {
	"cycles", "instructions", "branches", "slots", "faults", "cs", "migrations", NULL,
};

static const char *const unmistakable[] = {
	"*cycles*",	 "instructions*", "*-clock*", "topdown*", "slots*",	"unc_*", "umc_*",
	"cache-misses*", "LLC-*",	  "L1-*",     "*/*/*",	  "*_retired*", NULL,
};

static bool matches(const char *const *patterns, const char *text)
{
	while (*patterns && fnmatch(*patterns, text, FNM_CASEFOLD) != 0)
		patterns++;
	return *patterns;
}

static bool is_raw_code(const char *word)
{
	size_t digits = strspn(word + 1, "0123456789abcdefABCDEF");

	return tolower((unsigned char)*word) == 'r' && digits >= 2 && !word[1 + digits];
}

bool stat_is_event(const char *word)
{
	const char *mark = strpbrk(word, "-_./:");

	if (!isalpha(*word) || strpbrk(word, " \t()"))
		return false;
	return (mark && isalpha(mark[1])) || matches(plain_words, word) || is_raw_code(word) ||
	       (mark && strchr(word, '_'));
}

bool stat_is_surely_event(const char *word)
{
	return matches(unmistakable, word);
}

static char take_modifiers(char *text)
{
	if (!*text || text[strspn(text, MODIFIERS)])
		return 0;

	bool user = strchr(text, 'u'), kernel = strchr(text, 'k');
	*text = '\0';
	return (char)(user == kernel ? 0 : user ? 'u' : 'k');
}

/* They follow the last slash, or a colon, which may be inside the slashes. */
static char strip_modifiers(char *name)
{
	char *slash = strrchr(name, '/'), *colon = strrchr(name, ':');
	char mode = slash ? take_modifiers(slash + 1) : 0;

	if (!colon || (slash && colon > slash))
		return mode;

	bool inside = slash && !slash[1];
	if (inside)
		*slash = '\0';
	mode = take_modifiers(colon + 1) ?: mode;

	char *end = colon[1] ? colon + strlen(colon) : colon;
	memcpy(end, inside ? "/" : "", inside + 1);
	return mode;
}

static const char *pmu_of(const char *name)
{
	if (strchr(name, '/'))
		return strncmp(name, "cpu/", 4) == 0 || strncmp(name, "armv", 4) == 0 ? "cpu"
										      : STAT_UNCORE;
	if (matches(software, name) || strchr(name, ':'))
		return STAT_SOFTWARE;
	return matches(uncore, name) ? STAT_UNCORE : "cpu";
}

struct stat_event stat_event_parse(struct arena *arena, const char *word, const char *instance)
{
	char *name = arena_string(arena, word);
	struct stat_event event = { .mode = strip_modifiers(name), .pmu = core_type_named(name) };

	for (char *at = name; *at; at++)
		*at = (char)tolower((unsigned char)*at);
	event.name = name;
	if (!event.pmu) {
		event.pmu = core_type_named(instance) ?: pmu_of(name);
		return event;
	}

	const char *terms = name + strlen(event.pmu);
	terms += *terms == '/';
	event.name = strchr(terms, '=')
			     ? arena_printf(arena, "cpu/%s", terms)
			     : arena_printf(arena, "%.*s", (int)strcspn(terms, "/"), terms);
	return event;
}

bool stat_event_is_core(const struct stat_event *event)
{
	return strncmp(event->pmu, "cpu", strlen("cpu")) == 0;
}
