/*
 * Another tool's file seldom names its CPU. Its events often do, or else every CPU that has them
 * would give the same shares. If neither holds, no share is shown, and the user is asked.
 */
#include "analyze/cpu/model.h"

#include "analyze/cpu/evaluate.h"
#include "analyze/numbers.h"
#include "analyze/report.h"

#define AGREEING_POINTS 0.05

struct guess {
	struct table shares; /* by node: the first value that any CPU gave */
	const char *best_id;
	size_t most_nodes;
	const char *names; /* of the CPUs whose formulas apply */
	bool disputed;
};

static bool any_event_holds(const struct counters *counters, const char *text)
{
	table_each(const struct counted_group, group, &counters->groups)
		array_each(spelling, &group->spellings)
			if (strcasestr(*spelling, text))
				return true;
	return false;
}

static void count_topology(const struct report *report, struct metric_facts *facts)
{
	struct table cores = { 0 }, sockets = { 0 };

	table_each(const struct cpu_record, cpu, &report->cpus) {
		table_get(&cores, &cpu->core, sizeof(cpu->core), 1);
		table_get(&sockets, &cpu->socket, sizeof(cpu->socket), 1);
	}
	facts->cpus = table_count(&report->cpus) ?: NAN;
	facts->cores = table_count(&cores) ?: NAN;
	facts->sockets = table_count(&sockets) ?: NAN;
	table_free(&cores);
	table_free(&sockets);
}

static void settle_facts(const struct report *report, struct counters *counters)
{
	struct metric_facts *facts = &counters->facts;
	double smt = setting_number(report, SETTING_SMT);

	/* perf opens the events of both siblings only where there are siblings. */
	facts->smt_on = isnan(smt) ? any_event_holds(counters, "_any") ||
					     any_event_holds(counters, "any=1") ||
					     any_event_holds(counters, "one_thread_active")
				   : smt > 0;
	facts->core_wide = any_event_holds(counters, "thread_any") ||
			   any_event_holds(counters, "thread_p_any");
	facts->tsc_hz = setting_number(report, SETTING_TSC_HZ);
	facts->chas_per_socket = setting_number(report, SETTING_CHAS);
	count_topology(report, facts);
}

/* Returns how many nodes this CPU's formulas give. */
static size_t try_cpu(struct guess *guess, struct counters *counters, const char *id)
{
	const struct metric *metric;
	size_t nodes = 0;

	counters_bind(counters, catalog_new(id));

	struct scope scope = { counters, &counters->whole, view_main_core_type(&counters->whole) };
	for (size_t i = 0; (metric = catalog_metric_at(counters->catalog, i)); i++) {
		double pct = metric->level ? scope_metric(scope, metric).value : NAN;

		if (isnan(pct) || !isnan(scope_printed(scope, metric->name).value))
			continue;

		bool is_new = !table_find(&guess->shares, metric->name, strlen(metric->name));
		double *first = table_get(&guess->shares, metric->name, strlen(metric->name),
					  sizeof(*first));
		*first = is_new ? pct : *first;
		guess->disputed |= fabs(pct - *first) > AGREEING_POINTS;
		nodes++;
	}
	if (nodes > guess->most_nodes) {
		guess->most_nodes = nodes;
		guess->best_id = id;
	}
	return nodes;
}

/* Returns the id to use, which is NULL for no CPU in particular. */
static const char *guess_cpu(struct report *report)
{
	struct counters *counters = report->counters;
	struct guess guess = { 0 };
	const struct cpu_model *model;
	/* On Arm, stalled-cycles-frontend is a share of top-down. Elsewhere it is not. */
	bool may_be_arm = any_event_holds(counters, "stall_");

	try_cpu(&guess, counters, NULL);
	for (size_t i = 0; (model = cpu_model_at(i)); i++)
		if ((model->vendor != VENDOR_ARM || may_be_arm) &&
		    try_cpu(&guess, counters, model->code))
			guess.names = guess.names ? arena_printf(&report->strings, "%s, %s",
								 guess.names, model->code)
						  : model->code;
	table_free(&guess.shares);
	counters->model_guessed = true;
	counters->model_disputed = guess.disputed;
	if (!guess.disputed)
		return guess.best_id;
	report_unavailable(
		report, "top-down",
		"its formulas depend on the CPU, and the files do not say which it is",
		arena_printf(&report->strings,
			     "add --cpu with its id, such as GenuineIntel-6-6A, or one of %s",
			     guess.names));
	return NULL;
}

static void load_metrics(struct report *report, struct catalog *catalog)
{
	struct error err;

	array_each(path, &report->building.selection->metric_paths)
		report->building.rc =
			report->building.rc ?: catalog_load(catalog, *path, report->building.err);
	table_each(const struct metric, metric, &report->counters->metrics) {
		const struct metric *known = catalog_metric(catalog, metric->name);

		if (!(known && known->loaded) && catalog_add_metric(catalog, metric, &err) < 0)
			report_unavailable(report, metric->name, err.message, err.remedy);
	}
}

/* A file that counted the TSC tells its rate. */
static void settle_tsc(struct counters *counters)
{
	struct scope scope = { counters, &counters->whole, NULL };

	if (isnan(counters->facts.tsc_hz))
		counters->facts.tsc_hz =
			1e9 * scope_ratio(scope, catalog_event_name(counters->catalog, "msr/tsc/"),
					  "cpu-clock")
				      .value;
}

void model_settle(struct report *report)
{
	struct counters *counters = report->counters;
	const char *id = report_setting(report, SETTING_CPU_ID);

	settle_facts(report, counters);
	if (!id && report->run.target_kind == TARGET_IMPORT)
		id = guess_cpu(report);

	struct catalog *catalog = catalog_new(id);
	load_metrics(report, catalog);
	counters_bind(counters, catalog);
	settle_tsc(counters);
}
