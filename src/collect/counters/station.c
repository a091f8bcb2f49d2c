#include "collect/counters/station.h"

#include <errno.h>
#include <sys/ioctl.h>
#include <sys/param.h>

static bool belongs(const struct scheduled_group *group, struct site site)
{
	return group->reach == site.reach &&
	       (site.cpu < 0 || !CPU_COUNT(&group->cpus) || CPU_ISSET(site.cpu, &group->cpus));
}

int station_open(struct station *station, const struct schedule *schedule, struct site site,
		 struct error *err)
{
	array_each(scheduled, &schedule->groups) {
		struct scheduled_group group = *scheduled;

		if (!belongs(&group, site))
			continue;

		struct open_group *open = array_push(&station->groups);

		open->index = scheduled - schedule->groups.items;
		group.attrs[0].enable_on_exec = site.at_exec;

		int rc = counter_group_open(&open->counters, group.attrs, group.count, site.tid,
					    site.cpu, err);

		if (rc < 0) {
			station_close(station);
			return rc;
		}
	}
	return 0;
}

/* A pinned group that once finds no room stays off until it is enabled again. */
static void revive(const struct counter_group *counters, struct collection *collection)
{
	struct error why;

	ioctl(counters->fds[0], PERF_EVENT_IOC_ENABLE, 0);
	error_set(&why, EBUSY, "another user of the counters took those that whystall had pinned");
	error_remedy(&why, "stop other profilers");
	source_unavailable(collection, "some of the counts", 0, &why);
}

/*
 * Reading a group that is on the PMU interrupts its CPU. One that is waiting for its turn costs
 * the target nothing, and nor do those of a sleeper, of which the first tells all.
 */
static uint64_t read_groups(struct station *station, struct collection *collection)
{
	uint64_t longest_ns = 0;

	array_each(open, &station->groups) {
		if (counter_group_read(&open->counters, &open->reading) == -ENODATA)
			revive(&open->counters, collection);
		else if (open == station->groups.items && !open->reading.enabled_ns)
			return 0;
		longest_ns = MAX(longest_ns, open->reading.enabled_ns);
	}
	return longest_ns;
}

static void add_reading(struct group_reading *sum, const struct group_reading *reading,
			const struct scheduled_group *group)
{
	sum->enabled_ns += reading->enabled_ns;
	sum->running_ns += reading->running_ns;
	for (size_t i = 0; i < group->count; i++)
		sum->values[i] += reading->values[i] * group->factors[i];
}

/* Groups start and are read one by one. Those that take turns are all scaled to one time. */
uint64_t station_read(struct station *station, struct harvest *harvest)
{
	uint64_t counted_ns = read_groups(station, harvest->collection), stay_ns = 0;

	if (!counted_ns)
		return 0;
	array_each(open, &station->groups) {
		const struct scheduled_group *group = &harvest->schedule->groups.items[open->index];
		struct group_reading *reading = &open->reading;

		if (!group->id) {
			stay_ns = reading->running_ns;
			continue;
		}
		if (group->is_timed)
			reading->enabled_ns = MAX(stay_ns, reading->running_ns);
		else if (reading->running_ns < reading->enabled_ns)
			reading->enabled_ns = counted_ns;
		add_reading(array_slot(&harvest->readings, open->index), reading, group);
	}
	return counted_ns;
}

void station_close(struct station *station)
{
	array_each(open, &station->groups)
		counter_group_close(&open->counters);
	array_free(&station->groups);
}

void harvest_put(struct harvest *harvest, struct record model)
{
	struct counter_values_record *values = &model.counter_values;

	model.type = RECORD_COUNTER_VALUES;
	for (size_t i = 0; i < harvest->readings.count; i++) {
		const struct scheduled_group *group = &harvest->schedule->groups.items[i];
		const struct group_reading *reading = &harvest->readings.items[i];

		values->group = group->id;
		values->enabled_ns = reading->enabled_ns;
		values->running_ns = reading->running_ns;
		values->values = (struct counts){ reading->values, group->count };
		if (reading->enabled_ns)
			writer_put(harvest->collection->writer, &model);
	}
	harvest->readings.count = 0;
}
