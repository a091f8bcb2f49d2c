/* Where a recording's chunks are, found from their headers alone. */
#pragma once

#include <sys/types.h>

#include "base/error.h"
#include "recording/chunk.h"

struct indexed_chunk {
	struct chunk_header header;
	off_t payload_offset;
	bool damaged; /* set by whoever finds out */
};

struct chunk_index {
	uint16_t host;		 /* whose chunks to list; set before it is built */
	off_t most_search_bytes; /* set likewise: it ends after this much damage; 0 for never */
	size_t host_count;
	ARRAY(struct indexed_chunk) chunks; /* by segment, then as written */
	size_t unreadable_stretches;	    /* where there should have been a header */
};

/* Refuses what is no recording, or a newer format. name is for messages. */
int chunk_index_build(struct chunk_index *index, int fd, const char *name, struct error *err);
