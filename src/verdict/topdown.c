/* What the cores' own counters say: where the slots go, and how far that can be believed. */
#include "analyze/cpu/cpu.h"
#include "verdict/rules.h"
#include "verdict/topdown_words.h"

/* The place that the verdict blames, if it was counted apart. Others may be idle or spinning. */
static const struct cpu_figures *figures_that_count(const struct verdict *verdict,
						    const struct report *report)
{
	const struct finding *decisive = verdict_so_far(verdict);
	const struct cpu_figures *blamed =
		decisive ? cpu_place(report, decisive->place_kind, decisive->place) : NULL;

	return blamed && blamed->tree.nodes.count ? blamed : &report->cpu->whole;
}

/* "backend bound (53%), on memory (31%), on DRAM (25%)" */
static const char *say_path(struct verdict *verdict, const struct tree *tree)
{
	const char *path = NULL;

	array_each(node, &tree->nodes)
		if (node->on_path)
			path = say(verdict, "%s%s%s (%s)", path ?: "", path ? ", " : "",
				   topdown_phrase(verdict, node->metric),
				   units_percent(node->pct).text);
	return path;
}

static const char *say_subject(struct verdict *verdict, const struct cpu_figures *figures)
{
	if (figures->place.kind == PLACE_THREAD)
		return say(verdict, "Thread %s (%ju)", figures->name, (uintmax_t)figures->place.id);
	if (figures->place.kind == PLACE_CPU)
		return say(verdict, "CPU %ju", (uintmax_t)figures->place.id);
	return "The CPU";
}

static void blame_memory(struct verdict *verdict, const struct tree *tree,
			 enum confidence confidence)
{
	struct finding *decisive = verdict_so_far(verdict);
	const struct node *memory = tree_node(tree, "memory_bound");

	if (!decisive || decisive->limit != LIMIT_CPU || !memory || !memory->on_path)
		return;
	decisive->limit = LIMIT_MEMORY;
	if (confidence < decisive->confidence)
		decisive->confidence = confidence;
	decisive->summary = say(verdict, "%s It is stalled on memory: %s.", decisive->summary,
				say_path(verdict, tree));
	finding_evidence(decisive, "memory bound", memory->pct, "%");
}

/* The kernel changes turns every few milliseconds, so enough of them are a fair sample. */
static bool is_thinly_counted(const struct report *report, const struct cpu_figures *figures)
{
	return figures->coverage_pct < LOW_COVERAGE_PCT &&
	       (report->run.target_kind == TARGET_IMPORT ||
		!(figures->cycles * figures->coverage_pct / 100 >= ENOUGH_COUNTED_CYCLES));
}

void rule_topdown(struct verdict *verdict, const struct report *report)
{
	const struct cpu_figures *figures =
		report->cpu ? figures_that_count(verdict, report) : NULL;

	if (!figures || !figures->tree.bottleneck)
		return;

	const struct tree *tree = &figures->tree;
	const struct finding *decisive = verdict_so_far(verdict);
	bool cpu_limits = decisive && decisive->limit == LIMIT_CPU;
	struct finding *finding = finding_add(
		verdict,
		(struct finding){
			.id = "top-down",
			.severity = cpu_limits ? SEVERITY_WARNING : SEVERITY_INFO,
			.confidence = is_thinly_counted(report, figures) ? CONFIDENCE_INFERRED
									 : CONFIDENCE_OBSERVED,
			.sums_up = true,
		});

	finding->summary =
		say(verdict, "%s is %s.", say_subject(verdict, figures), say_path(verdict, tree));
	finding->advice = topdown_advice(tree);
	if (report->sampling.event && tree->bottleneck->metric->sample_event)
		finding->advice =
			say(verdict, "%s 'whystall record --drill' finds the instructions.",
			    finding->advice);
	array_each(node, &tree->nodes)
		if (node->on_path)
			finding_evidence(finding, node->metric->name, node->pct, "%");
	finding_evidence(finding, "IPC", figures->ipc, "");
	finding_evidence(finding, "coverage", figures->coverage_pct, "%");
	blame_memory(verdict, tree, finding->confidence);
}

void rule_low_coverage(struct verdict *verdict, const struct report *report)
{
	const struct cpu_figures *whole = report->cpu ? &report->cpu->whole : NULL;

	if (!whole || !whole->tree.nodes.count || !is_thinly_counted(report, whole))
		return;

	struct finding *finding =
		finding_add(verdict, (struct finding){ .id = "low-coverage",
						       .confidence = CONFIDENCE_OBSERVED });
	finding->summary =
		say(verdict,
		    "The counters took turns, and top-down's ran for only %s of the time. "
		    "If the work varies, its shares can be far out.",
		    units_percent(whole->coverage_pct).text);
	finding->advice =
		report->run.target_kind == TARGET_IMPORT
			? "Count level 1 alone, as with 'toplev -l1 --no-multiplex'."
			: "Record for longer, or check them with 'whystall record --topdown 1'.";
	finding_evidence(finding, "coverage", whole->coverage_pct, "%");
}

void rule_spin_flatters(struct verdict *verdict, const struct report *report)
{
	const struct cpu_figures *worst = NULL;

	if (!report->cpu)
		return;
	array_each(figures, &report->cpu->places)
		if (figures->spin_pct >= (worst ? worst->spin_pct : FLATTERING_SPIN_PCT))
			worst = figures;
	if (!worst)
		return;

	struct finding *finding =
		finding_add(verdict, (struct finding){ .id = "spin-flatters-ipc",
						       .confidence = CONFIDENCE_OBSERVED });
	finding->summary =
		say(verdict,
		    "%s finds no packets in %s of its polls. Empty polls run from the "
		    "cache, so they flatter its IPC and retiring, and swell its cycles a "
		    "packet.",
		    say_subject(verdict, worst), units_percent(worst->spin_pct).text);
	finding->advice = "Judge its code at a load at which few polls are empty.";
	finding_evidence(finding, "spin", worst->spin_pct, "%");
	finding_evidence(finding, "busy cycles", worst->busy_pct, "%");
	finding_evidence(finding, "IPC", worst->ipc, "");
}

/* perf stat tells how many CPUs a program kept busy, and nothing of its single threads. */
void rule_counted_program(struct verdict *verdict, const struct report *report)
{
	double running_ns = counters_total(report, "task-clock");
	uint64_t elapsed_ns = report->counters ? period_ns(report->counters->whole.period) : 0;

	if (isnan(running_ns))
		running_ns =
			counters_total(report, "user_time") + counters_total(report, "system_time");

	double cpus = ratio(running_ns, elapsed_ns);
	if (verdict_is_decided(verdict) || report->run.target_kind != TARGET_IMPORT ||
	    elapsed_ns < LEAST_RUN_NS || !(100 * cpus >= FLAT_OUT_PCT))
		return;

	struct finding *finding =
		finding_add(verdict, (struct finding){ .id = "cpu-bound",
						       .severity = SEVERITY_WARNING,
						       .limit = LIMIT_CPU });
	finding->summary = say(
		verdict,
		"The CPU is the likely limit, unless the program polls: it keeps %.1f CPUs busy.",
		cpus);
	finding->advice = "'whystall record' on it shows which functions take the time.";
	finding_evidence(finding, "in use", cpus, "CPUs");
}
