#include "collect/sampler/requests.h"

#include <errno.h>
#include <stdio.h>

#define MOST_PRECISE 3

/* Precision and a period mean nothing to a count, so whoever gives one expects samples. */
static bool asks_for_samples(const struct event_spec *spec)
{
	array_each(instance, &spec->instances)
		if (instance->attr.precise_ip || instance->attr.sample_period)
			return true;
	return spec->most_precise;
}

static int parse_counted(struct requests *requests, const char *list, struct catalog *catalog,
			 struct error *err)
{
	event_specs counted = { 0 };
	int result = event_specs_parse(&counted, list, catalog, err);

	array_each(spec, &counted) {
		if (result < 0 || !asks_for_samples(spec))
			continue;
		*array_push(&requests->specs) = *spec;
		*spec = (struct event_spec){ 0 };
	}
	event_specs_free(&counted);
	return result;
}

int requests_parse(struct requests *requests, struct collection *collection, struct error *err)
{
	const struct collect_options *options = &collection->options;
	int result = 0;

	array_each(list, &options->sample_events)
		if (result == 0)
			result = event_specs_parse(&requests->specs, *list, collection->catalog,
						   err);
	array_each(list, &options->events)
		if (result == 0 && !options->calls.count)
			result = parse_counted(requests, *list, collection->catalog, err);
	return result;
}

static void explain(struct error *why, int result, const struct perf_event_attr *attr)
{
	if (result == -ENOENT || result == -ENODEV) {
		error_set(why, ENOENT, "this machine cannot count it");
		error_remedy(why, "in a virtual machine, have the host expose the PMU");
	} else if ((result == -EOPNOTSUPP || result == -EINVAL) && attr->precise_ip) {
		error_set(why, ENOENT, "this machine cannot sample it so precisely");
		error_remedy(why, "write :P for the most precise that there is");
	} else if (result == -EOPNOTSUPP || result == -EINVAL) {
		error_set(why, ENOENT, "it cannot raise samples here");
		error_remedy(why, "count it with -e");
	}
}

static int open_instance(struct requests *requests, struct sides *sides,
			 const struct event_spec *spec, const struct event_instance *instance,
			 struct error *why)
{
	struct side_group *group = array_push(&requests->groups);
	struct perf_event_attr *attr =
		side_add(sides, group, instance, spec->spelling, SAMPLED_ON_REQUEST);

	if (spec->most_precise)
		attr->precise_ip = MOST_PRECISE;

	int result =
		side_open_precisely(sides, group, spec->most_precise ? 0 : attr->precise_ip, why);

	explain(why, result, attr);
	return result;
}

static int open_spec(struct requests *requests, struct sides *sides, const struct event_spec *spec,
		     struct error *why)
{
	bool opened = false;

	*why = spec->absence;
	if (spec->kind == EVENT_UNCORE && spec->instances.count) {
		error_set(why, EINVAL, "it is counted outside the cores, so no code can be blamed");
		error_remedy(why, "count it with -e");
		return -EINVAL;
	}
	array_each(instance, &spec->instances)
		opened |= open_instance(requests, sides, spec, instance, why) == 0;
	return opened ? 0 : -ENOENT;
}

void requests_pause(struct requests *requests)
{
	array_each(group, &requests->groups)
		perf_extra_close(&group->extra);
	array_free(&requests->groups);
}

static bool is_repeat(const struct requests *requests, const struct event_spec *spec)
{
	const struct event_spec *first = requests->specs.items;

	while (strcmp(first->spelling, spec->spelling) != 0)
		first++;
	return first != spec;
}

void requests_open(struct requests *requests, struct sides *sides)
{
	requests_pause(requests);
	array_each(spec, &requests->specs) {
		char what[2 * EVENT_NAME_BYTES];
		struct error why;

		if (is_repeat(requests, spec) || open_spec(requests, sides, spec, &why) == 0)
			continue;
		snprintf(what, sizeof(what), "samples of %s", spec->spelling);
		source_unavailable(sides->collection, what, 0, &why);
	}
}

void requests_close(struct requests *requests)
{
	requests_pause(requests);
	event_specs_free(&requests->specs);
}
