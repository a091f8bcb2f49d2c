#include "hardware/metrics/models.h"

#include <regex.h>
#include <strings.h>

#define MIDR_REVISION 0x00f0000fULL /* the variant and the revision */
#define LONGEST_PATTERN 256
#define INTEL "GenuineIntel-6-"
#define AMD "AuthenticAMD-"

/* The first match wins. */
static const struct model_row models[] = {
	{ { "Skylake", "skl", VENDOR_INTEL, 4, 4, 8 },
	  INTEL "(4E|5E|8E|9E|A5|A6)",
	  INTEL "5E-3",
	  { &intel_common, &skylake } },
	{ { "Cascade Lake", "clx", VENDOR_INTEL, 4, 4, 8 },
	  INTEL "55-[5-9A-F]",
	  INTEL "55-7",
	  { &intel_common, &skylake, &skylake_server } },
	{ { "Skylake-SP", "skx", VENDOR_INTEL, 4, 4, 8 },
	  INTEL "55",
	  INTEL "55-4",
	  { &intel_common, &skylake, &skylake_server } },
	{ { "Ice Lake", "icl", VENDOR_INTEL, 5, 8, 8 },
	  INTEL "7[DE]",
	  INTEL "7E-5",
	  { &intel_common, &slots_group, &ice_lake, &ice_lake_client } },
	{ { "Ice Lake-SP", "icx", VENDOR_INTEL, 5, 8, 8 },
	  INTEL "6[AC]",
	  INTEL "6A-6",
	  { &intel_common, &slots_group, &ice_lake, &ice_lake_server } },
	{ { "Sapphire Rapids", "spr", VENDOR_INTEL, 6, 8, 8 },
	  INTEL "8F",
	  INTEL "8F-8",
	  { &intel_common, &slots_group, &sapphire_rapids } },
	{ { "Emerald Rapids", "emr", VENDOR_INTEL, 6, 8, 8 },
	  INTEL "CF",
	  INTEL "CF-2",
	  { &intel_common, &slots_group, &sapphire_rapids } },
	{ { "Granite Rapids", "gnr", VENDOR_INTEL, 6, 8, 8 },
	  INTEL "A[DE]",
	  INTEL "AD-1",
	  { &intel_common, &slots_group, &sapphire_rapids, &granite_rapids } },
	{ { "Zen 4", "zen4", VENDOR_AMD, 6, 6, 6 },
	  AMD "25(-[136-9A-F][0-9A-F](-.*)?)?$",
	  AMD "25-11-1",
	  { &zen, &zen4 } },
	{ { "Zen 5", "zen5", VENDOR_AMD, 8, 6, 6 },
	  AMD "26(-[0-467]?[0-9A-F](-.*)?)?$",
	  AMD "26-2-1",
	  { &zen, &zen5 } },
	{ { "Neoverse N1", "n1", VENDOR_ARM, 4, 6, 6 },
	  "0x410fd0c0",
	  "0x413fd0c1",
	  { &arm_stalls, &neoverse } },
	{ { "Neoverse N2", "n2", VENDOR_ARM, 5, 6, 6 },
	  "0x410fd493",
	  "0x410fd493",
	  { &neoverse, &neoverse_slots } },
	{ { "Neoverse N2 before r0p3", "n2-early", VENDOR_ARM, 5, 6, 6 },
	  "0x410fd490",
	  "0x410fd490",
	  { &neoverse, &neoverse_slots, &neoverse_n2_early } },
	{ { "Neoverse V1", "v1", VENDOR_ARM, 8, 6, 6 },
	  "0x410fd400",
	  "0x411fd401",
	  { &neoverse, &neoverse_slots, &neoverse_v1 } },
	{ { "Neoverse V2", "v2", VENDOR_ARM, 8, 6, 6 },
	  "0x410fd4f0",
	  "0x410fd4f0",
	  { &neoverse, &neoverse_slots } },
};

static const struct model_row unknown = { .layers = { &kernel_topdown } };
static const struct model_row unknown_arm = { .model.vendor = VENDOR_ARM,
					      .layers = { &arm_stalls } };

static bool read_midr(const char *text, uint64_t *midr)
{
	char *end;

	*midr = strtoull(text, &end, 16);
	return strncasecmp(text, "0x", 2) == 0 && !*end;
}

/* No vendor counts, refers back, repeats a group or anchors within. Each can explode regcomp(). */
static bool is_tame(const char *pattern)
{
	char before = '\0';

	for (const char *at = pattern; *at; before = *at++)
		if (strchr("{\\", *at) || (strchr("+*", *at) && before != ']' && before != '.') ||
		    (*at == '^' && before != '[') || (*at == '$' && at[1]))
			return false;
	return strlen(pattern) <= LONGEST_PATTERN;
}

bool cpu_id_matches(const char *id, const char *pattern)
{
	uint64_t midr, earliest;
	regex_t compiled;

	if (read_midr(pattern, &earliest))
		return read_midr(id, &midr) && !((midr ^ earliest) & ~MIDR_REVISION) &&
		       midr >= earliest;

	if (!is_tame(pattern))
		return false;

	char *whole = alloc_printf("^(%s)(-[0-9A-F]+)?$", pattern);
	bool matches = false;

	if (regcomp(&compiled, whole, REG_EXTENDED | REG_ICASE | REG_NOSUB) == 0) {
		matches = regexec(&compiled, id, 0, NULL, 0) == 0;
		regfree(&compiled);
	}
	free(whole);
	return matches;
}

const struct model_row *model_row_find(const char *id)
{
	uint64_t midr;

	if (!id)
		return &unknown;
	for (const struct model_row *row = models; row < models + LENGTH(models); row++)
		if (strcasecmp(id, row->model.code) == 0 || cpu_id_matches(id, row->pattern))
			return row;
	return read_midr(id, &midr) ? &unknown_arm : &unknown;
}

const struct cpu_model *cpu_model_find(const char *id)
{
	const struct cpu_model *model = &model_row_find(id)->model;

	return model->name ? model : NULL;
}

const struct cpu_model *cpu_model_at(size_t index)
{
	return index < LENGTH(models) ? &models[index].model : NULL;
}

const struct model_row *model_row_at(size_t index)
{
	static const struct model_row *const others[] = { &unknown, &unknown_arm };

	if (index < LENGTH(models))
		return &models[index];
	return index - LENGTH(models) < LENGTH(others) ? others[index - LENGTH(models)] : NULL;
}

const char *model_formula(const struct model_row *row, const char *name)
{
	for (size_t i = MODEL_LAYERS; i-- > 0;)
		for (const struct formula_row *at = row->layers[i] ? row->layers[i]->formulas
								   : NULL;
		     at && at->name; at++)
			if (at->formula && strcmp(at->name, name) == 0)
				return at->formula;
	return NULL;
}
