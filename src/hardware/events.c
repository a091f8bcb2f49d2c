#include "hardware/events.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <stdbool.h>

#include "base/array.h"

#define RAW_DIGITS 16
#define ACCESS(operation, result) \
	(PERF_COUNT_HW_CACHE_OP_##operation << 8 | PERF_COUNT_HW_CACHE_RESULT_##result << 16)

struct name {
	const char *text;
	uint64_t config;
};

static const struct name generic[] = {
	{ "cycles", PERF_COUNT_HW_CPU_CYCLES },
	{ "cpu-cycles", PERF_COUNT_HW_CPU_CYCLES },
	{ "instructions", PERF_COUNT_HW_INSTRUCTIONS },
	{ "cache-references", PERF_COUNT_HW_CACHE_REFERENCES },
	{ "cache-misses", PERF_COUNT_HW_CACHE_MISSES },
	{ "branches", PERF_COUNT_HW_BRANCH_INSTRUCTIONS },
	{ "branch-instructions", PERF_COUNT_HW_BRANCH_INSTRUCTIONS },
	{ "branch-misses", PERF_COUNT_HW_BRANCH_MISSES },
	{ "bus-cycles", PERF_COUNT_HW_BUS_CYCLES },
	{ "stalled-cycles-frontend", PERF_COUNT_HW_STALLED_CYCLES_FRONTEND },
	{ "stalled-cycles-backend", PERF_COUNT_HW_STALLED_CYCLES_BACKEND },
	{ "idle-cycles-frontend", PERF_COUNT_HW_STALLED_CYCLES_FRONTEND },
	{ "idle-cycles-backend", PERF_COUNT_HW_STALLED_CYCLES_BACKEND },
	{ "ref-cycles", PERF_COUNT_HW_REF_CPU_CYCLES },
};

static const struct name software[] = {
	{ "cpu-clock", PERF_COUNT_SW_CPU_CLOCK },
	{ "task-clock", PERF_COUNT_SW_TASK_CLOCK },
	{ "page-faults", PERF_COUNT_SW_PAGE_FAULTS },
	{ "faults", PERF_COUNT_SW_PAGE_FAULTS },
	{ "minor-faults", PERF_COUNT_SW_PAGE_FAULTS_MIN },
	{ "major-faults", PERF_COUNT_SW_PAGE_FAULTS_MAJ },
	{ "context-switches", PERF_COUNT_SW_CONTEXT_SWITCHES },
	{ "cs", PERF_COUNT_SW_CONTEXT_SWITCHES },
	{ "cpu-migrations", PERF_COUNT_SW_CPU_MIGRATIONS },
	{ "migrations", PERF_COUNT_SW_CPU_MIGRATIONS },
	{ "alignment-faults", PERF_COUNT_SW_ALIGNMENT_FAULTS },
	{ "emulation-faults", PERF_COUNT_SW_EMULATION_FAULTS },
};

/* A cache event is one of these, a hyphen, and one of the accesses. */
static const struct name caches[] = {
	{ "L1-dcache", PERF_COUNT_HW_CACHE_L1D }, { "L1-icache", PERF_COUNT_HW_CACHE_L1I },
	{ "LLC", PERF_COUNT_HW_CACHE_LL },	  { "dTLB", PERF_COUNT_HW_CACHE_DTLB },
	{ "iTLB", PERF_COUNT_HW_CACHE_ITLB },	  { "branch", PERF_COUNT_HW_CACHE_BPU },
	{ "node", PERF_COUNT_HW_CACHE_NODE },
};

static const struct name accesses[] = {
	{ "loads", ACCESS(READ, ACCESS) },	    { "load-misses", ACCESS(READ, MISS) },
	{ "stores", ACCESS(WRITE, ACCESS) },	    { "store-misses", ACCESS(WRITE, MISS) },
	{ "prefetches", ACCESS(PREFETCH, ACCESS) }, { "prefetch-misses", ACCESS(PREFETCH, MISS) },
};

static const struct name *find(const struct name *names, size_t count, const char *text)
{
	for (size_t i = 0; i < count; i++)
		if (strcasecmp(names[i].text, text) == 0)
			return &names[i];
	return NULL;
}

const char *event_generic_name(struct event_code code)
{
	bool is_hardware = code.type == PERF_TYPE_HARDWARE;
	const struct name *names = is_hardware ? generic : software;
	size_t count = is_hardware			 ? LENGTH(generic)
		       : code.type == PERF_TYPE_SOFTWARE ? LENGTH(software)
							 : 0;

	/* The high half is a hybrid CPU's type of core. */
	for (size_t i = 0; i < count; i++)
		if (names[i].config == (uint32_t)code.config)
			return names[i].text;
	return NULL;
}

static bool parse_generic(struct event_code *code, const char *text)
{
	const struct name *event = find(generic, LENGTH(generic), text);
	uint32_t type = event ? PERF_TYPE_HARDWARE : PERF_TYPE_SOFTWARE;

	if (!event)
		event = find(software, LENGTH(software), text);
	if (event)
		*code = (struct event_code){ type, event->config };
	return event != NULL;
}

static bool parse_cache(struct event_code *code, const char *text)
{
	for (const struct name *cache = caches; cache < caches + LENGTH(caches); cache++) {
		size_t length = strlen(cache->text);

		if (strncasecmp(text, cache->text, length) != 0 || text[length] != '-')
			continue;

		const struct name *access = find(accesses, LENGTH(accesses), text + length + 1);

		if (access)
			*code = (struct event_code){ PERF_TYPE_HW_CACHE,
						     cache->config | access->config };
		return access != NULL;
	}
	return false;
}

static bool parse_raw(struct event_code *code, const char *text)
{
	if (text[0] != 'r')
		return false;

	const char *hex = text + (strncmp(text, "r0x", strlen("r0x")) == 0 ? strlen("r0x") : 1);
	size_t digits = strspn(hex, "0123456789abcdefABCDEF");

	if (!digits || digits > RAW_DIGITS || hex[digits])
		return false;
	*code = (struct event_code){ PERF_TYPE_RAW, strtoull(hex, NULL, 16) };
	return true;
}

int event_parse(struct event_code *code, const char *name, struct error *err)
{
	if (parse_generic(code, name) || parse_cache(code, name) || parse_raw(code, name))
		return 0;
	error_set(err, EINVAL, "there is no hardware event called '%s'", name);
	error_remedy(err, "give one of perf's generic names, such as cycles, branch-misses or "
			  "LLC-load-misses, or a raw code such as r01c2");
	return -EINVAL;
}
