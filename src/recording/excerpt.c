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

static void list_segments(segment_list *segments, const struct chunk_index *index,
			  struct excerpt *excerpt)
{
	const struct excerpt_request *request = &excerpt->request;
	struct segment *segment = NULL;

	array_each(chunk, &index->chunks) {
		const struct chunk_header *header = &chunk->header;

		if (end_of(chunk) > request->source_bytes)
			break;
		if (!segment || header->segment != segment->first->header.segment) {
			segment = array_push(segments);
			segment->first = chunk;
		}
		segment->end = chunk + 1;
		segment->bytes += end_of(chunk) - start_of(chunk);
		if (header->kind != CHUNK_EVENTS)
			continue;
		segment->last_ns =
			MAX(segment->last_ns,
			    time_shifted(header->last_ns, -request->clocks.ahead_ns[index->host]));
		excerpt->last_ns[index->host] = MAX(excerpt->last_ns[index->host], header->last_ns);
	}
	if (segment)
		segment->last_ns = UINT64_MAX;
}

static int as_written(const void *left, const void *right)
{
	return COMPARE(((const struct indexed_chunk *)left)->payload_offset,
		       ((const struct indexed_chunk *)right)->payload_offset);
}

static void choose_segments(struct excerpt *excerpt, segment_list *segments)
{
	const struct excerpt_request *request = &excerpt->request;

	array_sort(segments, newest_first);
	array_each(segment, segments) {
		if (segment->last_ns != UINT64_MAX &&
		    (segment->last_ns < request->from_ns ||
		     excerpt->bytes + segment->bytes > request->most_bytes)) {
			excerpt->from_ns = MAX(request->from_ns, segment->last_ns);
			break;
		}
		excerpt->bytes += segment->bytes;
		for (const struct indexed_chunk *chunk = segment->first; chunk < segment->end;
		     chunk++)
			*array_push(&excerpt->chunks) = *chunk;
	}
	array_sort(&excerpt->chunks, as_written);
}

int excerpt_plan(struct excerpt *excerpt, int fd, const struct excerpt_request *request,
		 struct error *err)
{
	struct chunk_index indexes[MOST_HOSTS] = { 0 };
	segment_list segments = { 0 };
	int rc = 0;

	*excerpt = (struct excerpt){ .request = *request, .from_ns = request->from_ns };
	for (size_t host = 0; host < request->clocks.count && rc == 0; host++) {
		indexes[host].host = host;
		rc = chunk_index_build(&indexes[host], fd, "the recording", err);
		list_segments(&segments, &indexes[host], excerpt);
	}
	choose_segments(excerpt, &segments);
	array_free(&segments);
	for (size_t host = 0; host < request->clocks.count; host++)
		array_free(&indexes[host].chunks);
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

/* A host that has fallen silent has nothing to say of the time since. */
static struct record end_of_host(const struct excerpt *excerpt, size_t host)
{
	const struct excerpt_request *request = &excerpt->request;
	uint64_t end_ns = time_shifted(request->end_ns, request->clocks.ahead_ns[host]);

	return (struct record){ RECORD_END,
				.time_ns = MIN(end_ns, excerpt->last_ns[host] ?: end_ns),
				.end.reason = END_SAVED };
}

int excerpt_write(const struct excerpt *excerpt, int from_fd, int to_fd,
		  const struct excerpt_record *about, struct error *err)
{
	const struct host_clocks *clocks = &excerpt->request.clocks;
	struct writer *writers[MOST_HOSTS] = { 0 };
	struct error later;
	int rc = 0;

	for (size_t host = 0; host < clocks->count && rc == 0; host++) {
		struct record start = {
			RECORD_EXCERPT,
			.time_ns = time_shifted(excerpt->from_ns, clocks->ahead_ns[host]),
			.excerpt = *about,
		};

		start.excerpt.trigger_ns = time_shifted(about->trigger_ns, clocks->ahead_ns[host]);
		rc = writer_open_for_host(&writers[host], fcntl(to_fd, F_DUPFD_CLOEXEC, 0), host,
					  err);
		if (rc == 0)
			writer_put(writers[host], &start);
		rc = rc ?: writer_flush(writers[host], err);
	}
	array_each(chunk, &excerpt->chunks)
		rc = rc ?: copy_bytes(from_fd, to_fd, start_of(chunk), end_of(chunk), err);
	for (size_t host = 0; host < clocks->count; host++) {
		struct record end = end_of_host(excerpt, host);

		if (rc == 0 && excerpt->request.end_ns)
			writer_put(writers[host], &end);

		int closed = writer_close(writers[host], rc ? &later : err);
		rc = rc ?: closed;
	}
	return rc;
}

int excerpt_catch_up(const struct excerpt *excerpt, int from_fd, int to_fd, off_t source_bytes,
		     struct error *err)
{
	return copy_bytes(from_fd, to_fd, excerpt->request.source_bytes, source_bytes, err);
}

void excerpt_free(struct excerpt *excerpt)
{
	array_free(&excerpt->chunks);
}
