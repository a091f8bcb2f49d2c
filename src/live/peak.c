#include "live/peak.h"

#include "collect/machine.h"
#include "collect/memory/peak.h"
#include "recording/in_memory.h"

static int measure(void *unused, struct writer *writer, struct error *err)
{
	struct collection collection = { .writer = writer };

	(void)unused;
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
	return record_in_memory(out, "the results", measure, NULL, err);
}
