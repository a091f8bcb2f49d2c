#include "import/perf_data/world.h"

#include <sys/param.h>
#include <sys/sysmacros.h>

#include "symbols/past.h"

#define MOST_THINGS 8000000
/* A record with a long name counts as several. */
#define THING_BYTES 128
#define KERNEL "[kernel.kallsyms]"

struct past_process {
	struct space *space;
	size_t mappings;
};

void world_open(struct world *world, struct perf_file *file)
{
	*world = (struct world){ .file = file, .symbols = symbols_new() };
	stacks_init(&world->stacks, world->symbols);
}

void world_close(struct world *world)
{
	table_each(struct past_process, process, &world->processes)
		space_free(process->space);
	table_free(&world->processes);
	table_free(&world->threads);
	stacks_free(&world->stacks);
	symbols_free(world->symbols);
	arena_free(&world->memory);
}

static struct past_process *process_of(struct world *world, uint32_t pid)
{
	struct past_process *process =
		table_get(&world->processes, &pid, sizeof(pid), sizeof(*process));

	if (!process->space)
		process->space = space_new_past(world->symbols, (pid_t)pid);
	return process;
}

struct space *world_space(struct world *world, uint32_t pid)
{
	return process_of(world, pid)->space;
}

const char *world_thread_name(const struct world *world, uint32_t tid)
{
	return table_find(&world->threads, &tid, sizeof(tid)) ?: tid ? "" : "swapper";
}

static void name_thread(struct world *world, uint32_t tid, const char *name)
{
	char *kept = table_get(&world->threads, &tid, sizeof(tid), PAST_THREAD_NAME_BYTES);

	if (kept != name)
		snprintf(kept, PAST_THREAD_NAME_BYTES, "%s", name);
}

static void take_comm(struct world *world, struct perf_record record)
{
	uint32_t pid = bytes_u32(&record.body);
	uint32_t tid = bytes_u32(&record.body);

	name_thread(world, tid, bytes_string(record.body));
	if (record.misc & PERF_RECORD_MISC_COMM_EXEC) {
		space_exec(world_space(world, pid));
		process_of(world, pid)->mappings = 0;
	}
}

static void take_fork(struct world *world, struct perf_record record)
{
	struct {
		uint32_t pid, parent_pid, tid, parent_tid;
	} ids = { 0 };

	bytes_copy(&record.body, &ids, sizeof(ids));
	name_thread(world, ids.tid, world_thread_name(world, ids.parent_tid));
	/* For what was running before it, perf makes up a fork, and then lists the mappings. */
	if (ids.pid == ids.parent_pid || record.misc & PERF_RECORD_MISC_FORK_EXEC)
		return;

	struct past_process *parent = process_of(world, ids.parent_pid);
	struct past_process *child = process_of(world, ids.pid);

	space_free(child->space);
	*child = (struct past_process){ space_fork(parent->space, (pid_t)ids.pid),
					parent->mappings };
	world->things += child->mappings;
}

/* "/lib/modules/.../snd-pcm.ko.xz" is "[snd_pcm]" to the kernel. */
static void place_module(struct world *world, const struct mapping *mapping)
{
	const char *file = basename(mapping->path) + (mapping->path[0] == '[');
	char *name = alloc_printf("[%.*s]", (int)strcspn(file, ".]"), file);

	for (char *dash; (dash = strchr(name, '-'));)
		*dash = '_';
	kernel_place_module(world->stacks.kernel, mapping->start, mapping->end - mapping->start,
			    name);
	free(name);
}

/* The core's name goes on with that of a symbol, whose address stands in place of the offset. */
static void map_kernel(struct world *world, const struct mapping *mapping, const char *build_id)
{
	if (strncmp(mapping->path, KERNEL, strlen(KERNEL)) == 0)
		world->kernel = (struct past_kernel){
			.build_id = arena_string(&world->memory, build_id),
			.landmark = arena_string(&world->memory, mapping->path + strlen(KERNEL)),
			.landmark_address = mapping->offset,
			.end = mapping->end,
		};
	else if (mapping->path[0] == '[' || strstr(mapping->path, ".ko"))
		place_module(world, mapping);
}

static void take_identity(struct perf_record *record, struct mapping *mapping,
			  struct past_file *past)
{
	union {
		struct {
			uint32_t major, minor;
			uint64_t inode, generation;
		};
		struct {
			uint8_t size, reserved[3], build_id[PERF_BUILD_ID_BYTES];
		};
	} file = { 0 };

	bytes_copy(&record->body, &file, sizeof(file));
	bytes_u64(&record->body); /* protection and flags */
	if (record->misc & PERF_RECORD_MISC_MMAP_BUILD_ID) {
		build_id_format(past->build_id, file.build_id, MIN(file.size, PERF_BUILD_ID_BYTES));
		return;
	}
	mapping->device = makedev(file.major, file.minor);
	mapping->inode = file.inode;
	past->inode_generation = file.generation;
}

static void take_mapping(struct world *world, struct perf_record record)
{
	unsigned mode = record.misc & PERF_RECORD_MISC_CPUMODE_MASK;
	struct past_file past = { .mapped_before = world->file->written };
	struct mapping mapping = { 0 };
	uint32_t pid = (uint32_t)bytes_u64(&record.body);

	mapping.start = bytes_u64(&record.body);
	mapping.end = mapping.start + bytes_u64(&record.body);
	mapping.offset = bytes_u64(&record.body);
	if (record.type == PERF_RECORD_MMAP2)
		take_identity(&record, &mapping, &past);
	mapping.path = bytes_string(record.body);
	if (record.misc & PERF_RECORD_MISC_MMAP_DATA)
		return;
	if (mode == PERF_RECORD_MISC_KERNEL) {
		map_kernel(world, &mapping, past.build_id);
	} else if (mode == PERF_RECORD_MISC_USER) {
		struct past_process *process = process_of(world, pid);

		if (!*past.build_id)
			snprintf(past.build_id, sizeof(past.build_id), "%s",
				 perf_file_build_id(world->file, mapping.path));
		space_map_past(process->space, &mapping, &past);
		process->mappings++;
	}
}

static void take_kernel_symbol(struct world *world, struct bytes body)
{
	struct {
		uint64_t address;
		uint32_t size;
		uint16_t type, flags;
	} symbol = { 0 };

	bytes_copy(&body, &symbol, sizeof(symbol));
	if (!(symbol.flags & PERF_RECORD_KSYMBOL_FLAGS_UNREGISTER))
		kernel_announce(world->stacks.kernel, symbol.address, symbol.size,
				bytes_string(body));
}

bool world_change(struct world *world, struct perf_record record)
{
	if (record.type == PERF_RECORD_MMAP || record.type == PERF_RECORD_MMAP2)
		take_mapping(world, record);
	else if (record.type == PERF_RECORD_COMM)
		take_comm(world, record);
	else if (record.type == PERF_RECORD_FORK)
		take_fork(world, record);
	else if (record.type == PERF_RECORD_KSYMBOL)
		take_kernel_symbol(world, record.body);
	else
		return table_count(&world->processes) < MOST_THINGS;
	world->things += 1 + record.body.left / THING_BYTES;
	return world->things < MOST_THINGS;
}

void world_recall_kernel(struct world *world)
{
	struct past_kernel *kernel = &world->kernel;

	if (world->kernel_is_recalled)
		return;
	if (!kernel->build_id || !*kernel->build_id)
		kernel->build_id = perf_file_build_id(world->file, KERNEL);
	kernel->release = world->file->machine.kernel ?: "";
	world->lacks_kernel_names = !kernel_recall(world->stacks.kernel, kernel);
	world->kernel_is_recalled = true;
}
