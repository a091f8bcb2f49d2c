/*
 * Every quota above a process is watched, and not just the tightest: a pod's or a slice's can be
 * used up by the neighbours.
 */
#include "collect/throttling.h"

#include "collect/quota.h"

#define SURVEY_NS NS_PER_S
#define MOST_SURVEYED_PROCESSES 256

struct limited_group {
	struct quota quota;
	ARRAY(uint64_t) pids; /* the target's, in it or below it */
	struct throttling total;
	uint64_t read_ns;
};

struct quota_watch {
	struct collection *collection;
	struct table groups; /* by folder */
	pid_t surveyed_pid;
	size_t surveyed_count;
	uint64_t survey_due_ns;
};

static void take_quota(void *context, const struct quota *quota)
{
	struct quota_watch *watch = context;
	struct limited_group *group =
		table_get(&watch->groups, quota->folder, strlen(quota->folder), sizeof(*group));

	group->quota = *quota;
	*array_push(&group->pids) = watch->surveyed_pid;
}

/* A process may be moved, or a quota set, at any time. */
static void survey(struct quota_watch *watch, uint64_t now_ns)
{
	const pid_list *pids = &watch->collection->target->processes;

	table_each(struct limited_group, group, &watch->groups)
		array_free(&group->pids);
	for (size_t i = 0; i < pids->count && i < MOST_SURVEYED_PROCESSES; i++) {
		watch->surveyed_pid = pids->items[i];
		quota_each(pids->items[i], take_quota, watch);
	}
	table_each(struct limited_group, group, &watch->groups)
		if (!group->pids.count)
			table_remove(&watch->groups, group);
	watch->surveyed_count = pids->count;
	watch->survey_due_ns = now_ns + SURVEY_NS;
}

static void read_group(struct quota_watch *watch, struct limited_group *group, uint64_t now_ns)
{
	const struct throttling before = group->total, total = quota_throttling(&group->quota);
	struct record record = {
		.type = RECORD_THROTTLING,
		.time_ns = now_ns,
		.span_ns = now_ns - group->read_ns,
		.throttling = {
			.cgroup = group->quota.folder,
			.cgroup_version = group->quota.cgroup_version,
			.quota_us = group->quota.quota_us,
			.period_us = group->quota.period_us,
			.periods = total.all_periods - before.all_periods,
			.throttled_periods = total.periods - before.periods,
			.throttled_ns = total.ns - before.ns,
			.pids = { group->pids.items, group->pids.count },
		},
	};

	/* Totals fall only if the cgroup was removed. */
	if (group->read_ns && total.all_periods >= before.all_periods &&
	    total.periods >= before.periods && total.ns >= before.ns)
		writer_put(watch->collection->writer, &record);
	group->total = total;
	group->read_ns = now_ns;
}

static void throttling_tick(void *state, uint64_t now_ns)
{
	struct quota_watch *watch = state;
	size_t count = watch->collection->target->processes.count;

	if (count && (now_ns >= watch->survey_due_ns ||
		      (count > watch->surveyed_count && count <= MOST_SURVEYED_PROCESSES)))
		survey(watch, now_ns);
	table_each(struct limited_group, group, &watch->groups)
		read_group(watch, group, now_ns);
}

static void throttling_start(void *state, uint64_t now_ns)
{
	struct quota_watch *watch = state;

	table_each(struct limited_group, group, &watch->groups)
		group->read_ns = 0;
	throttling_tick(watch, now_ns);
}

static int throttling_open(void **state, struct collection *collection,
			   struct error *err __attribute__((unused)))
{
	if (!target_is_program(collection->target))
		return 0;

	struct quota_watch *watch = alloc_zeroed(1, sizeof(*watch));

	watch->collection = collection;
	*state = watch;
	return 0;
}

static void throttling_close(void *state)
{
	struct quota_watch *watch = state;

	table_each(struct limited_group, group, &watch->groups)
		array_free(&group->pids);
	table_free(&watch->groups);
	free(watch);
}

const struct source throttling_source = {
	.open = throttling_open,
	.start = throttling_start,
	.tick = throttling_tick,
	.close = throttling_close,
};
