#include "recording/chunk.h"

#include "base/hash.h"

#define COMPRESSION_LEVEL 3

static uint32_t header_check(const struct chunk_header *header)
{
	size_t skipped = offsetof(struct chunk_header, payload_check);

	return hash_bytes((const char *)header + skipped, sizeof(*header) - skipped);
}

void chunk_pack(byte_buffer *out, struct chunk_header header, const byte_buffer *content,
		ZSTD_CCtx *compressor)
{
	size_t room = ZSTD_compressBound(content->count);
	uint8_t *start = array_extend(out, sizeof(header) + room);
	uint8_t *payload = start + sizeof(header);
	size_t size = ZSTD_compressCCtx(compressor, payload, room, content->items, content->count,
					COMPRESSION_LEVEL);

	/* With that much room, only a lack of memory can make it fail. */
	payload = alloc_check(ZSTD_isError(size) ? NULL : payload);
	memcpy(header.sync, CHUNK_SYNC, MARKER_BYTES);
	header.payload_bytes = size;
	header.payload_check = hash_bytes(payload, size);
	header.header_check = header_check(&header);
	memcpy(start, &header, sizeof(header));
	out->count -= room - size;
}

bool chunk_header_is_intact(const struct chunk_header *header)
{
	return memcmp(header->sync, CHUNK_SYNC, MARKER_BYTES) == 0 &&
	       header->header_check == header_check(header) &&
	       header->payload_bytes <= CHUNK_MAX_BYTES;
}

bool chunk_payload_is_intact(const struct chunk_header *header, const void *payload)
{
	return header->payload_check == (uint32_t)hash_bytes(payload, header->payload_bytes);
}

bool chunk_unpack(byte_buffer *content, const struct chunk_header *header, const void *payload,
		  ZSTD_DCtx *decompressor)
{
	if (!chunk_payload_is_intact(header, payload))
		return false;

	unsigned long long size = ZSTD_getFrameContentSize(payload, header->payload_bytes);
	if (size > CHUNK_MAX_BYTES) /* as zstd's error values are too */
		return false;
	content->count = 0;
	return ZSTD_decompressDCtx(decompressor, array_extend(content, size), size, payload,
				   header->payload_bytes) == size;
}
