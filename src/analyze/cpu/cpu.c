#include "analyze/cpu/cpu.h"

#include <inttypes.h>

#include "analyze/cpu/packets.h"
#include "analyze/report.h"

/* Two instructions can fuse into one slot, so IPC may pass the width, but not twice it. */
#define MOST_INSTRUCTIONS_PER_SLOT 2
#define SLOWEST_GHZ 0.1
#define FASTEST_GHZ 10

static bool is_hybrid(const char *core_type)
{
	return core_type && strncmp(core_type, "cpu_", strlen("cpu_")) == 0;
}

static uint64_t flags_of_cycles(struct scope scope)
{
	size_t index;
	const struct tally *tally = scope_tally(scope, "cycles", &index);

	return tally ? tally->group->flags : 0;
}

static double ghz_of(struct scope scope)
{
	double tsc_ghz = scope.counters->facts.tsc_hz / 1e9;
	double ghz = tsc_ghz * scope_ratio(scope, "cycles", "ref-cycles").value;
	size_t index;
	const struct tally *cycles = scope_tally(scope, "cycles", &index);

	if (isnan(ghz))
		ghz = tsc_ghz * scope_ratio(scope, "aperf", "mperf").value;
	/* A task's time is as good as reference cycles, if they were counted for all of it. */
	if (isnan(ghz) && cycles &&
	    !(cycles->group->flags & (COUNTER_GROUP_USER_ONLY | COUNTER_GROUP_KERNEL_ONLY)))
		ghz = cycles->of_tasks ? ratio(tally_count(cycles, index), cycles->enabled_ns)
				       : scope_ratio(scope, "cycles", "task-clock").value;
	return ghz >= SLOWEST_GHZ && ghz <= FASTEST_GHZ ? ghz : NAN;
}

/* From the first of two pairs of events that gives a share. */
static struct estimate miss_share(struct scope scope, const char *misses, const char *accesses,
				  const char *other_misses, const char *other_accesses)
{
	struct estimate share = scope_ratio(scope, misses, accesses);

	if (!(share.value <= 1))
		share = scope_ratio(scope, other_misses, other_accesses);
	return share.value <= 1 ? share : (struct estimate){ NAN, NAN, NAN };
}

static double most_ipc(const struct cpu *cpu)
{
	return MOST_INSTRUCTIONS_PER_SLOT * cpu_model_most_width(cpu->model);
}

static struct estimate ipc_of(struct scope scope)
{
	struct estimate ipc = scope_ratio(scope, "instructions", "cycles");

	return isnan(ipc.value) ? scope_printed(scope, FIGURE_IPC) : ipc;
}

/* perf scales a task's counts on each core type up to all its time, so they are no totals. */
static double total_of(struct scope scope, const char *event)
{
	struct estimate count = scope_count(scope, event);
	bool inflated = is_hybrid(scope.core_type) &&
			flags_of_cycles(scope) & COUNTER_GROUP_SCALED && count.coverage_pct < 100;

	return inflated ? NAN : count.value;
}

static struct cpu_figures figures_of(const struct cpu *cpu, struct scope scope)
{
	struct estimate ipc = ipc_of(scope);
	struct estimate llc = miss_share(scope, "cache-misses", "cache-references",
					 "llc-load-misses", "llc-loads");
	struct estimate branch = miss_share(scope, "branch-misses", "branches", "branch-misses",
					    "branch-instructions");
	struct cpu_figures figures = {
		.place = scope.view->place,
		.core_type = is_hybrid(scope.core_type) ? scope.core_type : NULL,
		.seconds = seconds(period_ns(scope.view->period)),
		.cycles = total_of(scope, "cycles"),
		.instructions = total_of(scope, "instructions"),
		.ipc = ipc.value > 0 && ipc.value <= most_ipc(cpu) ? ipc.value : NAN,
		.ghz = ghz_of(scope),
		.coverage_pct = ipc.coverage_pct,
		.llc_miss_pct = 100 * llc.value,
		.branch_miss_pct = 100 * branch.value,
		.ipc_weight = ipc.weight,
		.llc_weight = llc.weight,
		.branch_weight = branch.weight,
		.packets = NAN,
		.cycles_per_packet = NAN,
		.instructions_per_packet = NAN,
		.busy_pct = NAN,
		.spin_pct = NAN,
	};

	tree_build(&figures.tree, scope);
	array_each(node, &figures.tree.nodes)
		if (node->metric->level == 1)
			figures.coverage_pct = fmin(figures.coverage_pct, node->coverage_pct);
	return figures;
}

static struct scope scope_of(const struct counters *counters, const struct view *view)
{
	return (struct scope){ counters, view, view_main_core_type(view) };
}

struct estimate cpu_view_ipc(const struct counters *counters, const struct view *view)
{
	return ipc_of(scope_of(counters, view));
}

static void add_if_measured(cpu_figure_list *list, struct cpu_figures figures)
{
	if (cpu_is_measured(&figures))
		*array_push(list) = figures;
	else
		tree_free(&figures.tree);
}

static int compare_places(const void *a, const void *b)
{
	const struct cpu_figures *first = a, *second = b;

	if (first->place.kind != second->place.kind)
		return COMPARE(first->place.kind, second->place.kind);
	if (first->place.kind == PLACE_ALL || first->place.kind == PLACE_RUN)
		return COMPARE(first->place.id, second->place.id);
	return COMPARE(fmax(second->cycles, 0), fmax(first->cycles, 0))
		       ?: COMPARE(first->place.id, second->place.id);
}

static void list_views(cpu_figure_list *list, const struct report *report,
		       const struct table *views)
{
	table_each(const struct view, view, views)
		add_if_measured(list, figures_of(report->cpu, scope_of(report->counters, view)));
	array_sort(list, compare_places);
}

static void name_places(struct report *report)
{
	array_each(figures, &report->cpu->places) {
		uint64_t id = figures->place.id;

		if (figures->place.kind == PLACE_THREAD)
			figures->name = threads_get(&report->threads, id)->name;
		else if (figures->place.kind == PLACE_RUN)
			figures->name = report_setting(
				report,
				arena_printf(&report->strings, SETTING_RUN_TITLE "%" PRIu64, id));
	}
}

static void add_core_type(struct cpu *cpu, const struct counters *counters, const char *type)
{
	if (!is_hybrid(type))
		return;
	array_each(figures, &cpu->core_types)
		if (strcmp(figures->core_type, type) == 0)
			return;
	add_if_measured(&cpu->core_types,
			figures_of(cpu, (struct scope){ counters, &counters->whole, type }));
}

static void list_core_types(struct cpu *cpu, const struct counters *counters)
{
	table_each(const struct tally, tally, &counters->whole.tallies)
		add_core_type(cpu, counters, tally->group->core_type);
	table_each(const struct printed_figure, figure, &counters->whole.figures)
		add_core_type(cpu, counters, figure->core_type);
}

static bool is_listed(const struct cpu *cpu, const char *event, const char *core_type)
{
	array_each(total, &cpu->events)
		if (strcmp(total->event, event) == 0 &&
		    strcmp(total->core_type ?: "", core_type ?: "") == 0)
			return true;
	return false;
}

/* A program's event is counted both as a whole and by thread, and is listed once. */
static void list_events(struct cpu *cpu, const struct counters *counters, bool of_whole)
{
	table_each(const struct tally, tally, &counters->whole.tallies) {
		const struct counted_group *group = tally->group;
		const char *core_type = is_hybrid(group->core_type) ? group->core_type : NULL;

		if (!(group->flags & COUNTER_GROUP_REQUESTED) || tally->of_whole != of_whole)
			continue;
		for (size_t i = 0; i < group->spellings.count; i++) {
			if (is_listed(cpu, group->spellings.items[i], core_type))
				continue;
			*array_push(&cpu->events) = (struct event_total){
				.event = group->spellings.items[i],
				.core_type = core_type,
				.count = tally_count(tally, i),
				.per_s =
					per_second(tally_count(tally, i), period_ns(tally->period)),
				.coverage_pct = tally_coverage_pct(tally),
				.group = group,
				.index = i,
			};
		}
	}
}

static void list_metrics(struct cpu *cpu, struct scope scope)
{
	const struct metric *metric;

	for (size_t i = 0; (metric = catalog_metric_at(scope.counters->catalog, i)); i++) {
		if (metric->level || !metric->loaded)
			continue;

		struct estimate estimate = scope_metric(scope, metric);
		if (!isnan(estimate.value))
			*array_push(&cpu->metrics) = (struct metric_result){ metric, estimate };
	}
}

static void note_refusals(struct report *report, struct scope scope)
{
	static const char remedy[] =
		"check that the CPU is the one named and that the counters can "
		"be believed ('whystall check --self-test'), and multiplex less";
	const struct cpu *cpu = report->cpu;
	double ipc = ipc_of(scope).value;

	if (*cpu->whole.tree.refusal)
		report_unavailable(report,
				   cpu->whole.tree.nodes.count ? "part of top-down" : "top-down",
				   cpu->whole.tree.refusal, remedy);
	if (!isnan(ipc) && isnan(cpu->whole.ipc))
		report_unavailable(report, "IPC",
				   arena_printf(&report->strings,
						"it comes to %.3g, which is impossible", ipc),
				   remedy);
}

static void finish(struct report *report)
{
	const struct counters *counters = report->counters;

	if (!counters)
		return;

	struct cpu *cpu = report->cpu = arena_alloc(&report->strings, sizeof(*cpu));
	struct scope whole = scope_of(counters, &counters->whole);
	uint64_t flags = flags_of_cycles(whole);

	cpu->model = counters->model_guessed ? NULL : catalog_model(counters->catalog);
	if (flags & (COUNTER_GROUP_USER_ONLY | COUNTER_GROUP_KERNEL_ONLY))
		cpu->mode = flags & COUNTER_GROUP_USER_ONLY ? "user" : "kernel";
	cpu->whole = figures_of(cpu, whole);
	list_core_types(cpu, counters);
	list_views(&cpu->places, report, &counters->places);
	list_views(&cpu->intervals, report, &counters->intervals);
	name_places(report);
	list_events(cpu, counters, true);
	list_events(cpu, counters, false);
	list_metrics(cpu, whole);
	cpu_match_packets(report);
	note_refusals(report, whole);
}

static void free_list(cpu_figure_list *list)
{
	array_each(figures, list)
		tree_free(&figures->tree);
	array_free(list);
}

static void release(struct report *report)
{
	struct cpu *cpu = report->cpu;

	if (!cpu)
		return;
	tree_free(&cpu->whole.tree);
	free_list(&cpu->core_types);
	free_list(&cpu->places);
	free_list(&cpu->intervals);
	array_free(&cpu->events);
	array_free(&cpu->metrics);
}

const struct analysis cpu_analysis = { .finish = finish, .free = release };

double cpu_node_pct(const struct report *report, const char *name)
{
	return report->cpu ? tree_pct(&report->cpu->whole.tree, name) : NAN;
}

const struct cpu_figures *cpu_place(const struct report *report, enum place_kind kind, uint64_t id)
{
	if (!report->cpu)
		return NULL;
	array_each(figures, &report->cpu->places)
		if (figures->place.kind == kind && figures->place.id == id)
			return figures;
	return NULL;
}
