/* Finding the regions that a process has marked, by the notes that whystall.h leaves. */
#pragma once

#include "base/array.h"
#include "probe/memory.h"

#define REGION_SITES_MAX 16384

struct region_site {
	const char *name;
	const char *module;
	uint64_t address; /* of its struct whystall_site */
};

/* A zeroed list is empty. */
struct region_sites {
	ARRAY(struct region_site) list;
	bool has_newer;	   /* some were marked with a later version of the header */
	size_t note_bytes; /* read so far */
	struct arena strings;
};

/* Replaces the list's contents. Reads only the process's memory, and writes nothing. */
void region_sites_read(struct region_sites *sites, const struct memory *memory);
void region_sites_free(struct region_sites *sites);

/* The first few names, each once, for a message. The caller frees it. */
char *region_sites_names(const struct region_sites *sites);

/* Appends the sites in the bytes of a PT_NOTE segment that lies at this address. */
void region_sites_parse(struct region_sites *sites, const void *notes, size_t bytes,
			uint64_t address, const char *module);
