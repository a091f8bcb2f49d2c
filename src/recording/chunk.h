/* The file's header and its checksummed, compressed chunks. docs/format.md is the reference. */
#pragma once

#include <assert.h>
#include <zstd.h>

#include "recording/wire.h"

static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "headers are stored as they lie");

#define FORMAT_VERSION 1
#define FILE_MAGIC "\x89WHY\r\n\x1a\n"
#define CHUNK_SYNC "\xf7why\0\xc5\x9d\xe1" /* no string can hold it, because of the zero */
#define MARKER_BYTES 8

#define CHUNK_MAX_BYTES ((size_t)64 << 20)

struct file_header {
	char magic[MARKER_BYTES];
	uint32_t version;
	uint32_t reserved;
};

/* Kept apart so that a reader decodes only what its question needs. */
enum chunk_kind {
	CHUNK_DESCRIPTIONS,
	CHUNK_DICTIONARY,
	CHUNK_EVENTS,
	CHUNK_TICKS_SUMMARY,
	CHUNK_STACKS_SUMMARY,
};

struct chunk_header {
	char sync[MARKER_BYTES];
	uint32_t header_check; /* of everything after it */
	uint32_t payload_check;
	uint32_t payload_bytes;
	uint16_t kind;
	uint16_t host;
	uint32_t segment;
	uint32_t entries;
	uint64_t first_ns; /* the earliest and latest times in it; 0 in a dictionary */
	uint64_t last_ns;
};

/* Appends a whole chunk. The caller fills in the header from kind on. */
void chunk_pack(byte_buffer *out, struct chunk_header header, const byte_buffer *content,
		ZSTD_CCtx *compressor);

bool chunk_header_is_intact(const struct chunk_header *header);

bool chunk_payload_is_intact(const struct chunk_header *header, const void *payload);

/* Replaces content. Returns false if the payload is damaged. */
bool chunk_unpack(byte_buffer *content, const struct chunk_header *header, const void *payload,
		  ZSTD_DCtx *decompressor);
