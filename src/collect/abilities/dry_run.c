#include "collect/abilities/dry_run.h"

#include <errno.h>

#include "collect/pmu/group.h"
#include "hardware/memory/signals.h"
#include "recording/in_memory.h"

#define BITS_IN_MASK 32

struct seen_group {
	double read_bytes_each[GROUP_MAX_EVENTS]; /* 0 for what is no read from DRAM */
};

struct script {
	struct collection *collection;
	dry_run_act *act;
	void *context;
};

static void take_obstacle(struct dry_run *run, const struct unavailable_record *record)
{
	struct error *why =
		table_get(&run->obstacles, record->what, strlen(record->what), sizeof(*why));

	error_set(why, ENOENT, "%s", record->why);
	error_remedy(why, "%s", record->remedy);
}

static void take_group(struct dry_run *run, const struct counter_group_record *record)
{
	const struct cpu_model *model = catalog_model(run->collection.catalog);
	struct seen_group *group =
		table_get(&run->groups, &record->id, sizeof(record->id), sizeof(*group));
	char *events = alloc_string(record->events);
	char *rest = events;

	for (size_t i = 0; rest && i < GROUP_MAX_EVENTS; i++) {
		struct signal_meaning meaning;

		if (signal_of(strsep(&rest, "\n"), model, &meaning) != MATCH_FOUND)
			continue;
		run->signals |= 1U << meaning.signal;
		if (meaning.signal == SIGNAL_DRAM_READ)
			group->read_bytes_each[i] = meaning.scale;
	}
	free(events);
}

static void take_values(struct dry_run *run, const struct counter_values_record *record)
{
	const struct seen_group *group =
		table_find(&run->groups, &record->group, sizeof(record->group));

	for (size_t i = 0; group && record->running_ns && i < GROUP_MAX_EVENTS; i++)
		run->dram_read_bytes += group->read_bytes_each[i] *
					(double)counts_at(record->values, i) *
					(double)record->enabled_ns / (double)record->running_ns;
}

static void take(void *context, const struct record *record)
{
	struct dry_run *run = context;

	if (record->type == RECORD_UNAVAILABLE)
		take_obstacle(run, &record->unavailable);
	else if (record->type == RECORD_COUNTER_GROUP)
		take_group(run, &record->counter_group);
	else if (record->type == RECORD_COUNTER_VALUES)
		take_values(run, &record->counter_values);
	else if (record->type == RECORD_IO_METER && record->io_meter.kind < BITS_IN_MASK)
		run->io_meter_kinds |= 1U << record->io_meter.kind;
}

static int perform(void *context, struct writer *writer, struct error *err)
{
	const struct script *script = context;

	(void)err;
	script->collection->writer = writer;
	script->act(script->collection, script->context);
	script->collection->writer = NULL;
	return 0;
}

int dry_run_make(struct dry_run *run, dry_run_act *act, void *context, struct error *err)
{
	struct collection *collection = &run->collection;
	struct script script = { collection, act, context };
	struct reader *reader;

	*run = (struct dry_run){
		.collection = { .options.topdown_level = TOPDOWN_AUTOMATIC,
				.target = &run->target },
		.target.kind = TARGET_COMMAND,
	};
	topology_read(&collection->topology);
	collection->catalog = catalog_new(collection->topology.cpu_id);

	int rc = record_in_memory(&reader, "a trial recording", perform, &script, err);

	if (rc < 0)
		return rc;
	reader_descriptions(reader, take, run);
	reader_events(reader, (struct time_range){ 0, UINT64_MAX }, take, run);
	reader_close(reader);
	return 0;
}

const struct error *dry_run_obstacle(const struct dry_run *run, const char *what,
				     const struct error *otherwise)
{
	return table_find(&run->obstacles, what, strlen(what)) ?: otherwise;
}

void dry_run_close(struct dry_run *run)
{
	catalog_free(run->collection.catalog);
	topology_free(&run->collection.topology);
	table_free(&run->obstacles);
	table_free(&run->groups);
}
