/* Intel's and Linux's files describe an event with the same fields, all of them strings. */
#include <ctype.h>
#include <strings.h>

#include "hardware/metrics/spelling.h"
#include "hardware/metrics/translate.h"

#define CYCLES_CODE 0x3c
#define INSTRUCTIONS_CODE 0xc0
#define FIXED_CYCLES_UMASK 2
#define UNCORE_FIXED_CODE 0xff

static const struct {
	const char *field, *term;
} plain_fields[] = {
	{ "EdgeDetect", "edge" },	{ "Invert", "inv" },
	{ "AnyThread", "any" },		{ "PortMask", "ch_mask" },
	{ "FCMask", "fc_mask" },	{ "RdWrMask", "rdwrmask" },
	{ "EnAllCores", "enallcores" }, { "EnAllSlices", "enallslices" },
	{ "SliceId", "sliceid" },	{ "ThreadMask", "threadmask" },
	{ "ConfigCode", "config" },
};

/* The extra registers, by their address. */
static const struct {
	uint64_t address;
	const char *term;
} registers[] = {
	{ 0x1a6, "offcore_rsp" },
	{ 0x1a7, "offcore_rsp" },
	{ 0x3f6, "ldlat" },
	{ 0x3f7, "frontend" },
};

/* Of a list, such as the two codes of an offcore event, the first. */
static uint64_t number_field(const json_t *event, const char *key)
{
	return strtoull(text_field(event, key), NULL, 0);
}

static void set_unless_zero(struct spelling *terms, const char *key, uint64_t value)
{
	if (value)
		spelling_set(terms, key, value);
}

static void set_core_terms(struct spelling *terms, const json_t *event, const char *name)
{
	uint64_t code = number_field(event, "EventCode");
	uint64_t umask = number_field(event, "UMask") | number_field(event, "UMaskExt") << 8;

	/* Fixed counters are listed under code 0, but any counter can count these two. */
	if (!code && umask == FIXED_CYCLES_UMASK) {
		code = CYCLES_CODE;
		umask = 0;
	} else if (!code && strcmp(name, "instructions") == 0) {
		code = INSTRUCTIONS_CODE;
		umask = 0;
	}
	spelling_set(terms, "event", code);
	set_unless_zero(terms, "umask", umask);
	set_unless_zero(terms, "cmask", number_field(event, "CounterMask"));
	for (size_t i = 0; i < LENGTH(registers); i++)
		if (number_field(event, "MSRIndex") == registers[i].address)
			set_unless_zero(terms, registers[i].term, number_field(event, "MSRValue"));
}

static void set_uncore_terms(struct spelling *terms, const json_t *event)
{
	uint64_t code = number_field(event, "EventCode") | number_field(event, "ExtSel") << 8;
	uint64_t umask = number_field(event, "UMask");

	if (strcasecmp(text_field(event, "Counter"), "fixed") == 0) {
		spelling_set(terms, "event", UNCORE_FIXED_CODE);
		return;
	}
	/* Where there are port masks, the extension repeats them. */
	if (!number_field(event, "PortMask") && !number_field(event, "FCMask"))
		umask |= number_field(event, "UMaskExt") << 8;
	spelling_set(terms, "event", code);
	set_unless_zero(terms, "umask", umask);
	set_unless_zero(terms, "thresh", number_field(event, "CounterMask"));
	if (strcmp(text_field(event, "Filter"), "Filter1") == 0)
		set_unless_zero(terms, "config1", number_field(event, "FILTER_VALUE") << 32);
}

static const char *terms_of(struct catalog *catalog, const json_t *event,
			    const struct catalog_event *named)
{
	const char *filter = text_field(event, "Filter");
	struct spelling terms = {};

	/* In Linux's files the filter is terms already. In Intel's it is a register's name. */
	if (strchr(filter, '=') && !spelling_parse(&terms, &catalog->arena, filter))
		return NULL;
	if (strcmp(named->pmu, "cpu") == 0)
		set_core_terms(&terms, event, named->name);
	else
		set_uncore_terms(&terms, event);
	for (size_t i = 0; i < LENGTH(plain_fields); i++)
		set_unless_zero(&terms, plain_fields[i].term,
				number_field(event, plain_fields[i].field));
	return spelling_terms(&terms, &catalog->arena, ",");
}

static uint32_t counter_mask(const char *list)
{
	uint32_t mask = 0;
	char *end;

	for (; isdigit((unsigned char)*list); list = end + strspn(end, ", ")) {
		unsigned long counter = strtoul(list, &end, 10);

		if (counter < 32)
			mask |= 1U << counter;
	}
	return mask;
}

void vendor_event_add(struct catalog *catalog, const json_t *event)
{
	const char *unit = text_field(event, "Unit");
	bool in_core = !*unit || strcmp(unit, "cpu_core") == 0;
	struct catalog_event added = {
		.name = catalog_event_name(catalog, text_field(event, "EventName")),
		.pmu = in_core ? "cpu" : catalog_pmu_kind(catalog, unit),
		.counters = counter_mask(text_field(event, "Counter")),
		.precise = number_field(event, "Precise") || number_field(event, "PEBS"),
	};

	/* Intel's file does not give the code by which the kernel knows a free-running counter. */
	if (strcmp(text_field(event, "CounterType"), "FREERUN") == 0)
		return;
	added.terms = terms_of(catalog, event, &added);
	catalog_add_event(catalog, &added);
}
