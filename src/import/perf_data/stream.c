#include "import/perf_data/stream.h"

#include <sys/param.h>

/* Room for a few of the largest records, and still in the cache. */
#define WINDOW_BYTES ((size_t)256 << 10)
/* A small compressed file can hold any number. */
#define MOST_RECORDS 200000000
#define LAST_LIKELY_TYPE 255
#define DAMAGED "is damaged"
#define CUT "is cut short"

void perf_stream_open(struct perf_stream *stream, struct perf_file *file)
{
	*stream = (struct perf_stream){
		.file = file,
		.unread_bytes = file->data_bytes,
		.plain.bytes = alloc_resize(NULL, 1, WINDOW_BYTES),
		.unpacked.bytes = alloc_resize(NULL, 1, WINDOW_BYTES),
		.decompressor = alloc_check(ZSTD_createDCtx()),
	};
}

void perf_stream_close(struct perf_stream *stream)
{
	free(stream->plain.bytes);
	free(stream->unpacked.bytes);
	ZSTD_freeDCtx(stream->decompressor);
}

static size_t held(const struct perf_window *window)
{
	return window->end - window->start;
}

static void make_room(struct perf_window *window)
{
	window->end = held(window);
	memmove(window->bytes, window->bytes + window->start, window->end);
	window->start = 0;
}

/* Returns 1, or 0 if it needs more bytes, or -1 if they are no record. */
static int take_record(struct perf_window *window, struct perf_record *record)
{
	struct bytes rest = { window->bytes + window->start, held(window), false };
	struct perf_event_header header = { 0 };

	bytes_copy(&rest, &header, sizeof(header));
	if (rest.overrun)
		return 0;
	if (header.size < sizeof(header) || !header.type || header.type > LAST_LIKELY_TYPE)
		return -1;
	*record = (struct perf_record){ header.type, header.misc,
					bytes_take(&rest, header.size - sizeof(header), 1) };
	if (rest.overrun)
		return 0;
	window->start += header.size;
	return 1;
}

static bool read_more(struct perf_stream *stream)
{
	struct perf_window *window = &stream->plain;

	make_room(window);

	size_t got = fread(window->bytes + window->end, 1,
			   MIN(WINDOW_BYTES - window->end, stream->unread_bytes), stream->file->in);

	window->end += got;
	stream->unread_bytes -= got;
	return got > 0;
}

/* All the compressed records are one zstd stream, which they cut anywhere. */
static bool unpack_more(struct perf_stream *stream)
{
	struct perf_window *window = &stream->unpacked;

	make_room(window);

	ZSTD_outBuffer out = { window->bytes, WINDOW_BYTES, window->end };
	if (ZSTD_isError(ZSTD_decompressStream(stream->decompressor, &out, &stream->packed)))
		return false;
	window->end = out.pos;
	if (out.pos < out.size && stream->packed.pos == stream->packed.size)
		stream->packed = (ZSTD_inBuffer){ 0 };
	return true;
}

/* Two kinds of record are followed by data that their size leaves out. */
static bool skip(struct perf_stream *stream, uint64_t bytes)
{
	while (bytes > held(&stream->plain)) {
		bytes -= held(&stream->plain);
		stream->plain.start = stream->plain.end;
		if (!read_more(stream))
			return false;
	}
	stream->plain.start += bytes;
	return true;
}

static bool stop(struct perf_stream *stream, const char *flaw)
{
	stream->file->flaw = stream->file->flaw ?: flaw;
	return false;
}

static bool stop_at_end(struct perf_stream *stream)
{
	bool is_whole = !held(&stream->plain) && !held(&stream->unpacked) &&
			(!stream->unread_bytes || stream->file->data_bytes == UINT64_MAX);

	return stop(stream, ferror(stream->file->in) ? "could not be read to its end"
			    : is_whole		     ? NULL
						     : CUT);
}

/* Deals with a record that only wraps or announces other data. */
static bool unwrap(struct perf_stream *stream, struct perf_record record)
{
	if (record.type == PERF_OWN_TRACING_DATA)
		return skip(stream, roundup((uint64_t)bytes_u32(&record.body), sizeof(uint64_t)));
	if (record.type == PERF_OWN_HARDWARE_TRACE) {
		stream->has_hardware_trace = true;
		return skip(stream, bytes_u64(&record.body));
	}
	if (record.type == PERF_OWN_COMPRESSED_PADDED) {
		uint64_t size = bytes_u64(&record.body);

		record.body = bytes_take(&record.body, size, 1);
	}
	stream->packed = (ZSTD_inBuffer){ record.body.at, record.body.left, 0 };
	return true;
}

static bool is_wrapper(uint32_t type)
{
	return type == PERF_OWN_TRACING_DATA || type == PERF_OWN_HARDWARE_TRACE ||
	       type == PERF_OWN_COMPRESSED || type == PERF_OWN_COMPRESSED_PADDED;
}

bool perf_stream_next(struct perf_stream *stream, struct perf_record *record)
{
	for (;;) {
		int found = take_record(&stream->unpacked, record);

		/* Each turn counts, since a stream may hold nothing but wrappers. */
		if (stream->records++ == MOST_RECORDS)
			return stop(stream, "has more records than whystall reads");
		if (found)
			return found > 0 || stop(stream, DAMAGED);
		if (stream->packed.size) {
			if (!unpack_more(stream))
				return stop(stream, DAMAGED);
			continue;
		}
		found = take_record(&stream->plain, record);
		if (found < 0)
			return stop(stream, DAMAGED);
		if (!found && !read_more(stream))
			return stop_at_end(stream);
		if (found && !is_wrapper(record->type))
			return true;
		if (found && !unwrap(stream, *record))
			return stop(stream, CUT);
	}
}
