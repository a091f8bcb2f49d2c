/* The chunks of an open recording, unpacked one at a time. */
#pragma once

#include "recording/entry.h"
#include "recording/index.h"
#include "recording/reader.h"

struct chunks {
	int fd;
	struct chunk_index index;
	struct stack_store store;
	struct decoder decoder;
	struct indexed_chunk *defined_to; /* the decoder has the dictionary up to this one */
	ZSTD_DCtx *decompressor;
	byte_buffer payload, content;
};

/* It starts without a file, and must not move. */
void chunks_init(struct chunks *chunks);
void chunks_close(struct chunks *chunks);

/* These mark the chunk and return false if it is damaged. Content lasts until the next call. */
bool chunks_check(struct chunks *chunks, struct indexed_chunk *chunk);
bool chunks_unpack(struct chunks *chunks, struct indexed_chunk *chunk, struct wire *content);

/* The same for one that is not from the file. */
bool chunks_unpack_payload(struct chunks *chunks, const struct chunk_header *header,
			   const void *payload, struct wire *content);

/* Gives the decoder at least what the chunk's segment has defined before it. */
void chunks_load_dictionary(struct chunks *chunks, struct indexed_chunk *events);

static inline bool chunk_has_events_in(const struct chunk_header *header, struct time_range range)
{
	return header->kind == CHUNK_EVENTS && header->last_ns >= range.from_ns &&
	       header->first_ns < range.to_ns;
}
