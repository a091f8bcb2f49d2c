/*
 * Bandwidth comes from channels, and two DIMMs on a channel are no faster than one. SMBIOS lists
 * slots, and only their labels tell which share a channel: "P0_Node0_Channel1_Dimm0", "DIMM_B2".
 * Where they do not ("A7", "PROC 1 DIMM 8"), the DIMMs are taken to fill the CPU's channels first.
 */
#include "hardware/memory/dimms.h"

#include <ctype.h>
#include <errno.h>
#include <fnmatch.h>
#include <sys/param.h>

#include "base/table.h"

/* Offsets in a structure of type 17. */
enum {
	AT_TYPE = 0x00,
	AT_LENGTH = 0x01,
	HEADER_BYTES = 0x04,
	AT_DATA_WIDTH = 0x0a,
	AT_SIZE = 0x0c,
	AT_LOCATOR = 0x10,
	AT_BANK = 0x11,
	AT_TYPE_DETAIL = 0x13,
	AT_SPEED = 0x15,
	AT_CONFIGURED_SPEED = 0x20,
};

#define MEMORY_DEVICE 17
#define UNKNOWN_WORD 0xffff
#define DETAIL_NON_VOLATILE (1 << 12)
#define CHANNEL_BITS 64

static const struct {
	const char *code;
	unsigned channels; /* of a socket, at most */
} cpus[] = {
	{ "skl", 2 }, { "skx", 6 },  { "clx", 6 },   { "icx", 8 },   { "spr", 8 },
	{ "emr", 8 }, { "gnr", 12 }, { "zen4", 12 }, { "zen5", 12 },
};

struct structure {
	const uint8_t *bytes;
	const char *strings; /* each ends in a zero, and an empty one ends them */
};

struct survey {
	struct dimms *dimms;
	struct table channels;
	unsigned bits; /* of the narrowest DIMM */
	bool labels_tell;
};

static unsigned word_at(struct structure structure, size_t offset)
{
	const uint8_t *bytes = structure.bytes;
	unsigned word = offset + 2 <= bytes[AT_LENGTH] ? bytes[offset] | bytes[offset + 1] << 8 : 0;

	return word == UNKNOWN_WORD ? 0 : word;
}

static const char *string_at(struct structure structure, size_t offset)
{
	const char *text = structure.strings;
	unsigned number = offset < structure.bytes[AT_LENGTH] ? structure.bytes[offset] : 0;

	for (unsigned i = 1; i < number && *text; i++)
		text += strlen(text) + 1;
	return number ? text : "";
}

/* How much of the label names the channel, or 0 if it has no such word. */
static size_t through_channel(const char *label)
{
	const char *at = strcasestr(label, "channel");

	if (!at)
		return 0;
	at += strlen("channel");
	at += strspn(at, " _-");
	if (!isalnum((unsigned char)*at))
		return 0;
	return at + (strspn(at, "0123456789") ?: 1) - label;
}

static void note_channel(struct survey *survey, struct structure slot, bool is_filled)
{
	const char *label = string_at(slot, AT_BANK);
	size_t length = through_channel(label);

	if (!length) {
		label = string_at(slot, AT_LOCATOR);
		length = through_channel(label);
	}
	if (!length && fnmatch("?(*[ _-]|*DIMM)[A-Z][0-2]", label, FNM_EXTMATCH) == 0)
		length = strlen(label) - 1;
	survey->labels_tell &= length > 0;
	if (length && is_filled)
		table_get(&survey->channels, label, length, 1);
}

static void take_slot(struct survey *survey, struct structure slot)
{
	struct dimms *dimms = survey->dimms;
	unsigned speed = word_at(slot, AT_CONFIGURED_SPEED) ?: word_at(slot, AT_SPEED);
	bool is_filled =
		word_at(slot, AT_SIZE) && !(word_at(slot, AT_TYPE_DETAIL) & DETAIL_NON_VOLATILE);

	note_channel(survey, slot, is_filled);
	if (!is_filled)
		return;
	dimms->megatransfers_per_s =
		dimms->count++ ? MIN(dimms->megatransfers_per_s, speed) : speed;
	survey->bits = MIN(survey->bits, word_at(slot, AT_DATA_WIDTH) ?: CHANNEL_BITS);
}

static void take_slots(struct survey *survey, const uint8_t *at, const uint8_t *end)
{
	while (end - at > HEADER_BYTES && at[AT_LENGTH] >= HEADER_BYTES &&
	       at[AT_LENGTH] < end - at) {
		const uint8_t *strings = at + at[AT_LENGTH];
		const uint8_t *last = memmem(strings, end - strings, "\0", 2);

		if (!last)
			return;
		if (at[AT_TYPE] == MEMORY_DEVICE)
			take_slot(survey, (struct structure){ at, (const char *)strings });
		at = last + 2;
	}
}

static unsigned socket_channels(const struct cpu_model *model)
{
	for (size_t i = 0; model && i < LENGTH(cpus); i++)
		if (strcmp(cpus[i].code, model->code) == 0)
			return cpus[i].channels;
	return 0;
}

int dimms_parse(struct dimms *dimms, const uint8_t *table, size_t size,
		const struct cpu_model *model, unsigned sockets, struct error *err)
{
	struct survey survey = { .dimms = dimms, .bits = CHANNEL_BITS, .labels_tell = true };
	unsigned most = socket_channels(model) * sockets;

	*dimms = (struct dimms){ 0 };
	take_slots(&survey, table, table + size);
	dimms->channels = survey.labels_tell ? table_count(&survey.channels) : dimms->count;
	table_free(&survey.channels);
	if (!dimms->megatransfers_per_s)
		return error_set(err, ENODATA,
				 "the firmware does not give the speed of every DIMM");
	if (!survey.labels_tell && !most)
		return error_set(err, ENODATA,
				 "the firmware does not say which DIMMs share a channel");
	if (most)
		dimms->channels = MIN(dimms->channels, most);
	dimms->bytes_per_s =
		UINT64_C(1000000) * dimms->megatransfers_per_s * dimms->channels * survey.bits / 8;
	return 0;
}
