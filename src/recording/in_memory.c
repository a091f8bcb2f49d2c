#include "recording/in_memory.h"

#include <sys/mman.h>
#include <unistd.h>

#include "recording/chunk.h"

int record_into(int fd, record_maker *make, void *context, struct error *err)
{
	struct writer *writer = NULL;
	struct error closing;
	int rc = writer_open(&writer, dup(fd), err) ?: make(context, writer, err);
	int closed = writer_close(writer, rc ? &closing : err);

	return rc ?: closed;
}

int record_in_memory(struct reader **out, const char *name, record_maker *make, void *context,
		     struct error *err)
{
	int fd = memfd_create("recording", MFD_CLOEXEC);

	if (fd < 0)
		return error_errno(err, "cannot make room for %s", name);

	int rc = record_into(fd, make, context, err);
	if (rc < 0) {
		close(fd);
		return rc;
	}
	return reader_adopt(out, fd, name, err);
}

int chunks_in_memory(struct reader **out, const char *name, const byte_buffer *chunks,
		     struct error *err)
{
	struct file_header header = { FILE_MAGIC, FORMAT_VERSION, 0 };
	int fd = memfd_create("recording", MFD_CLOEXEC);

	if (fd >= 0 && write(fd, &header, sizeof(header)) == sizeof(header) &&
	    write(fd, chunks->items, chunks->count) == (ssize_t)chunks->count)
		return reader_adopt(out, fd, name, err);

	int rc = error_errno(err, "cannot make room for %s", name);
	if (fd >= 0)
		close(fd);
	return rc;
}
