#include "collect/pmu/pmu.h"

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <stdio.h>

#include "base/cpus.h"
#include "base/file.h"

#define TEXT_BYTES 4096
#define WORD_BITS 64

static bool read_cpus(struct pmu *pmu, const char *file)
{
	return cpus_read(&pmu->cpus, PMU_FOLDER "/%s/%s", pmu->name, file);
}

static int index_in(const char *name)
{
	const char *digits = name + strlen(name);

	while (digits > name && isdigit((unsigned char)digits[-1]))
		digits--;
	return *digits ? (int)strtol(digits, NULL, 10) : -1;
}

static bool read_pmu(struct pmu *pmu, const char *name)
{
	struct error ignored;
	long type;

	*pmu = (struct pmu){ .index = index_in(name) };
	if (strlen(name) >= sizeof(pmu->name) ||
	    file_read_number(&type, PMU_FOLDER "/%s/type", name) < 0)
		return false;
	memcpy(pmu->name, name, strlen(name) + 1);
	pmu->type = type;
	if (strcmp(name, "cpu") == 0)
		pmu->is_core = cpus_online(&pmu->cpus, &ignored) == 0;
	else if (!read_cpus(pmu, "cpumask"))
		pmu->is_core = read_cpus(pmu, "cpus");
	return true;
}

static int by_index_then_type(const void *a, const void *b)
{
	const struct pmu *first = a, *second = b;

	return COMPARE(first->index, second->index) ?: COMPARE(first->type, second->type);
}

static void find(pmu_list *pmus, bool (*matches)(const char *name, const char *what),
		 const char *what)
{
	DIR *folder = opendir(PMU_FOLDER);
	size_t first = pmus->count;
	struct pmu pmu;

	if (!folder)
		return;
	for (struct dirent *entry; (entry = readdir(folder));)
		if (matches(entry->d_name, what) && read_pmu(&pmu, entry->d_name))
			*array_push(pmus) = pmu;
	closedir(folder);
	if (pmus->count > first)
		qsort(pmus->items + first, pmus->count - first, sizeof(pmu), by_index_then_type);
}

static bool is_of_kind(const char *name, const char *kind)
{
	if (strncmp(name, kind, strlen(kind)) != 0)
		return false;

	const char *rest = name + strlen(kind);

	/* uncore_cha_1 is no kind of which uncore_cha_10 would be one. */
	if (*rest && index_in(kind) >= 0 && *rest != '_')
		return false;
	rest += *rest == '_' && rest[1];
	return rest[strspn(rest, "0123456789")] == '\0';
}

void pmus_find(pmu_list *pmus, const char *kind)
{
	find(pmus, is_of_kind, kind);
}

/* A core PMU whose CPUs are all offline has an empty list of them. */
static bool lists_cpus(const char *name, const char *file)
{
	char list[2];

	return file_read(list, sizeof(list), PMU_FOLDER "/%s/%s", name, file) > 0 &&
	       isdigit((unsigned char)*list);
}

void pmus_find_core(pmu_list *pmus)
{
	struct pmu usual;

	if (read_pmu(&usual, "cpu"))
		*array_push(pmus) = usual;
	else
		find(pmus, lists_cpus, "cpus");
}

static bool differs(const char *name, const char *other)
{
	return strcmp(name, other) != 0;
}

void pmus_find_all(pmu_list *pmus)
{
	find(pmus, differs, "..");
}

/* Names come from users, so only those of files in the folder itself are looked up. */
static bool read_entry(char *text, const char *pmu, const char *folder, const char *name)
{
	if (strchr(name, '/') ||
	    file_read(text, TEXT_BYTES, PMU_FOLDER "/%s/%s/%s", pmu, folder, name) <= 0)
		return false;
	text[strcspn(text, "\n")] = '\0';
	return true;
}

static bool has_event(const char *pmu, const char *name)
{
	char terms[TEXT_BYTES];

	return read_entry(terms, pmu, "events", name);
}

bool pmu_has_event(const struct pmu *pmu, const char *name)
{
	return has_event(pmu->name, name);
}

void pmus_find_with_event(pmu_list *pmus, const char *name)
{
	find(pmus, has_event, name);
}

static __u64 *config_word(struct perf_event_attr *attr, const char *name)
{
	if (strcmp(name, "config") == 0)
		return &attr->config;
	if (strcmp(name, "config1") == 0)
		return &attr->config1;
	return strcmp(name, "config2") == 0 ? &attr->config2 : NULL;
}

/* Fills ranges such as "0-7,32-35" from the low bits up. Returns the bits that did not fit. */
static uint64_t fill_field(__u64 *word, char *ranges, uint64_t value)
{
	for (char *range; (range = strsep(&ranges, ","));) {
		char *end;
		unsigned long low = strtoul(range, &end, 10);
		unsigned long high = *end == '-' ? strtoul(end + 1, NULL, 10) : low;

		for (unsigned long bit = low; bit <= high && bit < WORD_BITS; bit++, value >>= 1)
			*word = (*word & ~(UINT64_C(1) << bit)) | (value & 1) << bit;
	}
	return value;
}

static int parse_value(uint64_t *value, const char *term, const char *text, struct error *err)
{
	bool is_hex = strncasecmp(text, "0x", 2) == 0;
	char *end;

	errno = 0;
	*value = strtoull(text, &end, is_hex ? 16 : 10);
	if (!isdigit((unsigned char)*text) || *end || errno)
		return error_set(err, EINVAL, "%s needs a number, not '%s'", term, text);
	return 0;
}

static int set_term(const struct pmu *pmu, const char *term, const char *text,
		    struct perf_event_attr *attr, struct error *err)
{
	char format[TEXT_BYTES], *ranges = format;
	__u64 *word = config_word(attr, term);
	uint64_t value;

	if (!word && !read_entry(format, pmu->name, "format", term)) {
		error_set(err, ENOENT, "the PMU %s has no term or event '%s'", pmu->name, term);
		error_remedy(err, "see format/ and events/ in " PMU_FOLDER "/%s", pmu->name);
		return -ENOENT;
	}
	if (parse_value(&value, term, text, err) < 0)
		return -EINVAL;
	if (word) {
		*word |= value;
		return 0;
	}
	word = config_word(attr, strsep(&ranges, ":"));
	if (!word)
		return error_set(err, EOPNOTSUPP, "the term %s is in %s, which cannot be set", term,
				 format);
	if (fill_field(word, ranges, value))
		return error_set(err, EINVAL, "%s is too large for %s", text, term);
	return 0;
}

static char *next_term(char **terms, const char **value)
{
	char *term = strsep(terms, ",");

	if (!term)
		return NULL;
	term += strspn(term, " ");

	char *name = strsep(&term, "=");

	*value = term;
	return name;
}

/* A named event may leave a term as "?", for the user to give. */
static int set_named_event(const struct pmu *pmu, char *terms, struct perf_event_attr *attr,
			   struct error *err)
{
	const char *value;
	int rc = 0;

	for (char *term; rc == 0 && (term = next_term(&terms, &value));)
		if (!value || strcmp(value, "?") != 0)
			rc = set_term(pmu, term, value ?: "1", attr, err);
	return rc;
}

int pmu_encode(const struct pmu *pmu, const char *terms, struct perf_event_attr *attr,
	       struct error *err)
{
	char *copy = alloc_string(terms), *rest = copy;
	char named[TEXT_BYTES];
	const char *value;
	int rc = 0;

	attr->type = pmu->type;
	attr->config = attr->config1 = attr->config2 = 0;
	for (char *term; rc == 0 && (term = next_term(&rest, &value));) {
		if (!value && read_entry(named, pmu->name, "events", term))
			rc = set_named_event(pmu, named, attr, err);
		else if (*term || value)
			rc = set_term(pmu, term, value ?: "1", attr, err);
	}
	free(copy);
	return rc;
}

double pmu_event_scale(const struct pmu *pmu, const char *name, char *unit, size_t unit_size)
{
	char scale[64];

	file_read(unit, unit_size, PMU_FOLDER "/%s/events/%s.unit", pmu->name, name);
	unit[strcspn(unit, "\n")] = '\0';
	if (file_read(scale, sizeof(scale), PMU_FOLDER "/%s/events/%s.scale", pmu->name, name) <= 0)
		return 1;
	return strtod(scale, NULL);
}
