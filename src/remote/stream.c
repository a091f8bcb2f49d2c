#include "remote/stream.h"

#include "recording/chunk.h"

int stream_mark(int fd, enum stream_mark mark, struct time_range range, struct error *err)
{
	struct chunk_header header = { .kind = mark,
				       .first_ns = range.from_ns,
				       .last_ns = range.to_ns };
	ZSTD_CCtx *compressor = alloc_check(ZSTD_createCCtx());
	byte_buffer packed = { 0 };

	chunk_pack(&packed, header, &(byte_buffer){ 0 }, compressor);
	ZSTD_freeCCtx(compressor);

	int rc = chunks_write(fd, packed.items, packed.count, err);
	array_free(&packed);
	return rc;
}

int stream_records(int fd, record_maker *make, void *context, struct error *err)
{
	return record_into(fd, make, context, err)
		       ?: stream_mark(fd, MARK_STARTED, (struct time_range){ 0 }, err);
}
