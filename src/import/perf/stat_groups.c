/*
 * perf does not print its groups, yet a ratio is right only from counts taken together, and an
 * event appears once for each group that it is in. So each event is put once alone, for its total,
 * and core events are put again in the groups that the order of the lines implies.
 */
#include "import/perf/stat_groups.h"

#include <math.h>

#include "base/clock.h"
#include "import/perf/shares.h"

#define BYTES_PER_MIB 1048576.0
#define LARGEST_COUNT 1e19

struct member {
	const char *name;
	uint64_t value;
	const struct stat_count *count;
};

typedef ARRAY(struct member) member_list;

static bool is_clock(const char *name)
{
	return strcmp(name, "task-clock") == 0 || strcmp(name, "cpu-clock") == 0;
}

/* Counts are whole, so scaled ones go back to their smallest unit. */
static struct member member_of(struct arena *arena, const struct stat_count *count,
			       const struct stat_row *row)
{
	const char *name = count->event.name, *unit = count->line.unit;
	double value = count->line.count;

	if (strcmp(unit, "MiB") == 0 || strcmp(unit, "Bytes") == 0) {
		name = arena_printf(arena, "%s bytes", name);
		value *= *unit == 'M' ? BYTES_PER_MIB : 1;
	} else if (strcmp(unit, "Joules") == 0) {
		name = arena_printf(arena, "%s microjoules", name);
		value *= 1e6;
	} else if (strcmp(unit, "msec") == 0 || (is_clock(name) && value != floor(value))) {
		value *= NS_PER_MS;
	}
	/* Of a CPU, this is the time on the wall, and says nothing of how long tasks ran. */
	if (row->of_cpus && is_clock(name))
		name = "cpu-clock";
	if (stat_event_is_core(&count->event) && count->event.mode != row->mode)
		name = arena_printf(arena, "%s:%s", name,
				    count->event.mode == 'u' ? "u"
				    : count->event.mode	     ? "k"
							     : "uk");
	return (struct member){ name, (uint64_t)fmin(round(value), LARGEST_COUNT), count };
}

static uint64_t group_id(struct stat_groups *groups, struct counter_group_record *group,
			 size_t ordinal)
{
	struct import *import = groups->import;
	char *key =
		alloc_printf("%s %zu %d %s", group->pmu, ordinal, (int)group->flags, group->events);
	uint64_t *id = table_get(&groups->ids, key, strlen(key), sizeof(*id));

	if (!*id) {
		*id = group->id = ++import->counter_group_ids;
		writer_put(import->writer, &(struct record){ .type = RECORD_COUNTER_GROUP,
							     .time_ns = import->origin_ns,
							     .counter_group = *group });
	}
	free(key);
	return *id;
}

/* An ordinal of 0 puts events that the user asked for; others tell a row's groups apart. */
static void put_group(struct stat_groups *groups, const struct stat_row *row,
		      const struct member *members, size_t count, size_t ordinal)
{
	const struct stat_event *leader = &members->count->event;
	struct counter_group_record group = { .pmu = leader->pmu, .flags = COUNTER_GROUP_SCALED };
	uint64_t *values = arena_alloc(&groups->memory, count * sizeof(*values));
	uint64_t enabled_ns = row->span_ns ?: NS_PER_S;
	double coverage_pct = 100;

	for (size_t i = 0; i < count; i++) {
		group.events =
			i ? arena_printf(&groups->memory, "%s\n%s", group.events, members[i].name)
			  : members[i].name;
		values[i] = members[i].value;
		coverage_pct = fmin(coverage_pct, members[i].count->line.coverage_pct);
	}
	if (!ordinal)
		group.flags |= COUNTER_GROUP_REQUESTED;
	if (stat_event_is_core(leader) && row->mode)
		group.flags |=
			row->mode == 'u' ? COUNTER_GROUP_USER_ONLY : COUNTER_GROUP_KERNEL_ONLY;

	struct record record = {
		.type = RECORD_COUNTER_VALUES,
		.time_ns = row->end_ns,
		.span_ns = row->span_ns,
		.counter_values = {
			.group = group_id(groups, &group, ordinal),
			.place_kind = row->place.kind,
			.place = row->place.id,
			.enabled_ns = enabled_ns,
			.running_ns = (uint64_t)fmax((double)enabled_ns * coverage_pct / 100, 1),
			.values = { values, count },
		},
	};
	writer_put(groups->import->writer, &record);
}

static bool is_repeat(const struct member *first, const struct member *member)
{
	for (; first < member; first++)
		if (strcmp(first->name, member->name) == 0 &&
		    strcmp(first->count->event.pmu, member->count->event.pmu) == 0 &&
		    strcmp(first->count->line.instance, member->count->line.instance) == 0)
			return true;
	return false;
}

static void put_implied_groups(struct stat_groups *groups, const struct stat_row *row,
			       const member_list *members, const char *pmu)
{
	member_list group = { 0 };
	size_t ordinal = 0;

	array_each(member, members) {
		if (strcmp(member->count->event.pmu, pmu) != 0)
			continue;

		struct member *added = array_push(&group);
		*added = *member;
		if (group.count == 1 ||
		    (!member->count->leads_group && !is_repeat(group.items, added) &&
		     group.count <= STAT_MAX_TERMS))
			continue;
		put_group(groups, row, group.items, group.count - 1, ++ordinal);
		group.items[0] = *member;
		group.count = 1;
	}
	if (group.count)
		put_group(groups, row, group.items, group.count, ++ordinal);
	array_free(&group);
}

static void put_share(struct stat_groups *groups, const struct stat_row *row,
		      const struct stat_line *line)
{
	struct share share = {
		.where.place = row->place,
		.core_type = *line->instance ? line->instance : NULL,
		.name = line->node,
		.value = line->node_pct,
		.coverage_pct = line->coverage_pct,
	};

	share_put(groups->import, &share, row->end_ns, row->span_ns);
}

void stat_groups_put(struct stat_groups *groups, const struct stat_row *row)
{
	static const char *const core_pmus[] = { "cpu", "cpu_core", "cpu_atom", "cpu_lowpower" };
	member_list members = { 0 };
	struct table seen = { 0 };

	for (const struct stat_count *count = row->counts; count < row->counts + row->count;
	     count++)
		if (count->line.state == COUNT_VALID)
			*array_push(&members) = member_of(&groups->memory, count, row);
		else if (count->line.state == COUNT_HIDDEN)
			put_share(groups, row, &count->line);
	array_each(member, &members) {
		const char *key =
			arena_printf(&groups->memory, "%s %s %s", member->name,
				     member->count->event.pmu, member->count->line.instance);
		bool *is_put = table_get(&seen, key, strlen(key), sizeof(*is_put));

		if (!*is_put)
			put_group(groups, row, member, 1, 0);
		*is_put = true;
	}
	for (size_t i = 0; i < LENGTH(core_pmus); i++)
		put_implied_groups(groups, row, &members, core_pmus[i]);
	table_free(&seen);
	array_free(&members);
	arena_free(&groups->memory);
}

void stat_groups_free(struct stat_groups *groups)
{
	table_free(&groups->ids);
}
