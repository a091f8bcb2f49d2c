/*
 * Events by name. A changed event is called base:term=value:k, with its terms in order, and one
 * that only a PMU knows is called pmu/terms/. Neither form depends on which files are loaded, so a
 * name that was recorded means the same on a machine without them.
 */
#include <ctype.h>

#include "hardware/metrics/spelling.h"
#include "hardware/metrics/store.h"

#define CORE_PMU "cpu"

static const struct synonym {
	const char *spelling, *name;
} aliases[] = {
	{ "cpu-cycles", "cycles" },
	{ "cpu_cycles", "cycles" },
	{ "cpu_clk_unhalted.thread", "cycles" },
	{ "cpu_clk_unhalted.thread_p", "cycles" },
	{ "cpu_clk_unhalted.core", "cycles" },
	{ "ls_not_halted_cyc", "cycles" },
	{ "inst_retired", "instructions" },
	{ "inst_retired.any", "instructions" },
	{ "inst_retired.any_p", "instructions" },
	{ "ex_ret_instr", "instructions" },
	{ "cpu_clk_unhalted.ref_tsc", "ref-cycles" },
	{ "cpu_clk_unhalted.thread_p_any", "cpu_clk_unhalted.thread_any" },
	{ "cpu_clk_thread_unhalted.ref_xclk", "cpu_clk_unhalted.ref_xclk" },
	{ "cpu_clk_thread_unhalted.one_thread_active", "cpu_clk_unhalted.one_thread_active" },
	{ "topdown.slots", "slots" },
	{ "perf_metrics.retiring", "topdown-retiring" },
	{ "perf_metrics.bad_speculation", "topdown-bad-spec" },
	{ "perf_metrics.frontend_bound", "topdown-fe-bound" },
	{ "perf_metrics.backend_bound", "topdown-be-bound" },
	{ "perf_metrics.heavy_operations", "topdown-heavy-ops" },
	{ "perf_metrics.branch_mispredicts", "topdown-br-mispredict" },
	{ "perf_metrics.fetch_latency", "topdown-fetch-lat" },
	{ "perf_metrics.memory_bound", "topdown-mem-bound" },
	{ "tsc", "msr/tsc/" },
};

/* The PMUs that are not called uncore_ and then the vendor's name for them. */
static const struct synonym pmu_kinds[] = {
	{ "upi ll", "uncore_upi" }, { "qpi ll", "uncore_qpi" }, { "cbo", "uncore_cbox" },
	{ "sbo", "uncore_sbox" },   { "ncu", "uncore_clock" },	{ "l3pmc", "amd_l3" },
	{ "dfpmc", "amd_df" },	    { "umcpmc", "amd_umc" },
};

static const char *const whole_pmu_names[] = { "cpu",  "arm",	"uncore_", "amd_",
					       "ibs_", "power", "msr",	   "cstate_" };

static bool starts_with(const char *text, const char *prefix)
{
	return strncmp(text, prefix, strlen(prefix)) == 0;
}

static const char *synonym_of(const struct synonym *list, size_t count, const char *spelling)
{
	for (size_t i = 0; i < count; i++)
		if (strcmp(list[i].spelling, spelling) == 0)
			return list[i].name;
	return spelling;
}

const char *catalog_pmu_kind(struct catalog *catalog, const char *unit)
{
	const char *kind =
		synonym_of(pmu_kinds, LENGTH(pmu_kinds), spelling_lower(&catalog->arena, unit));

	for (size_t i = 0; i < LENGTH(whole_pmu_names); i++)
		if (starts_with(kind, whole_pmu_names[i]))
			return kind;
	return arena_printf(&catalog->arena, "uncore_%s", kind);
}

static bool is_core_pmu(const char *pmu)
{
	return !pmu || starts_with(pmu, CORE_PMU) || starts_with(pmu, "armv");
}

static bool kernel_names(const char *name)
{
	return strcmp(name, "cycles") == 0 || strcmp(name, "instructions") == 0 ||
	       strcmp(name, "ref-cycles") == 0 || strcmp(name, "slots") == 0 ||
	       starts_with(name, "topdown-");
}

/* Equal for any two spellings that program a counter alike. */
static const char *encoding_of(struct catalog *catalog, const struct spelling *spelling)
{
	struct spelling set = {};

	for (size_t i = 0; i < spelling->term_count; i++)
		if (spelling->terms[i].value)
			spelling_set(&set, spelling->terms[i].key, spelling->terms[i].value);
	return spelling_terms(&set, &catalog->arena, ",");
}

/* Turns rNNNN into terms. Bits that only say when to count are dropped, as the kernel does. */
static void decode_raw(struct spelling *spelling, enum cpu_vendor vendor)
{
	const char *base = spelling->base;
	char *end;

	if (!base || base[0] != 'r' || !isxdigit((unsigned char)base[1]))
		return;

	uint64_t config = strtoull(base + 1, &end, 16);

	if (*end)
		return;
	spelling->base = NULL;
	if (vendor == VENDOR_ARM) {
		spelling_set(spelling, "event", config);
		return;
	}
	spelling_set(spelling, "event", (config & 0xff) | (config >> 32) << 8);
	spelling_set(spelling, "umask", config >> 8 & 0xff);
	spelling_set(spelling, "edge", config >> 18 & 1);
	spelling_set(spelling, "any", config >> 21 & 1);
	spelling_set(spelling, "inv", config >> 23 & 1);
	spelling_set(spelling, "cmask", config >> 24 & 0xff);
}

/* Whether its name says all that its PMU does: true of cha/unc_cha_x/, but not of cha_0/. */
static bool pmu_is_implied(const struct spelling *spelling)
{
	if (is_core_pmu(spelling->pmu))
		return true;
	return spelling->base && starts_with(spelling->base, "unc_") && *spelling->pmu &&
	       !isdigit((unsigned char)spelling->pmu[strlen(spelling->pmu) - 1]);
}

static const char *canonical(struct catalog *catalog, const char *text)
{
	struct arena *arena = &catalog->arena;
	struct spelling spelling;

	if (!spelling_parse(&spelling, arena, text) || !pmu_is_implied(&spelling))
		return text;
	decode_raw(&spelling, catalog->row->model.vendor);
	if (!spelling.base) {
		const char **name =
			find_named(&catalog->encodings, encoding_of(catalog, &spelling));

		if (!name)
			return text;
		spelling.base = *name;
		spelling.term_count = 0;
	}
	return arena_printf(arena, "%s%s%s%s%s",
			    synonym_of(aliases, LENGTH(aliases), spelling.base),
			    spelling.term_count ? ":" : "", spelling_terms(&spelling, arena, ":"),
			    spelling.user_only ? ":u" : "", spelling.kernel_only ? ":k" : "");
}

const char *catalog_event_name(struct catalog *catalog, const char *spelling)
{
	const char **known = find_named(&catalog->names, spelling);

	if (known)
		return *known;

	char *text = spelling_lower(&catalog->arena, spelling);

	for (char *at = text; (at = strchr(at, '@'));)
		*at = '/';

	const char *name = canonical(catalog, text);

	*get_named(&catalog->names, spelling, const char *) = name;
	return name;
}

void catalog_add_event(struct catalog *catalog, const struct catalog_event *event)
{
	const char *name = catalog_event_name(catalog, event->name);
	struct catalog_event *kept = get_named(&catalog->events, name, struct catalog_event);
	struct spelling spelling;

	if (kept->name)
		return;
	*kept = *event;
	kept->name = name;
	if (!event->terms || !is_core_pmu(event->pmu) ||
	    !spelling_parse(&spelling, &catalog->arena, event->terms))
		return;

	const char *encoding = encoding_of(catalog, &spelling);

	if (*encoding && !find_named(&catalog->encodings, encoding))
		*get_named(&catalog->encodings, encoding, const char *) = name;
}

/* The base's terms, with the spelling's own on top. */
static const char *changed_terms(struct catalog *catalog, const struct catalog_event *base,
				 const struct spelling *changes)
{
	struct spelling whole;

	if (!base->terms || !spelling_parse(&whole, &catalog->arena, base->terms))
		return NULL;
	for (size_t i = 0; i < changes->term_count; i++) {
		struct term term = changes->terms[i];

		if (strcmp(term.key, "filter1") == 0)
			term = (struct term){ "config1", term.value << 32 };
		else if (strcmp(term.key, "cmask") == 0 && starts_with(base->pmu, "uncore_"))
			term.key = "thresh";
		if (!spelling_set(&whole, term.key, term.value))
			return NULL;
	}
	return spelling_terms(&whole, &catalog->arena, ",");
}

static const struct catalog_event *derive(struct catalog *catalog, const char *name)
{
	struct catalog_event event = {};
	struct spelling spelling;

	if (!strpbrk(name, ":/") || !spelling_parse(&spelling, &catalog->arena, name))
		return NULL;

	const struct catalog_event *base =
		spelling.base ? find_named(&catalog->events, spelling.base) : NULL;

	if (base) {
		event = *base;
		event.terms = changed_terms(catalog, base, &spelling);
	} else if (spelling.pmu) {
		const char *inside = strchr(name, '/') + 1;

		event.terms =
			arena_printf(&catalog->arena, "%.*s", (int)strcspn(inside, "/"), inside);
	}
	if (!event.terms)
		return NULL;
	if (spelling.pmu)
		event.pmu = catalog_pmu_kind(catalog, spelling.pmu);
	event.name = arena_string(&catalog->arena, name);
	event.user_only = spelling.user_only;
	event.kernel_only = spelling.kernel_only;

	struct catalog_event *kept = get_named(&catalog->events, name, struct catalog_event);

	*kept = event;
	return kept;
}

const struct catalog_event *catalog_event(struct catalog *catalog, const char *name)
{
	const struct catalog_event *event = find_named(&catalog->events, name);

	if (kernel_names(name))
		return NULL;
	return event && event->terms ? event : derive(catalog, name);
}
