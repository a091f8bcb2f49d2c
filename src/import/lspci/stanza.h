/* What lspci prints of one device: a heading, and lines of details or of hex. */
#pragma once

#include "hardware/pci.h"
#include "import/document.h"
#include "recording/pci_records.h"

struct stanza {
	const struct document *document;
	const struct line *heading; /* NULL if it was left out */
	struct pci_address address;
	struct pci_device_record device;
	unsigned secondary_bus;
	unsigned status_lines; /* more than one means that other devices' headings were left out */
	bool statuses_differ;
	uint8_t config[PCI_CONFIG_BYTES];
	size_t config_bytes;
};

bool stanza_is_heading(const char *text);
bool stanza_is_link_status(const char *text);

/* Its strings go into the document's memory. */
void stanza_start(struct stanza *stanza, struct document *document, const struct line *heading);

/* Ignores a line that says nothing of interest, or that repeats what an earlier one gave. */
void stanza_take(struct stanza *stanza, struct document *document, const struct line *line);

/* Fills in what only the hex gave. */
void stanza_finish(struct stanza *stanza);
