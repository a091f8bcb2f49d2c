/* What the installed memory could move in theory, from the firmware's SMBIOS table. */
#pragma once

#include <stddef.h>

#include "hardware/catalog.h"

struct dimms {
	unsigned count;
	unsigned channels; /* that have one */
	unsigned megatransfers_per_s;
	uint64_t bytes_per_s;
};

/* The model, which may be NULL, and the sockets bound how many channels there can be. */
int dimms_parse(struct dimms *dimms, const uint8_t *table, size_t size,
		const struct cpu_model *model, unsigned sockets, struct error *err);
