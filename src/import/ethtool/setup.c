#include "import/ethtool/paste.h"

#define MOST_FLAGS_BYTES 2048

enum section {
	LINK,
	RINGS,
	CHANNELS,
	COALESCING,
	PAUSE,
	PRIVATE_FLAGS,
	DRIVER,
	NO_SECTION
};

static const char *const headers[] = {
	[LINK] = "Settings for ",
	[RINGS] = "Ring parameters for ",
	[CHANNELS] = "Channel parameters for ",
	[COALESCING] = "Coalesce parameters for ",
	[PAUSE] = "Pause parameters for ",
	[PRIVATE_FLAGS] = "Private flags for ",
};

struct parser {
	struct paste *paste;
	enum section section;
	struct nic_record *nic;
	bool maximums;		  /* the lines give what is possible, not what is set */
	struct fields interfaces; /* that the last command asked the driver of */
};

static enum section section_of(const char *text)
{
	text += strspn(text, " \t");
	for (enum section section = 0; section < LENGTH(headers); section++)
		if (strncmp(text, headers[section], strlen(headers[section])) == 0 &&
		    text[strlen(text) - 1] == ':')
			return section;
	return strncmp(text, "driver: ", strlen("driver: ")) == 0 ? DRIVER : NO_SECTION;
}

bool setup_recognise(struct document *document)
{
	array_each(line, &document->lines)
		if (section_of(line->text) < DRIVER)
			return true;
	return document_find(document, "driver: ") && document_find(document, "firmware-version:");
}

static void start_section(struct parser *parser, enum section section, const char *text)
{
	struct paste *paste = parser->paste;
	const char *word = strrchr(text, ' ') + 1;
	const char *name = section == DRIVER ? paste_interface(parser->interfaces, 0)
					     : arena_printf(&paste->memory, "%.*s",
							    (int)strlen(word) - 1, word);

	parser->section = section;
	parser->nic = &paste_nic(paste, name)->setup;
	parser->maximums = false;
	if (section == PRIVATE_FLAGS)
		parser->nic->options = NULL;
	if (section == CHANNELS)
		parser->nic->rx_queues = parser->nic->rx_queues_max = parser->nic->tx_queues = 0;
}

static bool is(const char *text, const char *other)
{
	return strcmp(text, other) == 0;
}

static void take_ring(struct nic_record *nic, const char *key, uint64_t number, bool maximums)
{
	if (is(key, "RX"))
		*(maximums ? &nic->rx_ring_max : &nic->rx_ring) = number;
	else if (is(key, "TX"))
		*(maximums ? &nic->tx_ring_max : &nic->tx_ring) = number;
}

static void take_channels(struct nic_record *nic, const char *key, uint64_t number, bool maximums)
{
	bool receives = is(key, "RX") || is(key, "Combined");

	if (maximums && receives && number > nic->rx_queues_max)
		nic->rx_queues_max = number;
	if (!maximums && receives)
		nic->rx_queues += number;
	if (!maximums && (is(key, "TX") || is(key, "Combined")))
		nic->tx_queues += number;
}

static void take_coalescing(struct nic_record *nic, const char *key, const char *value,
			    uint64_t number)
{
	nic->flags |= NIC_HAS_COALESCING;
	if (is(key, "rx-usecs"))
		nic->rx_coalesce_us = number;
	else if (is(key, "rx-frames"))
		nic->rx_coalesce_frames = number;
	else if (is(key, "Adaptive RX") && strncmp(value, "on", strlen("on")) == 0)
		nic->flags |= NIC_ADAPTIVE_RX;
}

static void take_driver(struct nic_record *nic, const char *key, const char *value)
{
	if (is(key, "driver"))
		nic->driver = value;
	else if (is(key, "firmware-version"))
		nic->firmware = value;
	else if (is(key, "bus-info") && strchr(value, ':') && strchr(value, '.'))
		nic->pci_address = value;
}

/* A driver has at most 32, with short names. */
static void take_flag(struct parser *parser, const char *key, const char *value)
{
	const char *known = parser->nic->options ?: "";

	if (strlen(known) + strlen(key) < MOST_FLAGS_BYTES)
		parser->nic->options =
			arena_printf(&parser->paste->memory, "%s%s=%s\n", known, key, value);
}

static void take_pair(struct parser *parser, const char *key, const char *value)
{
	struct nic_record *nic = parser->nic;
	char *unit;
	uint64_t number = strtoull(value, &unit, 10);

	if (is(key, "Pre-set maximums") || is(key, "Current hardware settings"))
		parser->maximums = is(key, "Pre-set maximums");
	else if (parser->section == LINK && is(key, "Speed") && is(unit, "Mb/s"))
		nic->speed_bits_per_s = number * BITS_PER_MEGABIT;
	else if (parser->section == RINGS)
		take_ring(nic, key, number, parser->maximums);
	else if (parser->section == CHANNELS)
		take_channels(nic, key, number, parser->maximums);
	else if (parser->section == COALESCING)
		take_coalescing(nic, key, value, number);
	else if (parser->section == PAUSE && (is(key, "RX") || is(key, "TX")))
		nic->flags |= NIC_HAS_PAUSE |
			      (is(value, "on") ? (is(key, "RX") ? NIC_PAUSE_RX : NIC_PAUSE_TX) : 0);
	else if (parser->section == PRIVATE_FLAGS && (is(value, "on") || is(value, "off")))
		take_flag(parser, key, value);
	else if (parser->section == DRIVER)
		take_driver(nic, key, value);
}

void setup_read(struct paste *paste, struct document *document)
{
	struct parser parser = { .paste = paste, .section = NO_SECTION };

	array_each(line, &document->lines) {
		const char *text = line->text + strspn(line->text, " \t");
		const char *colon = strchr(text, ':');
		enum section section = section_of(text);

		if (line->command) {
			parser.interfaces =
				paste_interfaces_in(paste, line->command, "-i", "--driver");
			parser.section = NO_SECTION;
		} else if (section != NO_SECTION) {
			start_section(&parser, section, text);
		} else if (strstr(text, DUMP_HEADER)) {
			parser.section = NO_SECTION;
		}
		if (!colon || parser.section == NO_SECTION)
			continue;
		if (line->may_be_cut && strchr("0123456789", text[strlen(text) - 1])) {
			document_doubt(document, line, MAY_BE_CUT);
			continue;
		}

		int length = (int)(colon - text);
		while (length && text[length - 1] == ' ')
			length--;
		take_pair(&parser, arena_printf(&paste->memory, "%.*s", length, text),
			  colon + 1 + strspn(colon + 1, " \t"));
	}
}
