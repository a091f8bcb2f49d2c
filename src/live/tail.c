#include "live/tail.h"

#include <unistd.h>

#include "base/clock.h"
#include "recording/chunk.h"
#include "recording/in_memory.h"

#define NAME "the last seconds"

static int cut_slice(struct tail *tail, struct writer *writer, struct error *err)
{
	const off_t start = sizeof(struct file_header);
	struct record end = { .type = RECORD_END,
			      .time_ns = clock_now_ns(),
			      .end.reason = END_TIME_UP };

	writer_put(writer, &end);
	writer_retire(writer, &end);

	int rc = writer_end_segment(writer, err);
	if (rc < 0)
		return rc;

	struct slice *slice = array_push(&tail->slices);
	ssize_t size = lseek(tail->fd, 0, SEEK_CUR) - start;

	slice->cut_ns = clock_now_ns();
	if (size < 0 || pread(tail->fd, array_extend(&slice->chunks, size), size, start) != size ||
	    ftruncate(tail->fd, start) < 0 || lseek(tail->fd, start, SEEK_SET) < 0)
		return error_errno(err, "cannot keep " NAME);
	return 0;
}

static void drop_slices(struct tail *tail, uint64_t before_ns)
{
	size_t kept = 0;

	array_each(slice, &tail->slices) {
		if (slice->cut_ns < before_ns)
			array_free(&slice->chunks);
		else
			tail->slices.items[kept++] = *slice;
	}
	tail->slices.count = kept;
}

static int join_slices(const struct tail *tail, struct reader **out, struct error *err)
{
	byte_buffer chunks = { 0 };

	array_each(slice, &tail->slices)
		wire_put_bytes(&chunks, slice->chunks.items, slice->chunks.count);

	int rc = chunks_in_memory(out, NAME, &chunks, err);
	array_free(&chunks);
	return rc;
}

/* Hot code is only for --annotate, and more of it keeps coming. */
static void retire_code(void *writer, const struct record *record)
{
	if (record->type == RECORD_CODE)
		writer_retire(writer, record);
}

int tail_read(struct tail *tail, struct writer *writer, uint64_t from_ns, struct reader **out,
	      struct error *err)
{
	drop_slices(tail, from_ns);

	int rc = cut_slice(tail, writer, err) ?: join_slices(tail, out, err);

	if (rc == 0)
		reader_descriptions(*out, retire_code, writer);
	writer_retire_gone(writer);
	return rc;
}

void tail_free(struct tail *tail)
{
	drop_slices(tail, UINT64_MAX);
	array_free(&tail->slices);
}
