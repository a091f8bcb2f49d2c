/* Finds each DPDK process's memzones, and groups the processes that share theirs. */
#include "collect/pipelines/pipelines.h"

#include <errno.h>
#include <sys/param.h>

#include "collect/pipelines/levels.h"
#include "collect/pipelines/writers.h"

#define GLANCE_NS (20 * NS_PER_MS)

/* Once DPDK has its memory it has its zones too, so a few searches settle the matter. */
#define MOST_SEARCHES 8
#define PAUSES_PER_AGE 2
/* After this long it is searched even if its memory has none of the usual names. */
#define START_UP_NS (2 * NS_PER_S)

/* A primary process with its secondaries and forked children. */
struct family {
	struct inventory inventory;
	struct writers writers;
	pid_list members;
};

struct member {
	pid_t pid;
	bool listed;
	struct memory memory;
	struct zone_search search;
	unsigned searches;
	uint64_t seen_ns, due_ns;
	uint64_t header;
	struct family *family;
};

struct pipelines {
	struct collection *collection;
	struct table members;
	struct table families;
	uint64_t glance_due_ns;
	bool stopped;
};

static void join_family(struct pipelines *pipelines, struct member *member)
{
	struct maps maps = { 0 };
	struct error ignored;
	const struct mapping *file =
		maps_read(&maps, member->pid, &ignored) == 0 ? zones_shared_file(&maps) : NULL;
	uint64_t key[] = { file ? file->device : 0, file ? file->inode : (uint64_t)member->pid };
	struct family *family = table_get(&pipelines->families, key, sizeof(key), sizeof(*family));

	if (!family->inventory.pid)
		family->inventory = (struct inventory){ .collection = pipelines->collection,
							.pid = member->pid,
							.memory.fd = -1 };
	member->family = family;
	maps_free(&maps);
	source_unavailable(pipelines->collection, WHAT_RINGS, member->pid, NULL);
}

static void begin_search(struct member *member, bool is_attached, uint64_t now_ns)
{
	bool may_have_started =
		(is_attached && !member->searches) || now_ns > member->seen_ns + START_UP_NS;
	struct maps maps = { 0 };
	struct error ignored;

	if (maps_read(&maps, member->pid, &ignored) == 0 &&
	    (zones_shared_file(&maps) || may_have_started)) {
		member->searches++;
		zone_search_begin(&member->search, &maps, member->pid);
	}
	maps_free(&maps);
}

static void search(struct pipelines *pipelines, struct member *member, uint64_t now_ns)
{
	struct error why;

	if (!member->search.left.count) {
		if (member->searches >= MOST_SEARCHES || now_ns < member->due_ns)
			return;
		member->due_ns = now_ns + (now_ns - member->seen_ns) / PAUSES_PER_AGE;
		begin_search(member, pipelines->collection->target->kind == TARGET_PROCESS, now_ns);
	}
	member->header = zone_search_step(&member->search, &member->memory);
	if (member->header) {
		array_free(&member->search.left);
		join_family(pipelines, member);
	} else if (member->searches > 1) {
		error_set(&why, ENOENT, "DPDK's list of memzones was not found");
		error_remedy(&why, "docs/pipelines.md lists what can be read");
		source_unavailable(pipelines->collection, WHAT_RINGS, member->pid, &why);
	}
}

static void meet(struct pipelines *pipelines, pid_t pid, uint64_t now_ns)
{
	struct member *member = table_get(&pipelines->members, &pid, sizeof(pid), sizeof(*member));
	struct error why;

	if (!member->pid) {
		*member = (struct member){ .pid = pid, .seen_ns = now_ns };
		if (memory_open(&member->memory, pid, &why) < 0)
			source_unavailable(pipelines->collection, WHAT_RINGS, pid, &why);
	}
	member->listed = member->memory.fd < 0 || !memory_is_gone(&member->memory);
	if (member->listed && member->memory.fd >= 0 && !member->family)
		search(pipelines, member, now_ns);
}

static void forget_member(struct pipelines *pipelines, struct member *member)
{
	memory_close(&member->memory);
	array_free(&member->search.left);
	table_remove(&pipelines->members, member);
}

static void forget_family(struct pipelines *pipelines, struct family *family)
{
	writers_finish(&family->writers, &family->inventory);
	inventory_free(&family->inventory);
	array_free(&family->members);
	table_remove(&pipelines->families, family);
}

/* Each family is read through its oldest member. */
static void take_roll(struct pipelines *pipelines, uint64_t now_ns)
{
	table_each(pid_t, pid, &pipelines->collection->dpdk_processes)
		meet(pipelines, *pid, now_ns);
	table_each(struct family, family, &pipelines->families)
		family->members.count = 0;
	table_each(struct member, member, &pipelines->members) {
		struct family *family = member->family;

		if (!member->listed) {
			forget_member(pipelines, member);
			continue;
		}
		member->listed = false;
		if (family && !family->members.count) {
			family->inventory.memory = member->memory;
			family->inventory.header = member->header;
		}
		if (family)
			*array_push(&family->members) = member->pid;
	}
}

static void survey(struct family *family, uint64_t now_ns)
{
	writers_step(&family->writers, &family->inventory, &family->members, now_ns);
}

static void pipelines_tick(void *state, uint64_t now_ns)
{
	struct pipelines *pipelines = state;

	take_roll(pipelines, now_ns);
	pipelines->glance_due_ns = UINT64_MAX;
	table_each(struct family, family, &pipelines->families) {
		struct inventory *inventory = &family->inventory;

		if (!family->members.count) {
			forget_family(pipelines, family);
			continue;
		}
		inventory_update(inventory, now_ns);
		if (!levels_tick(inventory) || pipelines->stopped)
			continue;
		survey(family, now_ns);
		if (levels_are_moving(inventory))
			pipelines->glance_due_ns = now_ns + GLANCE_NS;
	}
}

static uint64_t pipelines_wake(void *state, uint64_t now_ns)
{
	struct pipelines *pipelines = state;

	if (now_ns >= pipelines->glance_due_ns) {
		table_each(struct family, family, &pipelines->families) {
			levels_glance(&family->inventory);
			survey(family, now_ns);
		}
		pipelines->glance_due_ns = now_ns + GLANCE_NS;
	}
	return pipelines->glance_due_ns;
}

static int pipelines_open(void **state, struct collection *collection, struct error *err)
{
	struct pipelines *pipelines = alloc_zeroed(1, sizeof(*pipelines));

	(void)err;
	pipelines->collection = collection;
	*state = pipelines;
	return 0;
}

static void pipelines_stop(void *state)
{
	struct pipelines *pipelines = state;

	pipelines->stopped = true;
	pipelines->glance_due_ns = UINT64_MAX;
	table_each(struct family, family, &pipelines->families)
		writers_finish(&family->writers, &family->inventory);
}

static void pipelines_close(void *state)
{
	struct pipelines *pipelines = state;

	table_each(struct family, family, &pipelines->families)
		forget_family(pipelines, family);
	table_each(struct member, member, &pipelines->members)
		forget_member(pipelines, member);
	free(pipelines);
}

const struct source pipelines_source = {
	.open = pipelines_open,
	.start = pipelines_tick,
	.tick = pipelines_tick,
	.wake = pipelines_wake,
	.stop = pipelines_stop,
	.close = pipelines_close,
};
