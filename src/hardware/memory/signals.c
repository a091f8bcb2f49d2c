#include "hardware/memory/signals.h"

#include <ctype.h>
#include <fnmatch.h>

#include "hardware/metrics/spelling.h"

#define IMC "uncore_imc"
#define IMC_FREE "uncore_imc_free_running"
#define CAS "unc_m_cas_count"
#define BYTES_SUFFIX " bytes"
#define UMASK_SHIFT 8
#define LONGEST_NAME 128

/* clang-format off */
const struct signal_set dram_sets[] = {
	{ "skx clx", IMC, { { CAS ".rd", 0x0304 }, { CAS ".wr", 0x0c04 }, { CAS ".all", 0x0f04 } } },
	{ "icx", IMC, { { CAS ".rd", 0x0f04 }, { CAS ".wr", 0x3004 }, { CAS ".all", 0x3f04 } } },
	{ "spr emr", IMC, { { CAS ".rd", 0xcf05 }, { CAS ".wr", 0xf005 }, { CAS ".all", 0xff05 } } },
	{ "gnr", IMC, { { CAS "_sch0.rd", 0xcf05 }, { CAS "_sch1.rd", 0xcf06 },
			{ CAS "_sch0.wr", 0xf005 }, { CAS "_sch1.wr", 0xf006 },
			{ CAS "_sch0.all", 0xff05 }, { CAS "_sch1.all", 0xff06 } } },
	{ NULL, "amd_umc", { { "umc_cas_cmd.rd", 0x10a }, { "umc_cas_cmd.wr", 0x20a },
			     { "umc_cas_cmd.all", 0x00a } } },
	/* Other servers, and then clients, by the kernel's names. */
	{ NULL, IMC, { { "cas_count_read_sch0", 0 }, { "cas_count_read_sch1", 0 },
		       { "cas_count_write_sch0", 0 }, { "cas_count_write_sch1", 0 } } },
	{ NULL, IMC, { { "cas_count_read", 0 }, { "cas_count_write", 0 } } },
	{ NULL, IMC, { { "data_reads", 0 }, { "data_writes", 0 } } },
	/* By name only: Ice Lake's encodings count queue cycles on Sapphire Rapids. */
	{ NULL, IMC_FREE, { { "data_read", 0 }, { "data_write", 0 } } },
	{ NULL, IMC_FREE, { { "read", 0 }, { "write", 0 } } },
	{ 0 },
};

const struct signal_set upi_set = {
	NULL, "uncore_upi", { { "unc_upi_txl_flits.all_data", 0x0f02 },
			      { "unc_upi_txl_flits.non_data", 0x9702 },
			      { "unc_upi_clockticks", 0x01 }, { "unc_upi_l1_power_cycles", 0x21 } },
};

static const struct family {
	const char *pattern;
	enum signal signal;
	unsigned parts;
	const char *pmu; /* a word in its PMU's name, if the event's own name says too little */
} families[] = {
	{ CAS ".rd", SIGNAL_DRAM_READ, 1, NULL },
	{ CAS ".wr", SIGNAL_DRAM_WRITE, 1, NULL },
	{ CAS ".all", SIGNAL_DRAM_BOTH, 1, NULL },
	{ CAS "_sch[01].rd", SIGNAL_DRAM_READ, 2, NULL },
	{ CAS "_sch[01].wr", SIGNAL_DRAM_WRITE, 2, NULL },
	{ CAS "_sch[01].all", SIGNAL_DRAM_BOTH, 2, NULL },
	{ "umc_cas_cmd.rd", SIGNAL_DRAM_READ, 1, NULL },
	{ "umc_cas_cmd.wr", SIGNAL_DRAM_WRITE, 1, NULL },
	{ "umc_cas_cmd.all", SIGNAL_DRAM_BOTH, 1, NULL },
	{ "cas_count_read_sch[01]", SIGNAL_DRAM_READ, 2, NULL },
	{ "cas_count_write_sch[01]", SIGNAL_DRAM_WRITE, 2, NULL },
	{ "cas_count_read", SIGNAL_DRAM_READ, 1, NULL },
	{ "cas_count_write", SIGNAL_DRAM_WRITE, 1, NULL },
	{ "llc_misses.mem_read", SIGNAL_DRAM_READ, 1, NULL },
	{ "llc_misses.mem_write", SIGNAL_DRAM_WRITE, 1, NULL },
	{ "data_read?(s)", SIGNAL_DRAM_READ, 1, NULL },
	{ "data_write?(s)", SIGNAL_DRAM_WRITE, 1, NULL },
	{ "data_total", SIGNAL_DRAM_BOTH, 1, "imc" },
	{ "read", SIGNAL_DRAM_READ, 1, "imc" },
	{ "write", SIGNAL_DRAM_WRITE, 1, "imc" },
	{ "unc_mc[01]_rdcas_count_freerun", SIGNAL_DRAM_READ, 2, NULL },
	{ "unc_mc[01]_wrcas_count_freerun", SIGNAL_DRAM_WRITE, 2, NULL },
	{ "@(local|remote)_processor_read_data_beats_cs*", SIGNAL_DRAM_READ, FABRIC_CHANNELS, NULL },
	{ "@(local|remote)_processor_write_data_beats_cs*", SIGNAL_DRAM_WRITE, FABRIC_CHANNELS, NULL },
	{ "unc_upi_txl_flits.all_data", SIGNAL_UPI_DATA, 1, NULL },
	{ "unc_upi_txl_flits.non_data", SIGNAL_UPI_CONTROL, 1, NULL },
	{ "unc_upi_clockticks", SIGNAL_UPI_CLOCKS, 1, NULL },
	{ "unc_upi_l1_power_cycles", SIGNAL_UPI_ASLEEP, 1, NULL },
	{ "aperf", SIGNAL_APERF, 1, "msr" },
	{ "mperf", SIGNAL_MPERF, 1, "msr" },
	{ "tsc", SIGNAL_TSC, 1, "msr" },
};
/* clang-format on */

bool signal_set_fits(const struct signal_set *set, const struct cpu_model *model)
{
	return !set->cpus || (model && strstr(set->cpus, model->code));
}

bool fabric_fits(const struct cpu_model *model)
{
	return model && strcmp(model->code, "zen4") == 0;
}

void fabric_event(struct arena *arena, unsigned channel, unsigned index, const char **name,
		  const char **terms)
{
	static const struct signal_event kinds[FABRIC_CHANNEL_EVENTS] = {
		{ "local_processor_read", 0x7fe },
		{ "local_processor_write", 0x7ff },
		{ "remote_processor_read", 0xbfe },
		{ "remote_processor_write", 0xbff },
	};

	*name = arena_printf(arena, "%s_data_beats_cs%u", kinds[index].name, channel);
	*terms = arena_printf(arena, "event=%#x,umask=%#x", 0x1f + 0x40 * channel,
			      (unsigned)kinds[index].config);
}

/* 0 if some term changes what is counted. */
static uint64_t config_of(const struct spelling *spelling)
{
	uint64_t config = 0;

	for (size_t i = 0; i < spelling->term_count; i++) {
		const char *key = spelling->terms[i].key;
		uint64_t value = spelling->terms[i].value;

		if (strcmp(key, "event") == 0 || strcmp(key, "config") == 0)
			config |= value;
		else if (strcmp(key, "umask") == 0 || strcmp(key, "rdwrmask") == 0)
			config |= value << UMASK_SHIFT;
		else if (value)
			return 0;
	}
	return config;
}

/* perf takes "imc" and "uncore_imc_3" alike for "uncore_imc". */
static bool is_of_kind(const char *pmu, const char *kind)
{
	const char *word = strchr(kind, '_') + 1, *found = strstr(pmu, word);

	return found && fnmatch("?(_+([0-9]))", found + strlen(word), FNM_EXTMATCH) == 0;
}

static const char *name_in(const struct signal_set *set, const char *pmu, uint64_t config)
{
	for (const struct signal_event *event = set->events; event->name; event++)
		if (config && event->config == config && is_of_kind(pmu, set->pmu))
			return event->name;
	return NULL;
}

static const char *name_of_raw(const struct spelling *spelling, const struct cpu_model *model,
			       bool *needs_model)
{
	uint64_t config = config_of(spelling);

	for (const struct signal_set *set = dram_sets; set->pmu; set++) {
		const char *name = name_in(set, spelling->pmu, config);

		if (name && signal_set_fits(set, model))
			return name;
		*needs_model |= name && !model;
	}
	return name_in(&upi_set, spelling->pmu, config);
}

static bool find_family(const char *name, const char *pmu, struct signal_meaning *meaning)
{
	for (unsigned i = 0; i < LENGTH(families); i++) {
		const struct family *family = &families[i];

		if (fnmatch(family->pattern, name, FNM_EXTMATCH) == 0 &&
		    (!family->pmu || strstr(pmu, family->pmu))) {
			*meaning = (struct signal_meaning){ family->signal, i, family->parts, 1 };
			return true;
		}
	}
	return false;
}

static enum signal_match match(const struct spelling *spelling, const struct cpu_model *model,
			       struct signal_meaning *meaning)
{
	const char *name = spelling->term_count ? NULL : spelling->base;
	const char *pmu = spelling->pmu ?: "";
	bool needs_model = false;

	if (!spelling->base && *pmu)
		name = name_of_raw(spelling, model, &needs_model);
	if (!name || !find_family(name, pmu, meaning))
		return needs_model ? MATCH_NEEDS_MODEL : MATCH_NONE;
	/* Each way to write an event is a family of its own. Single instances come last. */
	if (*pmu)
		meaning->family +=
			LENGTH(families) *
			(1 + !spelling->base + 2 * !!isdigit((unsigned char)pmu[strlen(pmu) - 1]));
	return MATCH_FOUND;
}

enum signal_match signal_of(const char *event, const struct cpu_model *model,
			    struct signal_meaning *meaning)
{
	struct arena arena = { 0 };
	struct spelling spelling = { 0 };
	char *text = spelling_lower(&arena, event), *suffix = strstr(text, BYTES_SUFFIX);
	enum signal_match result = MATCH_NONE;

	if (suffix)
		*suffix = '\0';
	if (strlen(text) <= LONGEST_NAME && spelling_parse(&spelling, &arena, text))
		result = match(&spelling, model, meaning);
	if (result == MATCH_FOUND && meaning->signal <= SIGNAL_DRAM_BOTH && !suffix)
		meaning->scale = LINE_BYTES;
	arena_free(&arena);
	return result;
}
