/*
 * A program's first moments are seldom typical, so the survey is repeated at growing intervals, and
 * the samples follow if the bottleneck has moved.
 */
#include "collect/sampler/drill.h"

#include <errno.h>
#include <stdio.h>

#include "base/clock.h"
#include "collect/sampler/sampler.h"
#include "collect/sampler/survey.h"

#define FIRST_PAUSE_NS (2 * NS_PER_S)
#define PAUSE_GROWTH 3
#define WITHOUT_SKID 2

/* Loads that take this many cycles or more have left the core's own caches. */
#define SLOW_LOADS "mem-loads,ldlat=30"
#define UNCACHED_LOADS_NAME "mem_load_misc_retired.uc"
#define UNCACHED_LOADS "event=0xd4,umask=0x04"

#define NO_PEBS_REMEDY "record on bare metal, or have the host expose precise sampling"

struct drill {
	struct sides *sides;
	struct survey survey;
	uint64_t survey_ns, pause_ns;

	bool aimed;
	const struct metric *node;
	struct side_group bottleneck, loads, stores, mmio;
};

static void say(const struct drill *drill, const char *what, const char *why, const char *remedy)
{
	struct error error;

	error_set(&error, ENOENT, "%s", why);
	error_remedy(&error, "%s", remedy);
	source_unavailable(drill->sides->collection, what, 0, &error);
}

static void withdraw(const struct drill *drill, const char *what)
{
	source_unavailable(drill->sides->collection, what, 0, NULL);
}

static void forget(struct side_group *group)
{
	perf_extra_close(&group->extra);
	*group = (struct side_group){ 0 };
}

static const struct metric *parent_of(const struct drill *drill, const struct metric *node)
{
	return node->parent ? catalog_metric(drill->sides->collection->catalog, node->parent)
			    : NULL;
}

/* A node with no event of its own borrows one from above. Failing that, time is the best guide. */
static const char *event_for(const struct drill *drill)
{
	for (const struct metric *node = drill->node; node; node = parent_of(drill, node))
		if (node->sample_event)
			return node->sample_event;
	return "cycles";
}

static bool may_be_contention(const struct drill *drill)
{
	for (const struct metric *node = drill->node; node; node = parent_of(drill, node))
		if (strcmp(node->name, "memory_bound") == 0 ||
		    strcmp(node->name, "machine_clears") == 0)
			return true;
	return false;
}

static int sample_bottleneck(struct drill *drill, const char *name, struct error *why)
{
	struct side_group *group = &drill->bottleneck;
	struct event_instance instance;

	forget(group);
	if (!side_resolve(&instance, drill->sides->collection->catalog, name))
		return error_set(why, ENOENT, "this machine lacks it");
	instance.attr.precise_ip = WITHOUT_SKID;
	side_add(drill->sides, group, &instance, name, SAMPLED_FOR_BOTTLENECK);
	group->about[0].node = drill->node ? drill->node->name : NULL;
	/* AMD's sampler tells of each operation's data too. */
	group->has_addresses = group->about[0].precise;
	return side_open_precisely(drill->sides, group, 0, why);
}

static void aim_at_bottleneck(struct drill *drill)
{
	const struct side_group *group = &drill->bottleneck;
	const char *name = event_for(drill);
	struct error why, refusal;

	if (sample_bottleneck(drill, name, &refusal) < 0) {
		error_set(&why, ENOENT, "%s does not open (%s), so cycles stand in", name,
			  refusal.message);
		say(drill, WHAT_DRILL, why.message, refusal.remedy);
		if (sample_bottleneck(drill, "cycles", &why) < 0)
			say(drill, WHAT_DRILL, why.message, why.remedy);
	}
	if (group->extra.fds.count && !group->about[0].precise && !group->extra.attrs[0].precise_ip)
		say(drill, WHAT_PRECISION,
		    "this machine offers no precise sampling of the event, so samples land some "
		    "instructions late",
		    NO_PEBS_REMEDY);
}

static bool encode(struct event_instance *instance, const char *terms)
{
	pmu_list cores = { 0 };
	struct error ignored;

	pmus_find_core(&cores);
	memset(instance, 0, sizeof(*instance));
	if (cores.count)
		instance->pmu = cores.items[0];
	array_free(&cores);
	return *instance->pmu.name &&
	       pmu_encode(&instance->pmu, terms, &instance->attr, &ignored) == 0;
}

/* Without PEBS there is no address, and no telling which instruction it was. */
static bool sample_precisely(struct drill *drill, struct side_group *group, const char *name,
			     const char *terms, enum sampled_purpose purpose)
{
	struct event_instance instance;
	struct error ignored;

	if (!encode(&instance, terms))
		return false;
	side_add(drill->sides, group, &instance, name, purpose)->precise_ip = WITHOUT_SKID;
	group->has_addresses = purpose == SAMPLED_FOR_SHARING;
	return side_open_precisely(drill->sides, group, 1, &ignored) == 0;
}

static void aim_at_sharing(struct drill *drill)
{
	struct event_instance aux;

	if (drill->bottleneck.has_addresses)
		return;
	/* From Sapphire Rapids on, a load's source is known only while this leader counts. */
	if (encode(&aux, "mem-loads-aux"))
		side_add(drill->sides, &drill->loads, &aux, "mem-loads-aux", 0);
	if (sample_precisely(drill, &drill->loads, "mem-loads", SLOW_LOADS, SAMPLED_FOR_SHARING))
		sample_precisely(drill, &drill->stores, "mem-stores", "mem-stores",
				 SAMPLED_FOR_SHARING);
	else
		say(drill, WHAT_SHARING, "no sample here carries the address of its data",
		    NO_PEBS_REMEDY);
}

static void aim_at_mmio(struct drill *drill)
{
	const struct collection *collection = drill->sides->collection;
	const struct cpu_model *model = catalog_model(collection->catalog);

	forget(&drill->mmio);
	if (!collection->options.nics.count && !collection->found_dataplane)
		return;
	if (!model || model->vendor != VENDOR_INTEL)
		say(drill, WHAT_MMIO, "whystall knows no event for uncached loads on this CPU",
		    "look for loads from device registers with --annotate");
	else if (!sample_precisely(drill, &drill->mmio, UNCACHED_LOADS_NAME, UNCACHED_LOADS,
				   SAMPLED_FOR_MMIO))
		say(drill, WHAT_MMIO, "this machine cannot sample uncached loads precisely",
		    NO_PEBS_REMEDY);
}

static void aim(struct drill *drill)
{
	if (!drill->aimed)
		aim_at_mmio(drill);
	drill->aimed = true;
	drill->node = drill->survey.node;
	withdraw(drill, WHAT_DRILL);
	if (drill->survey.doubtful)
		say(drill, WHAT_DRILL, "the top-down counts were impossible, so cycles stand in",
		    "run 'whystall check --self-test'");
	forget(&drill->loads);
	forget(&drill->stores);
	aim_at_bottleneck(drill);
	if (may_be_contention(drill))
		aim_at_sharing(drill);
}

struct drill *drill_new(struct sides *sides)
{
	struct drill draft = {
		.sides = sides,
		.survey = { .collection = sides->collection, .kernel = sides->plan->kernel },
		.pause_ns = FIRST_PAUSE_NS,
	};

	if (!sides->plan->counters) {
		say(&draft, WHAT_DRILL, "--drill needs hardware counters that can raise samples",
		    "in a virtual machine, have the host expose the PMU; --annotate works without");
		return NULL;
	}
	say(&draft, WHAT_DRILL, "the target did not run for long enough to find the bottleneck",
	    "record for at least a second in which it is busy");

	struct drill *drill = alloc_zeroed(1, sizeof(*drill));

	*drill = draft;
	return drill;
}

void drill_tick(struct drill *drill, uint64_t now_ns)
{
	if (now_ns < drill->survey_ns || !survey_step(&drill->survey))
		return;
	if (!drill->aimed || drill->survey.node != drill->node)
		aim(drill);
	survey_reset(&drill->survey);
	drill->survey_ns = now_ns + drill->pause_ns;
	drill->pause_ns *= PAUSE_GROWTH;
}

static void stop(struct drill *drill)
{
	survey_reset(&drill->survey);
	forget(&drill->bottleneck);
	forget(&drill->loads);
	forget(&drill->stores);
	forget(&drill->mmio);
}

void drill_restart(struct drill *drill)
{
	stop(drill);
	drill->aimed = false;
	drill->survey_ns = 0;
	drill->pause_ns = FIRST_PAUSE_NS;
}

void drill_free(struct drill *drill)
{
	if (!drill)
		return;
	stop(drill);
	free(drill);
}
