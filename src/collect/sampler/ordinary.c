#include "collect/sampler/ordinary.h"

#include <math.h>

#include "base/file.h"

bool is_ordinary(struct catalog *catalog, const char *name)
{
	const struct catalog_event *event = catalog_event(catalog, name);

	if (strcmp(name, "cycles") == 0 || strcmp(name, "instructions") == 0)
		return true;
	return event && strcmp(event->pmu, "cpu") == 0 && strcmp(name, "slots") != 0 &&
	       strncmp(name, "topdown-", strlen("topdown-")) != 0 && !strstr(event->terms, "any=1");
}

static bool has_event(void *catalog, const char *name)
{
	return is_ordinary(catalog, name);
}

struct metric_facts ordinary_facts(void)
{
	long smt = 0;

	file_read_number(&smt, "/sys/devices/system/cpu/smt/active");
	return (struct metric_facts){ smt, false, NAN, NAN, NAN, NAN, NAN, NAN };
}

static bool is_listed(const event_names *events, const char *name)
{
	array_each(event, events)
		if (strcmp(*event, name) == 0)
			return true;
	return false;
}

bool ordinary_events(struct catalog *catalog, const struct metric *metric, event_names *events)
{
	struct metric_inputs inputs = { ordinary_facts(), has_event, .context = catalog };
	event_names needed = { 0 };
	bool possible = true;

	metric_events(catalog, metric, &inputs, &needed);
	array_each(name, &needed)
		possible &= is_ordinary(catalog, *name);
	array_each(name, &needed)
		if (possible && strcmp(*name, "cycles") != 0 && !is_listed(events, *name))
			*array_push(events) = *name;
	array_free(&needed);
	return possible;
}
