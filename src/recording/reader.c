#include "recording/reader.h"

#include <fcntl.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/hash.h"
#include "recording/summary/sum.h"

#define LONG_RECORDING_BYTES ((off_t)32 << 20)
#define CROWDED_EVENTS 200000

struct reader {
	struct chunks chunks;
	bool is_long;
	ARRAY(struct record) descriptions; /* of a long recording, once they have been read */
};

struct visit {
	struct time_range range;
	record_visitor *visitor;
	void *context;
	struct table *seen; /* the segment that each entry was first in, if repeats are unwanted */
};

static bool is_repeat(struct table *seen, const struct chunk_header *header,
		      const struct entry *entry)
{
	uint64_t key[] = { entry->type, entry->time_ns,
			   hash_bytes(entry->fields.next, wire_left(&entry->fields)) };
	uint64_t *first_plus_one = table_get(seen, key, sizeof(key), sizeof(*first_plus_one));

	*first_plus_one = *first_plus_one ?: header->segment + UINT64_C(1);
	return *first_plus_one <= header->segment;
}

static void visit_records(struct reader *reader, const struct chunk_header *header,
			  struct wire content, const struct visit *visit)
{
	for (struct entry entry = { 0 }; entry_take(&content, &entry);) {
		const struct schema *schema = schema_of(entry.type);

		if (!schema || schema->is_description != (header->kind == CHUNK_DESCRIPTIONS) ||
		    entry.middle_ns < visit->range.from_ns ||
		    entry.middle_ns >= visit->range.to_ns ||
		    (visit->seen && is_repeat(visit->seen, header, &entry)))
			continue;

		struct record record = entry_decode(&reader->chunks.decoder, &entry);
		record.host = header->host;
		visit->visitor(visit->context, &record);
	}
}

static void visit_chunk(struct reader *reader, struct indexed_chunk *chunk,
			const struct visit *visit)
{
	struct wire content;

	if (chunks_unpack(&reader->chunks, chunk, &content))
		visit_records(reader, &chunk->header, content, visit);
}

bool reader_feed(struct reader *reader, const struct chunk_header *header, const void *payload,
		 record_visitor *visitor, void *context)
{
	struct wire content;

	if (!chunks_unpack_payload(&reader->chunks, header, payload, &content))
		return false;
	if (header->kind == CHUNK_DICTIONARY)
		dictionary_load(&reader->chunks.decoder.dictionary, content);
	else if (header->kind == CHUNK_DESCRIPTIONS || header->kind == CHUNK_EVENTS)
		visit_records(reader, header, content,
			      &(struct visit){ .range = { 0, UINT64_MAX }, visitor, context });
	return true;
}

static void visit_descriptions(struct reader *reader, record_visitor *visitor, void *context,
			       struct table *seen)
{
	struct visit visit = { { 0, UINT64_MAX }, visitor, context, seen };

	array_each(chunk, &reader->chunks.index.chunks)
		if (chunk->header.kind == CHUNK_DESCRIPTIONS)
			visit_chunk(reader, chunk, &visit);
}

static void keep_description(void *context, const struct record *record)
{
	struct reader *reader = context;

	*array_push(&reader->descriptions) = record_copy(record);
}

void reader_descriptions(struct reader *reader, record_visitor *visitor, void *context)
{
	struct table seen = { 0 };

	if (!reader->is_long)
		visit_descriptions(reader, visitor, context, NULL);
	else if (!reader->descriptions.count)
		visit_descriptions(reader, keep_description, reader, &seen);
	table_free(&seen);
	array_each(record, &reader->descriptions)
		visitor(context, record);
}

void reader_events(struct reader *reader, struct time_range range, record_visitor *visitor,
		   void *context)
{
	struct visit visit = { range, visitor, context, NULL };

	array_each(chunk, &reader->chunks.index.chunks) {
		if (!chunk_has_events_in(&chunk->header, range))
			continue;
		chunks_load_dictionary(&reader->chunks, chunk);
		visit_chunk(reader, chunk, &visit);
	}
}

bool reader_is_long(const struct reader *reader)
{
	return reader->is_long;
}

bool reader_is_crowded(const struct reader *reader, struct time_range range)
{
	uint64_t events = 0;

	array_each(chunk, &reader->chunks.index.chunks)
		if (chunk_has_events_in(&chunk->header, range))
			events += chunk->header.entries;
	return reader->is_long && events > CROWDED_EVENTS;
}

void reader_sum(struct reader *reader, struct time_range range, const struct summing *summing)
{
	sum_range(&reader->chunks, range, summing);
}

void reader_tally(struct reader *reader, struct time_range range, const struct summing *summing)
{
	sum_samples(&reader->chunks, range, summing);
}

struct time_range reader_extent(const struct reader *reader)
{
	struct time_range extent = { UINT64_MAX, 0 };

	array_each(chunk, &reader->chunks.index.chunks) {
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
	size_t count = reader->chunks.index.unreadable_stretches;

	/* Nothing is lost with a summary. */
	array_each(chunk, &reader->chunks.index.chunks)
		count += chunk->damaged && chunk->header.kind <= CHUNK_EVENTS;
	return count;
}

struct reader *reader_new(void)
{
	struct reader *reader = alloc_zeroed(1, sizeof(*reader));

	chunks_init(&reader->chunks);
	return reader;
}

static int adopt(struct reader **out, int fd, struct chunk_index wanted, const char *name,
		 struct error *err)
{
	struct reader *reader = reader_new();
	off_t bytes = 0;

	reader->chunks.fd = fd;
	reader->chunks.index = wanted;

	int rc = chunk_index_build(&reader->chunks.index, fd, name, err);
	array_each(chunk, &reader->chunks.index.chunks)
		bytes += chunk->header.kind <= CHUNK_EVENTS ? chunk->header.payload_bytes : 0;
	reader->is_long = bytes > LONG_RECORDING_BYTES;
	if (rc < 0)
		reader_close(reader);
	else
		*out = reader;
	return rc;
}

int reader_adopt(struct reader **out, int fd, const char *name, struct error *err)
{
	return reader_adopt_within(out, fd, 0, name, err);
}

int reader_adopt_within(struct reader **out, int fd, off_t most_damaged_bytes, const char *name,
			struct error *err)
{
	return adopt(out, fd, (struct chunk_index){ .most_search_bytes = most_damaged_bytes }, name,
		     err);
}

size_t reader_host_count(const struct reader *reader)
{
	return reader->chunks.index.host_count;
}

int reader_open_host(struct reader **out, const struct reader *reader, uint16_t host,
		     struct error *err)
{
	return adopt(out, fcntl(reader->chunks.fd, F_DUPFD_CLOEXEC, 0),
		     (struct chunk_index){ .host = host }, "the recording", err);
}

struct reader *reader_copy(const struct reader *reader)
{
	const struct chunk_index *index = &reader->chunks.index;
	int fd = fcntl(reader->chunks.fd, F_DUPFD_CLOEXEC, 0);

	if (fd < 0)
		return NULL;

	struct reader *copy = reader_new();
	copy->is_long = reader->is_long;
	copy->chunks.fd = fd;
	copy->chunks.index =
		(struct chunk_index){ .host = index->host,
				      .host_count = index->host_count,
				      .unreadable_stretches = index->unreadable_stretches };
	array_each(chunk, &index->chunks)
		*array_push(&copy->chunks.index.chunks) = *chunk;
	return copy;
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
	chunks_close(&reader->chunks);
	array_each(record, &reader->descriptions)
		record_free(record);
	array_free(&reader->descriptions);
	free(reader);
}
