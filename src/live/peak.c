#include "live/peak.h"

#include <sys/mman.h>
#include <unistd.h>

#include "collect/machine.h"
#include "collect/memory/peak.h"

static int measure(struct writer *writer, struct error *err)
{
	struct collection collection = { .writer = writer };

	writer_put(writer, &(struct record){ .type = RECORD_RUN,
					     .time_ns = clock_now_ns(),
					     .run = { .version = WHYSTALL_VERSION,
						      .target_kind = TARGET_SYSTEM } });
	machine_describe(writer, clock_now_ns());
	topology_read(&collection.topology);
	topology_describe(&collection.topology, writer);

	int rc = peak_measure(&collection, err);
	topology_free(&collection.topology);
	writer_put(writer, &(struct record){ .type = RECORD_END, .time_ns = clock_now_ns() });
	return rc;
}

int peak_run(struct reader **out, struct error *err)
{
	int fd = memfd_create("peak", MFD_CLOEXEC);
	struct writer *writer = NULL;
	struct error closing;

	if (fd < 0)
		return error_errno(err, "cannot make room for the results");

	int rc = writer_open(&writer, dup(fd), err) ?: measure(writer, err);
	int closed = writer_close(writer, rc ? &closing : err);

	if (rc < 0 || closed < 0) {
		close(fd);
		return rc ?: closed;
	}
	return reader_adopt(out, fd, "the results", err);
}
