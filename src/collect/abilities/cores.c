/* What the cores' counters give: IPC, top-down, frequency and precise samples. */
#include <errno.h>
#include <stdio.h>
#include <sys/param.h>
#include <unistd.h>

#include "collect/abilities/survey.h"
#include "collect/counters/schedule.h"
#include "collect/perf/event.h"

#define PRECISE_PERIOD 1000003

void act_cores(struct collection *collection, struct core_reach *reach)
{
	struct schedule schedule = {};
	struct uncore uncore = {};
	struct wishes wishes;
	struct error ignored;

	wishes_read(&wishes, collection, &ignored);
	schedule_make(&schedule, &uncore, &wishes, collection, true);
	array_each(wish, &wishes.metrics) {
		if (!wish->measured)
			continue;
		reach->topdown_level = MAX(reach->topdown_level, wish->metric->level);
		reach->has_own_share |= strcmp(wish->metric->name, OWN_DRAM_METRIC) == 0;
	}
	uncore_close(&uncore);
	schedule_free(&schedule);
	wishes_free(&wishes);
}

static void put_counters(struct writer *writer, const struct dry_run *run,
			 const struct error *absence)
{
	const struct error *user_only = dry_run_obstacle(run, "counts in the kernel", NULL);

	if (!absence && user_only)
		ability_put_partial(writer, "core counters", "IPC and any event, in user code only",
				    user_only->remedy);
	else
		ability_put(writer, "core counters", "IPC, the CPU's speed, and any event",
			    absence);
}

static void put_topdown(struct writer *writer, const struct dry_run *run, unsigned depth,
			const struct error *absence)
{
	const struct cpu_model *model = catalog_model(run->collection.catalog);
	const struct error *partial = dry_run_obstacle(run, "deeper top-down", NULL);
	const char *remedy = model ? "" : "load this CPU's own formulas with --metrics PATH";
	char use[sizeof(partial->message) + 128];

	if (!depth) {
		ability_put(writer, WHAT_TOPDOWN, NULL,
			    dry_run_obstacle(run, WHAT_TOPDOWN, absence));
		return;
	}
	snprintf(use, sizeof(use), "down to level %u, by the formulas for %s%s%s", depth,
		 model ? model->name : "any CPU", partial ? "; " : "",
		 partial ? partial->message : "");
	ability_put_partial(writer, WHAT_TOPDOWN, use, partial ? partial->remedy : remedy);
}

static int open_precisely(struct perf_event_attr attr, struct error *why)
{
	attr.size = sizeof(attr);
	attr.disabled = 1;
	attr.sample_period = PRECISE_PERIOD;

	int fd = perf_event_open(&attr, PERF_SELF, PERF_ANY_CPU, why);

	if (fd == -EACCES || fd == -EPERM) {
		struct error
			ignored; /* AMD's cannot leave the kernel out, so rights are the cause */

		attr.exclude_kernel = attr.exclude_hv = 1;
		fd = perf_event_open(&attr, PERF_SELF, PERF_ANY_CPU, &ignored);
		return fd < 0 ? -EACCES : close(fd);
	}
	return fd < 0 ? fd : close(fd);
}

static int try_precise_sampling(const struct collection *collection, struct error *why)
{
	const struct metric *retiring = catalog_metric(collection->catalog, "retiring");
	const char *event = retiring && retiring->sample_event ? retiring->sample_event : "cycles";
	event_specs specs = {};
	char spelling[EVENT_NAME_BYTES];
	int rc = -ENOENT;

	/* Arm's driver accepts a request for precision, and ignores it. */
	if (strncmp(collection->topology.cpu_id, "0x", strlen("0x")) == 0)
		return error_set(why, ENOENT,
				 "Arm's counters skid, and whystall does not read SPE");
	snprintf(spelling, sizeof(spelling), "%s:p", event);
	if (event_specs_parse(&specs, spelling, collection->catalog, why) == 0 &&
	    specs.items[0].instances.count)
		rc = open_precisely(specs.items[0].instances.items[0].attr, why);
	event_specs_free(&specs);
	if (rc < 0 && rc != -EACCES) {
		error_set(why, ENOENT, "the kernel offers neither PEBS nor IBS");
		error_remedy(why, "record on bare metal, or have the host pass them on");
	}
	return rc;
}

void survey_cores(struct writer *writer, const struct dry_run *run, struct core_reach reach)
{
	static const struct error no_own_share = {
		"this CPU has no event for it that whystall knows and can count", ""
	};
	const struct error *absence = dry_run_obstacle(run, WHAT_COUNTERS, NULL);
	struct error why;

	put_counters(writer, run, absence);
	put_topdown(writer, run, reach.topdown_level, absence);
	ability_put(writer, "precise sampling", "the very instruction that stalls: --drill",
		    absence
			    ?: try_precise_sampling(&run->collection, &why) ? &why
									    : NULL);
	ability_put(writer, "own DRAM traffic", "a program's share of the reads from memory",
		    reach.has_own_share ? NULL : absence ?: &no_own_share);
}
