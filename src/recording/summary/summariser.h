/* Makes summaries of the chunks that a writer writes. It reads them as a reader would. */
#pragma once

#include "recording/chunk.h"

struct summariser;

struct summariser *summariser_new(uint16_t host);

/* Give it every chunk, in the order of the file. */
void summariser_take(struct summariser *summariser, const struct chunk_header *header,
		     const byte_buffer *content);

/* Appends the summaries that are due. They must follow all the chunks that it was given. */
void summariser_pack(struct summariser *summariser, byte_buffer *out, ZSTD_CCtx *compressor);

/* Accepts NULL. */
void summariser_free(struct summariser *summariser);
