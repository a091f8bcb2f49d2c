#include "import/lspci/stanza.h"

#include <ctype.h>
#include <stdio.h>

#include "hardware/pcie.h"

#define HEX_BYTES_A_LINE 16
#define CLASS_CODE_LENGTH 4

static const char *unindented(const char *text)
{
	return text + strspn(text, " \t");
}

/* What follows the word at the start of the text, or NULL. */
static const char *after_start(const char *text, const char *word)
{
	return strncmp(text, word, strlen(word)) == 0 ? unindented(text + strlen(word)) : NULL;
}

/* What follows the word anywhere in the text, or nothing. */
static const char *after_word(const char *text, const char *word)
{
	const char *found = strstr(text, word);

	return found ? unindented(found + strlen(word)) : "";
}

static void fill(uint64_t *field, uint64_t value)
{
	*field = *field ?: value;
}

/* Returns the class and what follows it. pcm-iio's lines go on with "Gen3 x16" instead. */
static const char *parse_heading(const char *text, struct pci_address *address)
{
	const char *start = unindented(text);
	size_t length = pci_address_parse(address, start);
	const char *class = unindented(start + length);

	if (!length || class == start + length || !isalnum((unsigned char)*class))
		return NULL;
	if (after_start(class, "Gen") && isdigit((unsigned char)class[strlen("Gen")]))
		return NULL;
	return class[strcspn(class, ":|")] == ':' ? class : NULL;
}

bool stanza_is_heading(const char *text)
{
	struct pci_address address;

	return parse_heading(text, &address);
}

/* "Ethernet controller [0200]", "Ethernet controller", "0200" or "Class 0200". */
static unsigned parse_class(const char *text)
{
	const char *end = strchr(text, ':');
	const char *code = after_start(text, "Class") ?: text;

	if (end - text > CLASS_CODE_LENGTH + 1 && end[-1] == ']')
		return strtoul(end - 1 - CLASS_CODE_LENGTH, NULL, 16);
	if (end - code == CLASS_CODE_LENGTH && isdigit((unsigned char)*code))
		return strtoul(code, NULL, 16);
	return pci_class_named(text);
}

/* Takes "[15b3:1007]" or "15b3:1007" and the revision off the end of a name. */
static void parse_name(struct pci_device_record *device, char *name)
{
	static const char *const tails[] = { " (rev ", " (prog-if " };
	char vendor[5], model[5];

	for (size_t i = 0; i < LENGTH(tails); i++)
		if (strstr(name, tails[i]))
			*strstr(name, tails[i]) = '\0';

	char *bracket = strrchr(name, '[');
	if (sscanf(bracket ? bracket + 1 : name, "%4[0-9a-f]:%4[0-9a-f]", vendor, model) == 2) {
		device->vendor = strtoul(vendor, NULL, 16);
		device->device = strtoul(model, NULL, 16);
		*(bracket && bracket > name ? bracket - 1 : name) = '\0';
	}
	fill(&device->vendor, pci_vendor_named(name));
	if (strstr(name, "Virtual Function"))
		device->flags |= PCI_VIRTUAL_FUNCTION;
	if (strstr(name, "Thunderbolt") || strstr(name, "USB4"))
		device->flags |= PCI_NOMINAL_LINK;
	device->name = name;
}

void stanza_start(struct stanza *stanza, struct document *document, const struct line *heading)
{
	*stanza = (struct stanza){ .document = document, .heading = heading };
	if (!heading)
		return;

	const char *class = parse_heading(heading->text, &stanza->address);
	stanza->device.address =
		arena_string(&document->memory, pci_address_name(stanza->address).text);
	stanza->device.class = parse_class(class);
	parse_name(&stanza->device, arena_string(&document->memory, after_word(class, ":")));
}

/* Old versions give the status as "Link: Speed 2.5Gb/s, Width x8". */
bool stanza_is_link_status(const char *text)
{
	const char *rest =
		after_start(unindented(text), "LnkSta:") ?: after_start(unindented(text), "Link:");

	return rest && after_start(rest, "Speed") && strstr(rest, "Width x");
}

static void parse_link(const struct line *line, uint64_t *gen, uint64_t *width)
{
	char *unit, *end;
	double gt_per_s = strtod(after_word(line->text, "Speed "), &unit);
	unsigned long lanes = strtoul(after_word(line->text, "Width x"), &end, 10);
	bool may_be_longer = line->may_be_cut && !*end && (lanes == 1 || lanes == 3);

	*gen = *unit == 'G' ? pcie_gen_of(gt_per_s) : 0;
	*width = may_be_longer ? 0 : lanes;
}

static void take_status(struct stanza *stanza, const struct line *line)
{
	struct pci_device_record *device = &stanza->device;
	uint64_t gen, width;

	parse_link(line, &gen, &width);
	/* lspci puts more after a width that is below the device's own, so this "x1" was cut. */
	if (line->number == stanza->document->lines.count && width == 1 && device->max_width > 1 &&
	    !*after_word(line->text, "Width x1"))
		width = 0;
	if (stanza->status_lines++) {
		stanza->statuses_differ |= gen != device->gen || width != device->width;
		return;
	}
	device->gen = gen;
	device->width = width;
}

static uint64_t bytes_after(const char *text, const char *word)
{
	char *unit;
	unsigned long bytes = strtoul(after_word(text, word), &unit, 10);

	return after_start(unit, " b") ? bytes : 0;
}

static enum pci_kind parse_kind(const char *text)
{
	static const struct {
		const char *words;
		enum pci_kind kind;
	} kinds[] = {
		{ "Integrated Endpoint", PCI_KIND_INTEGRATED },
		{ "Legacy Endpoint", PCI_KIND_LEGACY_ENDPOINT },
		{ "Endpoint", PCI_KIND_ENDPOINT },
		{ "Root Port", PCI_KIND_ROOT_PORT },
		{ "Upstream Port", PCI_KIND_SWITCH_UPSTREAM },
		{ "Downstream Port", PCI_KIND_SWITCH_DOWNSTREAM },
		{ "to PCI/PCI-X Bridge", PCI_KIND_TO_PCI_BRIDGE },
	};

	for (size_t i = 0; i < LENGTH(kinds); i++)
		if (strstr(after_word(text, "] Express"), kinds[i].words))
			return kinds[i].kind;
	return PCI_KIND_UNKNOWN;
}

/* "40: 01 50 23 c8 ...". After a missing line nothing more is taken. */
static void take_hex(struct stanza *stanza, const char *text)
{
	char *rest;

	if (strtoul(text, &rest, 16) != stanza->config_bytes || rest == text || *rest++ != ':')
		return;
	for (int i = 0; i < HEX_BYTES_A_LINE && stanza->config_bytes < PCI_CONFIG_BYTES; i++) {
		const char *digits = unindented(rest);

		if (digits == rest || strspn(digits, "0123456789abcdef") != 2)
			return;
		stanza->config[stanza->config_bytes++] = strtoul(digits, &rest, 16);
	}
}

static void take_express(struct stanza *stanza, const struct line *line, const char *text)
{
	struct pci_device_record *device = &stanza->device;

	if (after_start(text, "Capabilities:")) {
		fill(&device->kind, parse_kind(text));
		if (strstr(text, "denied>") || strstr(text, "only to root>"))
			device->flags |= PCI_CONFIG_DENIED;
	} else if (after_start(text, "LnkCap:") || after_start(text, "Link: Supported Speed")) {
		if (!device->max_width)
			parse_link(line, &device->max_gen, &device->max_width);
	} else if (after_start(text, "DevCap:") || after_start(text, "Device: Supported:")) {
		fill(&device->max_mps, bytes_after(text, "MaxPayload"));
	} else if (after_start(text, "MaxPayload") || strstr(text, "MaxReadReq")) {
		fill(&device->mps, bytes_after(text, "MaxPayload"));
		fill(&device->mrrs, bytes_after(text, "MaxReadReq"));
	}
}

void stanza_take(struct stanza *stanza, struct document *document, const struct line *line)
{
	struct pci_device_record *device = &stanza->device;
	const char *text = unindented(line->text), *rest;

	if (stanza_is_link_status(text))
		take_status(stanza, line);
	else if ((rest = after_start(text, "NUMA node:")) && isdigit((unsigned char)*rest))
		fill(&device->node_plus_one, strtoul(rest, NULL, 10) + 1);
	else if ((rest = after_start(text, "Kernel driver in use:")) && !device->driver)
		device->driver = arena_string(&document->memory, rest);
	else if (after_start(text, "IOMMU group:"))
		device->iommu = PCI_IOMMU_ON;
	else if (after_start(text, "Status: D3"))
		device->flags |= PCI_ASLEEP;
	else if (after_start(text, "Bus: primary=") && !stanza->secondary_bus)
		stanza->secondary_bus = strtoul(after_word(text, "secondary="), NULL, 16);
	else if (!stanza->status_lines) /* which is the last of a device's lines on its link */
		take_express(stanza, line, text);
	take_hex(stanza, text);
}

void stanza_finish(struct stanza *stanza)
{
	struct pci_config config = pci_config_parse(stanza->config, stanza->config_bytes);
	struct pci_device_record *device = &stanza->device;

	stanza->secondary_bus = stanza->secondary_bus ?: config.secondary_bus;
	stanza->status_lines = stanza->status_lines ?: config.port_type_plus_one > 0;
	fill(&device->vendor, config.vendor);
	fill(&device->device, config.device);
	fill(&device->class, config.class);
	fill(&device->kind, config.port_type_plus_one);
	fill(&device->gen, config.gen);
	fill(&device->width, config.width);
	fill(&device->max_gen, config.max_gen);
	fill(&device->max_width, config.max_width);
	fill(&device->mps, config.mps);
	fill(&device->max_mps, config.max_mps);
	fill(&device->mrrs, config.mrrs);
}
