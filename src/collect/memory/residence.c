/*
 * To write numa_maps the kernel walks a process's page tables, and holds the lock that its mmap()
 * calls need meanwhile. So it is read once, only where there are several nodes, and only if the
 * tables are small. The time is when the program has had a while to allocate, or the run's end.
 */
#include "collect/memory/residence.h"

#include <errno.h>
#include <stdio.h>

#define SETTLING_NS (2 * NS_PER_S)
/* These map 4 GiB of small pages. */
#define MOST_PAGE_TABLE_KIB 8192

struct residence {
	struct collection *collection;
	uint64_t due_ns;
	bool done;
};

typedef ARRAY(uint64_t) node_bytes;

/* Such as "7f0000000 default anon=3 dirty=3 N0=1 N1=2 kernelpagesize_kB=4". Paths are escaped. */
static void add_mapping(node_bytes *bytes, const char *line)
{
	const char *size = strstr(line, " kernelpagesize_kB=");

	if (!size || !(strstr(line, " anon=") || strstr(line, " dirty=") || strstr(line, " huge ")))
		return;

	uint64_t page_bytes = 1024 * strtoull(strchr(size, '=') + 1, NULL, 10);
	for (const char *at = line; (at = strstr(at + 1, " N"));) {
		char *end;
		uint64_t node = strtoull(at + strlen(" N"), &end, 10);

		if (*end == '=' && node < NODES_MAX)
			*array_slot(bytes, node) += strtoull(end + 1, NULL, 10) * page_bytes;
	}
}

void residence_describe(struct writer *writer, pid_t pid, pid_t tid)
{
	char *path = alloc_printf("/proc/%d/numa_maps", tid), *line = NULL;
	FILE *file = fopen(path, "re");
	node_bytes bytes = { 0 };
	size_t size = 0;

	free(path);
	if (!file)
		return;
	while (getline(&line, &size, file) > 0)
		add_mapping(&bytes, line);
	fclose(file);
	free(line);

	struct record record = {
		.type = RECORD_PROCESS_MEMORY,
		.time_ns = clock_now_ns(),
		.process_memory = { pid, { bytes.items, bytes.count } },
	};
	if (bytes.count)
		writer_put(writer, &record);
	array_free(&bytes);
}

static void describe(void *state)
{
	struct residence *residence = state;
	struct collection *collection = residence->collection;
	uint64_t walked_kib = 0;
	struct error why;

	if (residence->done)
		return;
	residence->done = true;
	array_each(pid, &collection->target->processes) {
		pid_t tid = proc_live_thread(*pid);

		walked_kib += proc_page_table_kib(tid);
		if (walked_kib <= MOST_PAGE_TABLE_KIB) {
			residence_describe(collection->writer, *pid, tid);
			continue;
		}
		error_set(&why, E2BIG, "it has so many pages that looking could hold it up");
		error_remedy(&why, "when a pause does no harm, run: numastat -p %d", *pid);
		source_unavailable(collection, "the program's memory by node", 0, &why);
		return;
	}
}

static bool has_several_nodes(const struct topology *topology)
{
	array_each(cpu, &topology->cpus)
		if (cpu->node != topology->cpus.items[0].node)
			return true;
	return false;
}

static int open_residence(void **state, struct collection *collection, struct error *err)
{
	(void)err;
	if (target_is_program(collection->target) && has_several_nodes(&collection->topology)) {
		struct residence *residence = alloc_zeroed(1, sizeof(*residence));

		residence->collection = collection;
		*state = residence;
	}
	return 0;
}

static void start(void *state, uint64_t now_ns)
{
	struct residence *residence = state;

	residence->due_ns = now_ns + SETTLING_NS;
}

static void tick(void *state, uint64_t now_ns)
{
	struct residence *residence = state;

	if (now_ns >= residence->due_ns && !residence->collection->starting_tid)
		describe(residence);
}

const struct source residence_source = {
	.open = open_residence,
	.start = start,
	.tick = tick,
	.stop = describe,
	.close = free,
};
