#include "collect/uncore/uncore.h"

#include <errno.h>
#include <math.h>

#include "base/clock.h"
#include "base/privilege.h"

static void close_group(struct uncore_group *group)
{
	array_each(socket, &group->sockets) {
		array_each(instance, &socket->instances)
			counter_group_close(instance);
		array_free(&socket->instances);
	}
	array_free(&group->sockets);
}

static struct socket_counters *socket_in(struct uncore_group *group, uint64_t id)
{
	array_each(socket, &group->sockets)
		if (socket->socket == id)
			return socket;

	struct socket_counters *socket = array_push(&group->sockets);
	socket->socket = id;
	return socket;
}

int uncore_open(struct counter_group *counters, const struct pmu *pmu, int cpu,
		const struct uncore_event *events, size_t count, struct error *err)
{
	/* These PMUs refuse the exclude_ bits. */
	struct perf_event_attr attrs[GROUP_MAX_EVENTS] = { 0 };
	int rc = 0;

	for (size_t i = 0; i < count && rc == 0; i++)
		rc = pmu_encode(pmu, events[i].terms, &attrs[i], err);
	if (rc == 0)
		rc = counter_group_open(counters, attrs, count, -1, cpu, err);
	if (rc == -EACCES || rc == -EPERM) {
		error_remedy(err, "run as root, or set kernel.perf_event_paranoid to 0");
		privilege_advise(err, CAP_PERFMON);
	}
	return rc;
}

static int open_instance(struct uncore_group *group, const struct topology *topology,
			 const struct pmu *pmu, const struct uncore_event *events,
			 struct error *err)
{
	array_each(cpu, &topology->cpus) {
		struct counter_group counters = { 0 };

		if (!CPU_ISSET(cpu->cpu, &pmu->cpus))
			continue;

		int rc =
			uncore_open(&counters, pmu, (int)cpu->cpu, events, group->event_count, err);
		if (rc < 0)
			return rc;

		struct socket_counters *socket = socket_in(group, cpu->socket);
		*array_push(&socket->instances) = counters;
	}
	return 0;
}

static uint64_t describe(struct collection *collection, const char *kind,
			 const struct uncore_event *events, size_t count, uint64_t flags)
{
	struct arena arena = { 0 };
	const char *names = events[0].name;
	uint64_t id = ++collection->counter_group_ids;

	for (size_t i = 1; i < count; i++)
		names = arena_printf(&arena, "%s\n%s", names, events[i].name);
	writer_put(collection->writer,
		   &(struct record){ .type = RECORD_COUNTER_GROUP,
				     .time_ns = clock_now_ns(),
				     .counter_group = { id, kind, names, flags } });
	arena_free(&arena);
	return id;
}

uint64_t uncore_describe(struct collection *collection, const char *kind,
			 const struct uncore_event *events, size_t count)
{
	return describe(collection, kind, events, count, 0);
}

int uncore_add(struct uncore *uncore, struct collection *collection, const char *kind,
	       const struct uncore_event *events, size_t count, struct error *err)
{
	struct uncore_group group = { .event_count = count };
	pmu_list pmus = { 0 };
	int rc = 0;

	pmus_find(&pmus, kind);
	array_each(pmu, &pmus)
		if (rc == 0)
			rc = open_instance(&group, &collection->topology, pmu, events, err);
	array_free(&pmus);
	if (rc == 0 && !group.sockets.count) {
		rc = error_set(err, ENODEV, "the kernel offers no %s PMU", kind);
		error_remedy(err, "record on bare metal, with a kernel that knows this CPU");
	}
	if (rc < 0) {
		close_group(&group);
		return rc;
	}
	group.id = describe(collection, kind, events, count, uncore->flags);
	*array_push(&uncore->groups) = group;
	return 0;
}

/*
 * Instances take turns on their counters apart from each other. So the times are those of the mean
 * instance, and the values are such that scaling them by these gives the sum of what each
 * instance's own scaling would. One instance that never ran makes the sum unknown.
 */
static struct group_reading read_socket(struct socket_counters *socket, size_t event_count)
{
	struct group_reading sum = { 0 };
	double estimates[GROUP_MAX_EVENTS] = { 0 };
	bool all_ran = true;

	array_each(instance, &socket->instances) {
		struct group_reading one;

		if (counter_group_read(instance, &one) < 0)
			one = (struct group_reading){ 0 };
		all_ran &= one.running_ns && one.enabled_ns;
		sum.enabled_ns += one.enabled_ns;
		sum.running_ns += one.running_ns;
		for (size_t i = 0; i < event_count && all_ran; i++)
			estimates[i] += (double)one.values[i] * one.enabled_ns / one.running_ns;
	}
	sum.enabled_ns /= socket->instances.count;
	sum.running_ns = all_ran ? sum.running_ns / socket->instances.count : 0;
	for (size_t i = 0; i < event_count && all_ran; i++)
		sum.values[i] = llround(estimates[i] * sum.running_ns / sum.enabled_ns);
	return sum;
}

void uncore_start(struct uncore *uncore, uint64_t now_ns)
{
	array_each(group, &uncore->groups)
		array_each(socket, &group->sockets)
			read_socket(socket, group->event_count);
	uncore->last_ns = now_ns;
}

void uncore_put(struct writer *writer, uint64_t group, uint64_t socket,
		const struct group_reading *reading, size_t count, uint64_t from_ns, uint64_t to_ns)
{
	struct record record = {
		.type = RECORD_COUNTER_VALUES,
		.time_ns = to_ns,
		.span_ns = to_ns - from_ns,
		.counter_values = {
			.group = group,
			.place_kind = PLACE_SOCKET,
			.place = socket,
			.enabled_ns = reading->enabled_ns,
			.running_ns = reading->running_ns,
			.values = { reading->values, count },
		},
	};

	writer_put(writer, &record);
}

void uncore_tick(struct uncore *uncore, struct writer *writer, uint64_t now_ns)
{
	array_each(group, &uncore->groups) {
		array_each(socket, &group->sockets) {
			struct group_reading sum = read_socket(socket, group->event_count);

			uncore_put(writer, group->id, socket->socket, &sum, group->event_count,
				   uncore->last_ns, now_ns);
		}
	}
	uncore->last_ns = now_ns;
}

void uncore_close(struct uncore *uncore)
{
	array_each(group, &uncore->groups)
		close_group(group);
	array_free(&uncore->groups);
}
