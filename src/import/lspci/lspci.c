#include "import/lspci/lspci.h"

#include <stdio.h>

#include "hardware/pcie.h"
#include "import/lspci/stanza.h"

typedef ARRAY(struct stanza) stanza_list;

static bool recognises(struct document *document)
{
	array_each(line, &document->lines)
		if (stanza_is_heading(line->text) || stanza_is_link_status(line->text))
			return true;
	return false;
}

static int cut_into_stanzas(stanza_list *stanzas, struct document *document, struct error *err)
{
	struct stanza *stanza = NULL;

	array_each(line, &document->lines) {
		bool is_heading = stanza_is_heading(line->text);

		if (line->command) {
			stanza = NULL;
			continue;
		}
		if (is_heading || (!stanza && stanza_is_link_status(line->text))) {
			if (stanzas->count == PCI_MOST_DEVICES)
				return document_error(document, line, err,
						      "more than %d PCI devices; choose some with "
						      "lspci -s",
						      PCI_MOST_DEVICES);
			stanza = array_push(stanzas);
			stanza_start(stanza, document, is_heading ? line : NULL);
		}
		if (stanza && !is_heading)
			stanza_take(stanza, document, line);
	}
	return 0;
}

static bool has_link(const struct stanza *stanza)
{
	return stanza->device.gen && stanza->device.width;
}

static bool links_differ(const struct stanza *a, const struct stanza *b)
{
	return has_link(a) && has_link(b) &&
	       (a->device.gen != b->device.gen || a->device.width != b->device.width);
}

static bool is_same_device(const struct stanza *a, const struct stanza *b)
{
	return a->heading && b->heading && strcmp(a->device.address, b->device.address) == 0;
}

static int refuse_contradictions(const stanza_list *stanzas, struct error *err)
{
	array_each(stanza, stanzas)
		for (const struct stanza *earlier = stanzas->items; earlier < stanza; earlier++)
			if (is_same_device(stanza, earlier) && links_differ(stanza, earlier))
				return document_error(stanza->document, stanza->heading, err,
						      "%s is listed twice with different links; "
						      "give only the listing from this run",
						      stanza->device.address);
	return 0;
}

/* A plain listing often comes with a verbose one of the same device. */
static bool is_outdone(const stanza_list *stanzas, const struct stanza *stanza)
{
	array_each(other, stanzas)
		if (is_same_device(stanza, other) && other->status_lines > stanza->status_lines)
			return true;
	return false;
}

static const char *parent_of(const stanza_list *stanzas, const struct stanza *stanza)
{
	array_each(other, stanzas)
		if (other->heading && other->address.domain == stanza->address.domain &&
		    other->secondary_bus && other->secondary_bus == stanza->address.bus)
			return other->device.address;
	return NULL;
}

static bool is_port(const struct stanza *stanza)
{
	return pci_class_is_nic(stanza->device.class) &&
	       !(stanza->device.flags & PCI_VIRTUAL_FUNCTION);
}

/* --speed is one NIC's, so it applies only if the listing has one card. */
static bool lists_one_card(const stanza_list *stanzas)
{
	const struct stanza *first = NULL;

	array_each(stanza, stanzas) {
		if (!is_port(stanza))
			continue;
		first = first ?: stanza;
		if (stanza->address.domain != first->address.domain ||
		    stanza->address.bus != first->address.bus)
			return false;
	}
	return true;
}

static void note_missing_link(struct import *import, const struct stanza *stanza)
{
	const char *why = "lspci's output stops before LnkSta, or is not verbose";
	const char *remedy = "give all of 'sudo lspci -vvv', or state it as --link gen3x16";
	char what[64];

	if (stanza->device.flags & PCI_CONFIG_DENIED) {
		why = "lspci was not run as root";
	} else if (stanza->status_lines && stanza->device.width) {
		why = "this lspci does not know the link's speed";
		remedy = "use a newer pciutils, or state it as --link gen4x16";
	} else if (stanza->status_lines && !stanza->device.max_width) {
		why = "it reports none, as devices inside a processor do";
		remedy = "";
	}
	snprintf(what, sizeof(what), "the PCIe link of %s", stanza->device.address);
	import_unavailable(import, what, why, remedy);
}

static void put_devices(struct import *import, const stanza_list *stanzas)
{
	double speed = lists_one_card(stanzas) ? import->options->speed_bits_per_s : 0;

	array_each(stanza, stanzas) {
		if (!stanza->heading || is_outdone(stanzas, stanza))
			continue;

		struct record record = { .type = RECORD_PCI_DEVICE,
					 .time_ns = import->origin_ns,
					 .pci_device = stanza->device };
		record.pci_device.parent = parent_of(stanzas, stanza);
		record.pci_device.flags |= PCI_SURVEYED;
		if (is_port(stanza))
			record.pci_device.ports_bits_per_s = (uint64_t)speed;
		writer_put(import->writer, &record);
		if (is_port(stanza) && !has_link(stanza) && !import->options->link)
			note_missing_link(import, stanza);
	}
}

/* 'lspci -vvv -s ADDRESS | grep LnkSta' names no device, so it serves as --link does. */
static int take_nameless_link(struct import *import, const stanza_list *stanzas, struct error *err)
{
	const struct stanza *nameless = NULL;
	char link[64];

	array_each(stanza, stanzas) {
		if (stanza->heading && is_port(stanza) && has_link(stanza))
			return 0;
		if (stanza->heading)
			continue;
		if (stanza->statuses_differ || (nameless && links_differ(stanza, nameless)))
			return document_error(stanza->document, stanza->document->lines.items, err,
					      "the LnkSta lines differ and name no device; give "
					      "all of 'sudo lspci -vvv -s ADDRESS'");
		if (has_link(stanza))
			nameless = stanza;
	}
	if (!nameless)
		return 0;
	snprintf(link, sizeof(link), "gen%ux%u", (unsigned)nameless->device.gen,
		 (unsigned)nameless->device.width);
	import_setting(import, SETTING_PCIE_LINK, link);
	import_unavailable(import, "the audit of the PCIe link",
			   "LnkSta comes without its device's heading, and is taken as the NIC's",
			   "give all of 'sudo lspci -vvv'");
	return 0;
}

static int read_documents(struct import *import, const document_list *documents, struct error *err)
{
	stanza_list stanzas = { 0 };
	int rc = 0;

	array_each(document, documents)
		rc = rc ?: cut_into_stanzas(&stanzas, *document, err);
	array_each(stanza, &stanzas)
		stanza_finish(stanza);
	rc = rc ?: refuse_contradictions(&stanzas, err);
	if (rc == 0 && !import->options->link)
		rc = take_nameless_link(import, &stanzas, err);
	if (rc == 0)
		put_devices(import, &stanzas);
	array_free(&stanzas);
	return rc;
}

static int put_stated_link(struct import *import, struct error *err)
{
	const char *stated = import->options->link;
	struct pcie_link link;

	if (!stated)
		return 0;

	int rc = pcie_link_parse(&link, stated, err);
	if (rc == 0)
		import_setting(import, SETTING_PCIE_LINK, stated);
	return rc;
}

const struct importer lspci_importer = {
	.name = "lspci",
	.recognises = recognises,
	.read = read_documents,
	.finish = put_stated_link,
};
