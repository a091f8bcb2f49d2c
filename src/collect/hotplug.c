/*
 * The kernel ends a CPU's own events for good when it goes offline. Those that follow a thread
 * just wait for it to come back. Neither kind is open on a CPU that was offline at the start.
 */
#include "collect/hotplug.h"

#include <errno.h>

#include "base/cpus.h"

struct hotplug {
	struct collection *collection;
	cpu_set_t known;   /* online at the start, or told of since */
	cpu_set_t watched; /* whole, and not yet seen offline */
};

static void tell(struct hotplug *hotplug, const char *what, int cpu, const char *happened)
{
	char *subject = alloc_printf("%s CPU %d", what, cpu);
	struct error why;

	error_set(&why, ENODEV, "%s", happened);
	error_remedy(&why, "record again while the CPUs stay as they are");
	source_unavailable(hotplug->collection, subject, 0, &why);
	free(subject);
}

static void hotplug_tick(void *state, uint64_t now_ns __attribute__((unused)))
{
	struct hotplug *hotplug = state;
	struct error ignored;
	cpu_set_t online;

	if (cpus_online(&online, &ignored) < 0)
		return;
	for (int cpu = 0; cpu < CPU_SETSIZE; cpu++) {
		if (CPU_ISSET(cpu, &hotplug->watched) && !CPU_ISSET(cpu, &online))
			tell(hotplug, "part of the run on", cpu,
			     "it went offline, which ended its events; only the profile goes on "
			     "once it is back");
		if (CPU_ISSET(cpu, &online) && !CPU_ISSET(cpu, &hotplug->known) &&
		    hotplug->collection->target->kind != TARGET_CPUS)
			tell(hotplug, "what ran on", cpu,
			     "it came online after the run had started");
	}
	CPU_AND(&hotplug->watched, &hotplug->watched, &online);
	CPU_OR(&hotplug->known, &hotplug->known, &online);
}

static int hotplug_open(void **state, struct collection *collection,
			struct error *err __attribute__((unused)))
{
	struct hotplug *hotplug = alloc_zeroed(1, sizeof(*hotplug));

	hotplug->collection = collection;
	hotplug->known = collection->target->cpus;
	if (!target_is_program(collection->target))
		hotplug->watched = collection->target->cpus;
	*state = hotplug;
	return 0;
}

const struct source hotplug_source = { .open = hotplug_open, .tick = hotplug_tick, .close = free };
