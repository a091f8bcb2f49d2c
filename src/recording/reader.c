#include "recording/reader.h"

#include <fcntl.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"
#include "recording/dictionary.h"
#include "recording/index.h"
#include "recording/schema.h"

struct reader {
	int fd;
	struct chunk_index index;
	struct dictionary_reader dictionary;
	ZSTD_DCtx *decompressor;
	byte_buffer payload, content;
	ARRAY(void *) borrowed; /* what the record being visited points to */
};

struct visit {
	struct time_range range;
	record_visitor *visitor;
	void *context;
};

static bool unpack(struct reader *reader, const struct chunk_header *header, const void *payload,
		   struct wire *content)
{
	if (!chunk_unpack(&reader->content, header, payload, reader->decompressor))
		return false;
	*content = (struct wire){ reader->content.items,
				  reader->content.items + reader->content.count };
	return true;
}

static bool load_chunk(struct reader *reader, struct indexed_chunk *chunk, struct wire *content)
{
	size_t size = chunk->header.payload_bytes;

	reader->payload.count = 0;
	uint8_t *payload = array_extend(&reader->payload, size);
	chunk->damaged = pread(reader->fd, payload, size, chunk->payload_offset) != (ssize_t)size ||
			 !unpack(reader, &chunk->header, payload, content);
	return !chunk->damaged;
}

static void *lend(struct reader *reader, void *memory)
{
	*array_push(&reader->borrowed) = memory;
	return memory;
}

static struct counts take_counts(struct reader *reader, struct wire *in)
{
	uint64_t stated = wire_take_number(in);
	size_t count = MIN(stated, MIN(wire_left(in), COUNTS_MAX));
	uint64_t *items = lend(reader, alloc_zeroed(count, sizeof(*items)));

	for (size_t i = 0; i < count; i++)
		items[i] = wire_take_number(in);
	return (struct counts){ items, count };
}

static void decode_fields(struct reader *reader, const struct schema *schema, struct wire *in,
			  struct record *record)
{
	for (size_t i = 0; i < schema->field_count; i++) {
		void *value = (char *)record + schema->fields[i].offset;

		switch (schema->fields[i].kind) {
		case FIELD_NUMBER:
			*(uint64_t *)value = wire_take_number(in);
			break;
		case FIELD_REAL:
			*(double *)value = wire_take_real(in);
			break;
		case FIELD_STRING:
			*(const char **)value = lend(reader, text_valid(wire_take_string(in)));
			break;
		case FIELD_COUNTS:
			*(struct counts *)value = take_counts(reader, in);
			break;
		case FIELD_STACK:
			*(const struct stack **)value =
				dictionary_stack(&reader->dictionary, wire_take_number(in));
			break;
		}
	}
}

static void visit_records(struct reader *reader, const struct chunk_header *header,
			  struct wire content, const struct visit *visit)
{
	struct wire body;
	uint64_t type, time_ns = 0;

	while (wire_take_entry(&content, &type, &body)) {
		time_ns = wire_take_difference(&body, time_ns);

		const struct schema *schema = schema_of(type);
		uint64_t stated_span_ns = wire_take_number(&body);
		uint64_t span_ns = MIN(stated_span_ns, time_ns);
		uint64_t middle_ns = time_ns - span_ns / 2;

		if (!schema || schema->is_description != (header->kind == CHUNK_DESCRIPTIONS) ||
		    middle_ns < visit->range.from_ns || middle_ns >= visit->range.to_ns)
			continue;

		struct record record = {
			.type = type, .host = header->host, .time_ns = time_ns, .span_ns = span_ns
		};
		decode_fields(reader, schema, &body, &record);
		visit->visitor(visit->context, &record);
		array_each(memory, &reader->borrowed)
			free(*memory);
		reader->borrowed.count = 0;
	}
}

static void visit_chunk(struct reader *reader, struct indexed_chunk *chunk,
			const struct visit *visit)
{
	struct wire content;

	if (load_chunk(reader, chunk, &content))
		visit_records(reader, &chunk->header, content, visit);
}

bool reader_feed(struct reader *reader, const struct chunk_header *header, const void *payload,
		 record_visitor *visitor, void *context)
{
	struct wire content;

	if (!unpack(reader, header, payload, &content))
		return false;
	if (header->kind == CHUNK_DICTIONARY)
		dictionary_load(&reader->dictionary, content);
	else if (header->kind == CHUNK_DESCRIPTIONS || header->kind == CHUNK_EVENTS)
		visit_records(reader, header, content,
			      &(struct visit){ .range = { 0, UINT64_MAX }, visitor, context });
	return true;
}

void reader_descriptions(struct reader *reader, record_visitor *visitor, void *context)
{
	struct visit visit = { { 0, UINT64_MAX }, visitor, context };

	array_each(chunk, &reader->index.chunks)
		if (chunk->header.kind == CHUNK_DESCRIPTIONS)
			visit_chunk(reader, chunk, &visit);
}

static bool has_events_in(const struct chunk_header *header, struct time_range range)
{
	return header->kind == CHUNK_EVENTS && header->last_ns >= range.from_ns &&
	       header->first_ns < range.to_ns;
}

void reader_events(struct reader *reader, struct time_range range, record_visitor *visitor,
		   void *context)
{
	struct visit visit = { range, visitor, context };
	/* Dictionary chunks are loaded only once an event in the range may need them. */
	struct indexed_chunk *unloaded = NULL;
	struct wire content;

	array_each(chunk, &reader->index.chunks) {
		if (!unloaded || unloaded->header.segment != chunk->header.segment) {
			dictionary_begin_segment(&reader->dictionary);
			unloaded = chunk;
		}
		if (!has_events_in(&chunk->header, range))
			continue;
		for (; unloaded < chunk; unloaded++)
			if (unloaded->header.kind == CHUNK_DICTIONARY &&
			    load_chunk(reader, unloaded, &content))
				dictionary_load(&reader->dictionary, content);
		visit_chunk(reader, chunk, &visit);
	}
}

struct time_range reader_extent(const struct reader *reader)
{
	struct time_range extent = { UINT64_MAX, 0 };

	array_each(chunk, &reader->index.chunks) {
		if (!chunk->header.entries)
			continue;
		extent.from_ns = MIN(extent.from_ns, chunk->header.first_ns);
		extent.to_ns = MAX(extent.to_ns, chunk->header.last_ns);
	}
	extent.from_ns = MIN(extent.from_ns, extent.to_ns);
	return extent;
}

size_t reader_damage(const struct reader *reader)
{
	size_t count = reader->index.unreadable_stretches;

	array_each(chunk, &reader->index.chunks)
		count += chunk->damaged;
	return count;
}

struct reader *reader_new(void)
{
	struct reader *reader = alloc_zeroed(1, sizeof(*reader));

	reader->fd = -1;
	reader->decompressor = alloc_check(ZSTD_createDCtx());
	return reader;
}

static int adopt(struct reader **out, int fd, uint16_t host, const char *name, struct error *err)
{
	struct reader *reader = reader_new();

	reader->fd = fd;
	reader->index.host = host;

	int rc = chunk_index_build(&reader->index, fd, name, err);
	if (rc < 0)
		reader_close(reader);
	else
		*out = reader;
	return rc;
}

int reader_adopt(struct reader **out, int fd, const char *name, struct error *err)
{
	return adopt(out, fd, 0, name, err);
}

size_t reader_host_count(const struct reader *reader)
{
	return reader->index.host_count;
}

int reader_open_host(struct reader **out, const struct reader *reader, uint16_t host,
		     struct error *err)
{
	return adopt(out, fcntl(reader->fd, F_DUPFD_CLOEXEC, 0), host, "the recording", err);
}

bool reader_recognises(const char *path)
{
	char magic[MARKER_BYTES];
	struct stat status;
	int fd = stat(path, &status) == 0 && S_ISREG(status.st_mode)
			 ? open(path, O_RDONLY | O_CLOEXEC)
			 : -1;

	if (fd < 0)
		return false;

	ssize_t got = read(fd, magic, sizeof(magic));
	close(fd);
	return got > 0 && memcmp(magic, FILE_MAGIC, got) == 0;
}

int reader_open(struct reader **out, const char *path, struct error *err)
{
	/* Not blocking, or a named pipe would hang here instead of being refused. */
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);

	return fd < 0 ? error_errno(err, "cannot open %s", path) : reader_adopt(out, fd, path, err);
}

void reader_close(struct reader *reader)
{
	if (!reader)
		return;
	if (reader->fd >= 0)
		close(reader->fd);
	array_free(&reader->index.chunks);
	array_free(&reader->payload);
	array_free(&reader->content);
	array_free(&reader->borrowed);
	dictionary_reader_free(&reader->dictionary);
	ZSTD_freeDCtx(reader->decompressor);
	free(reader);
}
