/*
 * A name is tried as one of the kernel's own, as the catalog's, as sysfs's, as a tracepoint and as
 * libpfm4's, in that order. libpfm4 comes last since it is slow to start, and has some of the
 * top-down events wrong.
 */
#include "collect/pmu/resolve.h"

#include <errno.h>
#include <fnmatch.h>
#include <stdio.h>

#include "collect/kernel/tracefs.h"
#include "collect/pmu/pfm.h"
#include "hardware/events.h"

#define NOT_FOUND 1 /* by one way of looking; the next may find it */

/* What other machines have, so that its absence here is no misspelling. */
static const char *const known_pmus[] = {
	"cpu",	 "cpu_core", "cpu_atom", "uncore_*", "amd_*",
	"ibs_*", "arm*",     "msr",	 "power",    "cstate_*",
};
static const char *const known_events[] = { "slots", "topdown-*", "mem-loads", "mem-stores" };

static bool is_among(const char *const *patterns, size_t count, const char *name)
{
	for (size_t i = 0; i < count; i++)
		if (fnmatch(patterns[i], name, 0) == 0)
			return true;
	return false;
}

static struct perf_event_attr *add_instance(struct event_spec *spec, const struct pmu *pmu)
{
	struct event_instance *instance = array_push(&spec->instances);

	instance->attr.size = sizeof(instance->attr);
	if (!pmu)
		return &instance->attr;
	instance->pmu = *pmu;
	if (pmu->is_core)
		spec->kind = EVENT_CORE;
	else
		spec->kind = CPU_COUNT(&pmu->cpus) ? EVENT_UNCORE : EVENT_SOFTWARE;
	return &instance->attr;
}

static void find_pmus(pmu_list *pmus, const char *kind)
{
	char uncore[sizeof(pmus->items->name)];

	if (strcmp(kind, "cpu") == 0)
		pmus_find_core(pmus);
	else
		pmus_find(pmus, kind);
	snprintf(uncore, sizeof(uncore), "uncore_%s", kind);
	if (!pmus->count)
		pmus_find(pmus, uncore);
}

static void note_absent_pmu(struct event_spec *spec, const char *kind)
{
	spec->kind = strncmp(kind, "cpu", strlen("cpu")) == 0 ? EVENT_CORE : EVENT_UNCORE;
	error_set(&spec->absence, ENOENT, "this machine has no PMU called %s", kind);
	error_remedy(&spec->absence, "in a virtual machine, have the host expose the PMU");
}

/* Where cores differ, a generic event says in its upper half which of them it is for. */
static void add_code(struct event_spec *spec, struct event_code code, const struct pmu *core)
{
	struct perf_event_attr *attr = add_instance(spec, core);

	attr->type = code.type;
	attr->config = code.config;
	if (core && code.type == PERF_TYPE_RAW)
		attr->type = core->type;
	else if (core)
		attr->config |= (uint64_t)core->type << PMU_TYPE_SHIFT;
}

static bool cores_differ(void)
{
	pmu_list cores = { 0 };

	pmus_find_core(&cores);

	bool differ = cores.count > 1;

	array_free(&cores);
	return differ;
}

static void add_kernel_event(struct event_spec *spec, struct event_code code)
{
	pmu_list cores = { 0 };

	spec->kind = code.type == PERF_TYPE_SOFTWARE ? EVENT_SOFTWARE : EVENT_CORE;
	if (spec->kind == EVENT_CORE)
		pmus_find_core(&cores);
	if (cores.count < 2)
		add_code(spec, code, NULL);
	else
		array_each(core, &cores)
			add_code(spec, code, core);
	array_free(&cores);
}

/* Succeeds if any of the PMUs knows the terms. Frees the list. */
static int add_encoded(struct event_spec *spec, pmu_list *pmus, const char *terms,
		       struct error *err)
{
	int rc = 0;

	array_each(pmu, pmus) {
		rc = pmu_encode(pmu, terms, add_instance(spec, pmu), err);
		spec->instances.count -= rc < 0;
	}
	array_free(pmus);
	return spec->instances.count ? 0 : rc;
}

static int try_catalog(struct event_spec *spec, const char *name, struct catalog *catalog)
{
	const struct catalog_event *event = catalog_event(catalog, name);
	pmu_list pmus = { 0 };

	if (!event)
		return NOT_FOUND;
	find_pmus(&pmus, event->pmu);
	if (!pmus.count)
		note_absent_pmu(spec, event->pmu);
	add_encoded(spec, &pmus, event->terms, &spec->absence);
	spec->counters = event->counters;
	return 0;
}

/* Several kinds of PMU may use one name, and their counts do not add up: the first kind has it. */
static void keep_first_kind(pmu_list *pmus)
{
	const char *first = pmus->items[0].name;
	size_t length = strcspn(first, "0123456789"), kept = 0;

	array_each(pmu, pmus)
		if (strcspn(pmu->name, "0123456789") == length &&
		    strncmp(pmu->name, first, length) == 0)
			pmus->items[kept++] = *pmu;
	pmus->count = kept;
}

static int try_sysfs(struct event_spec *spec, const char *name, struct error *err)
{
	pmu_list pmus = { 0 };
	bool in_cores = false;

	pmus_find_core(&pmus);
	array_each(core, &pmus)
		in_cores |= pmu_has_event(core, name);
	if (in_cores)
		return add_encoded(spec, &pmus, name, err);
	array_free(&pmus);
	if (is_among(known_events, LENGTH(known_events), name))
		return error_set(&spec->absence, 0, "the kernel offers no event %s here", name);
	pmus_find_with_event(&pmus, name);
	if (!pmus.count)
		return NOT_FOUND;
	keep_first_kind(&pmus);
	return add_encoded(spec, &pmus, name, err);
}

static int try_tracepoint(struct event_spec *spec, const char *name)
{
	char system[EVENT_NAME_BYTES], point[EVENT_NAME_BYTES];
	struct tracefs tracefs;
	int length = 0, rc = 0;

	if (sscanf(name, "%255[a-z0-9_-]:%255[A-Za-z0-9_]%n", system, point, &length) != 2 ||
	    name[length])
		return NOT_FOUND;
	if (tracefs_open(&tracefs, &spec->absence) == 0) {
		const struct tep_event *event = tracefs_event(&tracefs, system, point);

		if (event)
			add_code(spec, (struct event_code){ PERF_TYPE_TRACEPOINT, event->id },
				 NULL);
		else
			rc = NOT_FOUND;
	}
	error_remedy(&spec->absence, "run as root");
	spec->kind = EVENT_SOFTWARE;
	tracefs_close(&tracefs);
	return rc;
}

/* "icx::TOPDOWN:SLOTS_P" is the vendor's "topdown.slots_p". */
static const char *name_from_libpfm(struct catalog *catalog, const char *name)
{
	const char *after_pmu = strstr(name, "::");
	char dotted[EVENT_NAME_BYTES];

	snprintf(dotted, sizeof(dotted), "%s", after_pmu ? after_pmu + strlen("::") : name);

	char *colon = strchr(dotted, ':');

	if (colon)
		*colon = '.';
	return catalog_event_name(catalog, dotted);
}

static int try_libpfm(struct event_spec *spec, const char *name, struct error *err)
{
	struct pfm_encoding encoding;
	const struct pmu *owner = NULL;
	pmu_list pmus = { 0 };
	int rc = pfm_encode(&encoding, name, err);

	if (rc < 0)
		return rc == -ENOENT ? NOT_FOUND : rc;
	pmus_find_all(&pmus);
	array_each(pmu, &pmus)
		if (pmu->type == encoding.type)
			owner = pmu;
	spec->kind = EVENT_CORE;
	spec->instances.count = 0;

	struct perf_event_attr *attr = add_instance(spec, owner);

	attr->type = encoding.type;
	attr->config = encoding.config;
	attr->config1 = encoding.config1;
	attr->config2 = encoding.config2;
	attr->exclude_user = encoding.exclude_user;
	attr->exclude_kernel = encoding.exclude_kernel;
	spec->has_levels = encoding.exclude_user || encoding.exclude_kernel;
	array_free(&pmus);
	return 0;
}

static int try_other_names(struct event_spec *spec, const char *name, struct catalog *catalog,
			   struct error *err)
{
	int rc = try_tracepoint(spec, name);

	if (rc == 0 && spec->instances.count)
		return 0;

	/* Without tracefs, a name of that form may be a tracepoint's, and may as well not be. */
	int as_libpfm = try_catalog(spec, name_from_libpfm(catalog, name), catalog);

	if (as_libpfm == NOT_FOUND)
		as_libpfm = try_libpfm(spec, name, err);
	return as_libpfm == NOT_FOUND ? rc : as_libpfm;
}

int resolve_name(struct event_spec *spec, const char *name, struct catalog *catalog,
		 struct error *err)
{
	const char *canonical = catalog_event_name(catalog, name);
	const struct catalog_event *event = catalog_event(catalog, canonical);
	struct event_code code;

	if (event_parse(&code, name, err) == 0 || event_parse(&code, canonical, err) == 0) {
		add_kernel_event(spec, code);
		spec->counters = event ? event->counters : 0;
		return 0;
	}

	int rc = try_catalog(spec, canonical, catalog);

	if (rc == NOT_FOUND)
		rc = try_sysfs(spec, canonical, err);
	if (rc == NOT_FOUND)
		rc = try_other_names(spec, name, catalog, err);
	if (rc != NOT_FOUND)
		return rc;
	error_set(err, EINVAL, "there is no event called '%s'", name);
	error_remedy(err, "give a name such as cycles, page-faults or sched:sched_switch, a raw "
			  "code such as r01c2, or cpu/event=0xc2,umask=1/; --metrics loads a "
			  "vendor's names");
	return -EINVAL;
}

/* The first term may be an event's name, which the others then change. The caller frees it. */
static char *expand_terms(struct event_spec *spec, const struct pmu *pmu, const char *terms,
			  struct catalog *catalog)
{
	const char *rest = strchrnul(terms, ',');
	char first[EVENT_NAME_BYTES];
	struct event_code code;
	struct error ignored;

	snprintf(first, sizeof(first), "%.*s", (int)(rest - terms), terms);
	if (strchr(first, '=') || pmu_has_event(pmu, first))
		return alloc_string(terms);
	if (event_parse(&code, first, &ignored) == 0 && code.type == PERF_TYPE_RAW)
		return alloc_printf("config=%#llx%s", (unsigned long long)code.config, rest);

	const char *name = catalog_event_name(catalog, first);
	const struct catalog_event *event = catalog_event(catalog, name);

	spec->counters = event ? event->counters : 0;
	if (strcmp(name, "cycles") == 0 && !event)
		name = pmu_has_event(pmu, "cpu_cycles") ? "cpu_cycles" : "cpu-cycles";
	return alloc_printf("%s%s", event ? event->terms : name, rest);
}

int resolve_terms(struct event_spec *spec, const char *pmu, const char *terms,
		  struct catalog *catalog, struct error *err)
{
	pmu_list pmus = { 0 };
	struct event_code code;

	find_pmus(&pmus, pmu);
	if (!pmus.count && is_among(known_pmus, LENGTH(known_pmus), pmu)) {
		note_absent_pmu(spec, pmu);
		return 0;
	}
	if (!pmus.count) {
		error_set(err, EINVAL, "there is no PMU called '%s'", pmu);
		error_remedy(err, "this machine's are listed in " PMU_FOLDER);
		return -EINVAL;
	}
	if (pmus.items[0].is_core && event_parse(&code, terms, err) == 0 &&
	    code.type != PERF_TYPE_SOFTWARE) {
		array_each(core, &pmus)
			add_code(spec, code, cores_differ() ? core : NULL);
		array_free(&pmus);
		return 0;
	}

	char *expanded = expand_terms(spec, &pmus.items[0], terms, catalog);
	int rc = add_encoded(spec, &pmus, expanded, err);

	free(expanded);
	return rc;
}
