#include "recording/index.h"

#include <errno.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "recording/record.h"

static int read_file_header(struct file_header *header, int fd, const char *name, struct error *err)
{
	ssize_t got = pread(fd, header, sizeof(*header), 0);

	if (got < 0)
		return error_errno(err, "cannot read %s", name);
	if (got == 0)
		return error_set(err, EINVAL, "%s is empty, not a whystall recording", name);
	if (memcmp(header->magic, FILE_MAGIC, got < MARKER_BYTES ? got : MARKER_BYTES) != 0) {
		error_set(err, EINVAL, "%s is not a whystall recording", name);
		error_remedy(err, "make one with 'whystall record'");
		return -EINVAL;
	}
	if ((size_t)got < sizeof(*header))
		return error_set(err, EINVAL, "%s is cut off before its first record", name);
	if (header->version > FORMAT_VERSION) {
		error_set(err, ENOTSUP,
			  "%s is in format %u, newer than the %d that this whystall reads", name,
			  header->version, FORMAT_VERSION);
		error_remedy(err, "upgrade whystall");
		return -ENOTSUP;
	}
	return 0;
}

/* The offset of the first intact header that starts from here until about there, or -1. */
static off_t find_header(int fd, off_t from, off_t until, struct chunk_header *header)
{
	char window[16384];
	ssize_t got;

	while (from < until &&
	       (got = pread(fd, window, sizeof(window), from)) >= (ssize_t)sizeof(*header)) {
		const char *sync = memmem(window, got, CHUNK_SYNC, MARKER_BYTES);

		if (!sync) {
			from += got - (MARKER_BYTES - 1);
			continue;
		}
		from += sync - window;
		if (pread(fd, header, sizeof(*header), from) == sizeof(*header) &&
		    chunk_header_is_intact(header))
			return from;
		from++;
	}
	return -1;
}

static void scan_chunks(struct chunk_index *index, int fd, off_t file_bytes)
{
	off_t offset = sizeof(struct file_header);
	/* Bytes may be missing from the last payload, so the search for a header starts in it. */
	off_t search_from = offset, searched = 0;
	struct chunk_header header;

	while (offset != file_bytes) {
		bool is_cut = pread(fd, &header, sizeof(header), offset) != sizeof(header);

		if (is_cut || !chunk_header_is_intact(&header)) {
			off_t until = index->most_search_bytes
					      ? offset + index->most_search_bytes - searched
					      : file_bytes;
			off_t found = find_header(fd, search_from, MIN(until, file_bytes), &header);

			if (found < 0) {
				index->unreadable_stretches += !is_cut;
				return;
			}
			index->unreadable_stretches += found > offset || offset > file_bytes;
			searched += MAX(found - offset, 0);
			offset = found;
		}
		search_from = offset + (off_t)sizeof(header);
		offset = search_from + header.payload_bytes;
		if (offset > file_bytes) /* this is where the file was cut */
			continue;
		/* Each number up to the highest gets a report of its own. */
		if (header.host >= MOST_HOSTS) {
			index->unreadable_stretches++;
			continue;
		}
		index->host_count = MAX(index->host_count, header.host + 1U);
		if (header.host == index->host)
			*array_push(&index->chunks) =
				(struct indexed_chunk){ header, search_from, false };
	}
}

static int by_segment(const void *left, const void *right)
{
	const struct indexed_chunk *a = left, *b = right;

	return COMPARE(a->header.segment, b->header.segment)
		       ?: COMPARE(a->payload_offset, b->payload_offset);
}

int chunk_index_build(struct chunk_index *index, int fd, const char *name, struct error *err)
{
	struct file_header header;
	struct stat status;

	if (fstat(fd, &status) < 0)
		return error_errno(err, "cannot read %s", name);
	if (!S_ISREG(status.st_mode)) {
		bool folder = S_ISDIR(status.st_mode);

		error_set(err, EINVAL, "%s is %s", name,
			  folder ? "a folder" : "not a regular file");
		error_remedy(err, folder ? "name a recording in it"
					 : "save the recording to a file first");
		return -EINVAL;
	}

	int rc = read_file_header(&header, fd, name, err);
	if (rc < 0)
		return rc;
	scan_chunks(index, fd, status.st_size);
	array_sort(&index->chunks, by_segment);
	return 0;
}
