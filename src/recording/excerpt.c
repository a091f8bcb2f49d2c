#include "recording/excerpt.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/param.h>
#include <sys/sendfile.h>

#include "recording/writer.h"

struct segment {
	struct indexed_chunk *first, *end;
	uint64_t last_ns; /* of its events; UINT64_MAX while more may come */
	uint64_t bytes;
};

typedef ARRAY(struct segment) segment_list;

static off_t start_of(const struct indexed_chunk *chunk)
{
	return chunk->payload_offset - (off_t)sizeof(chunk->header);
}

static off_t end_of(const struct indexed_chunk *chunk)
{
	return chunk->payload_offset + chunk->header.payload_bytes;
}

static int newest_first(const void *left, const void *right)
{
	return COMPARE(((const struct segment *)right)->last_ns,
		       ((const struct segment *)left)->last_ns);
}

static segment_list list_segments(const struct chunk_index *index)
{
	segment_list segments = { 0 };
	struct segment *segment = NULL;

	array_each(chunk, &index->chunks) {
		const struct chunk_header *header = &chunk->header;

		if (!segment || header->host != segment->first->header.host ||
		    header->segment != segment->first->header.segment) {
			segment = array_push(&segments);
			segment->first = chunk;
		}
		segment->end = chunk + 1;
		segment->bytes += end_of(chunk) - start_of(chunk);
		if (segment->end == index->chunks.items + index->chunks.count ||
		    segment->end->header.host != header->host)
			segment->last_ns = UINT64_MAX;
		else if (header->kind == CHUNK_EVENTS)
			segment->last_ns = MAX(segment->last_ns, header->last_ns);
	}
	array_sort(&segments, newest_first);
	return segments;
}

static int as_written(const void *left, const void *right)
{
	return COMPARE(((const struct indexed_chunk *)left)->payload_offset,
		       ((const struct indexed_chunk *)right)->payload_offset);
}

int excerpt_plan(struct excerpt *excerpt, int fd, uint64_t from_ns, uint64_t most_bytes,
		 struct error *err)
{
	struct chunk_index all = { 0 };
	int rc = chunk_index_build(&all, fd, "the recording", err);
	segment_list segments = list_segments(&all);

	*excerpt =
		(struct excerpt){ .from_ns = from_ns, .source_bytes = sizeof(struct file_header) };
	array_each(chunk, &all.chunks)
		excerpt->source_bytes = MAX(excerpt->source_bytes, end_of(chunk));
	array_each(segment, &segments) {
		if (segment->last_ns != UINT64_MAX &&
		    (segment->last_ns < from_ns || excerpt->bytes + segment->bytes > most_bytes)) {
			excerpt->from_ns = MAX(from_ns, segment->last_ns);
			break;
		}
		excerpt->bytes += segment->bytes;
		for (const struct indexed_chunk *chunk = segment->first; chunk < segment->end;
		     chunk++)
			*array_push(&excerpt->index.chunks) = *chunk;
	}
	array_sort(&excerpt->index.chunks, as_written);
	array_free(&segments);
	array_free(&all.chunks);
	return rc;
}

static int copy_bytes(int from_fd, int to_fd, off_t from, off_t to, struct error *err)
{
	while (from < to) {
		errno = EIO; /* stands if the source has been cut */
		if (sendfile(to_fd, from_fd, &from, to - from) <= 0)
			return error_errno(err, "cannot copy the recording");
	}
	return 0;
}

int excerpt_write(const struct excerpt *excerpt, int from_fd, int to_fd,
		  const struct excerpt_record *about, uint64_t end_ns, struct error *err)
{
	struct record start = { RECORD_EXCERPT, .time_ns = excerpt->from_ns, .excerpt = *about };
	struct record end = { RECORD_END, .time_ns = end_ns, .end.reason = END_SAVED };
	struct writer *writer;
	struct error later;
	int rc = writer_open(&writer, fcntl(to_fd, F_DUPFD_CLOEXEC, 0), err);

	if (rc < 0)
		return rc;
	writer_put(writer, &start);
	rc = writer_flush(writer, err);
	array_each(chunk, &excerpt->index.chunks)
		rc = rc ?: copy_bytes(from_fd, to_fd, start_of(chunk), end_of(chunk), err);
	if (end_ns)
		writer_put(writer, &end);

	int closed = writer_close(writer, rc ? &later : err);
	return rc ?: closed;
}

int excerpt_catch_up(const struct excerpt *excerpt, int from_fd, int to_fd, off_t source_bytes,
		     struct error *err)
{
	return copy_bytes(from_fd, to_fd, excerpt->source_bytes, source_bytes, err);
}

void excerpt_free(struct excerpt *excerpt)
{
	array_free(&excerpt->index.chunks);
}
