#include "live/tail.h"

#include <errno.h>
#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/clock.h"
#include "recording/chunk.h"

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
	struct file_header header = { FILE_MAGIC, FORMAT_VERSION, 0 };
	int fd = memfd_create("tail", MFD_CLOEXEC);
	bool written = fd >= 0 && write(fd, &header, sizeof(header)) == sizeof(header);

	array_each(slice, &tail->slices)
		written = written && write(fd, slice->chunks.items, slice->chunks.count) ==
					     (ssize_t)slice->chunks.count;
	if (written)
		return reader_adopt(out, fd, NAME, err);

	int rc = error_errno(err, "cannot make room for " NAME);
	if (fd >= 0)
		close(fd);
	return rc;
}

/* The process or thread that a description is about, where its source does not retire it. */
static uint64_t subject_of(const struct record *record)
{
	switch (record->type) {
	case RECORD_UNAVAILABLE:
		return record->unavailable.pid;
	case RECORD_PROBE:
		return record->probe.pid;
	case RECORD_PROCESS:
		return record->process.pid;
	case RECORD_DPDK_PROGRAM:
		return record->dpdk_program.pid;
	case RECORD_DPDK_PORT:
		return record->dpdk_port.pid;
	case RECORD_RING_THREAD:
		return record->ring_thread.tid;
	default:
		return 0;
	}
}

static void retire_if_gone(void *writer, const struct record *record)
{
	pid_t id = (pid_t)subject_of(record);

	if (id > 0 && kill(id, 0) < 0 && errno == ESRCH)
		writer_retire(writer, record);
}

int tail_read(struct tail *tail, struct writer *writer, uint64_t from_ns, struct reader **out,
	      struct error *err)
{
	drop_slices(tail, from_ns);

	int rc = cut_slice(tail, writer, err) ?: join_slices(tail, out, err);
	if (rc == 0)
		reader_descriptions(*out, retire_if_gone, writer);
	return rc;
}

void tail_free(struct tail *tail)
{
	drop_slices(tail, UINT64_MAX);
	array_free(&tail->slices);
}
