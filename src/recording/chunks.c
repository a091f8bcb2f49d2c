#include "recording/chunks.h"

#include <unistd.h>

void chunks_init(struct chunks *chunks)
{
	*chunks = (struct chunks){ .fd = -1,
				   .decoder.dictionary.store = &chunks->store,
				   .decompressor = alloc_check(ZSTD_createDCtx()) };
}

void chunks_close(struct chunks *chunks)
{
	if (chunks->fd >= 0)
		close(chunks->fd);
	array_free(&chunks->index.chunks);
	array_free(&chunks->payload);
	array_free(&chunks->content);
	decoder_free(&chunks->decoder);
	store_free(&chunks->store);
	ZSTD_freeDCtx(chunks->decompressor);
}

static bool read_payload(struct chunks *chunks, const struct indexed_chunk *chunk)
{
	size_t size = chunk->header.payload_bytes;

	(void)array_slot(&chunks->payload, size);
	return pread(chunks->fd, chunks->payload.items, size, chunk->payload_offset) ==
	       (ssize_t)size;
}

bool chunks_check(struct chunks *chunks, struct indexed_chunk *chunk)
{
	chunk->damaged = !read_payload(chunks, chunk) ||
			 !chunk_payload_is_intact(&chunk->header, chunks->payload.items);
	return !chunk->damaged;
}

bool chunks_unpack_payload(struct chunks *chunks, const struct chunk_header *header,
			   const void *payload, struct wire *content)
{
	if (!chunk_unpack(&chunks->content, header, payload, chunks->decompressor))
		return false;
	*content = (struct wire){ chunks->content.items,
				  chunks->content.items + chunks->content.count };
	return true;
}

bool chunks_unpack(struct chunks *chunks, struct indexed_chunk *chunk, struct wire *content)
{
	chunk->damaged =
		!read_payload(chunks, chunk) ||
		!chunks_unpack_payload(chunks, &chunk->header, chunks->payload.items, content);
	return !chunk->damaged;
}

void chunks_load_dictionary(struct chunks *chunks, struct indexed_chunk *events)
{
	struct indexed_chunk *next = chunks->defined_to;
	struct wire content;

	if (!next || next->header.segment != events->header.segment) {
		dictionary_forget(&chunks->decoder.dictionary);
		for (next = events; next > chunks->index.chunks.items &&
				    next[-1].header.segment == events->header.segment;)
			next--;
	}
	for (; next < events; next++)
		if (next->header.kind == CHUNK_DICTIONARY && chunks_unpack(chunks, next, &content))
			dictionary_load(&chunks->decoder.dictionary, content);
	chunks->defined_to = next;
}
