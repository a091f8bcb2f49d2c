#include "collect/processes.h"

#include "collect/container.h"

struct roll {
	struct collection *collection;
	size_t described; /* of the target's roots */
};

static void describe(const struct roll *roll, const struct root *root, uint64_t now_ns)
{
	char *command = proc_command(root->pid);
	struct container_name container = container_of(root->pid);
	struct record record = {
		.type = RECORD_PROCESS,
		.time_ns = now_ns,
		.process = { root->pid, command, root->brought_by, container.text },
	};

	writer_put(roll->collection->writer, &record);
	free(command);
}

static void roll_tick(void *state, uint64_t now_ns)
{
	struct roll *roll = state;
	const struct target *target = roll->collection->target;

	for (; roll->described < target->roots.count; roll->described++)
		describe(roll, &target->roots.items[roll->described], now_ns);
}

/* A launched program is described at the first tick, when it has its own command line. */
static void roll_start(void *state, uint64_t now_ns)
{
	const struct roll *roll = state;

	if (roll->collection->target->kind == TARGET_PROCESS)
		roll_tick(state, now_ns);
}

static int roll_open(void **state, struct collection *collection,
		     struct error *err __attribute__((unused)))
{
	if (!target_is_program(collection->target))
		return 0;

	struct roll *roll = alloc_zeroed(1, sizeof(*roll));

	roll->collection = collection;
	*state = roll;
	return 0;
}

const struct source processes_source = {
	.open = roll_open,
	.start = roll_start,
	.tick = roll_tick,
	.close = free,
};
