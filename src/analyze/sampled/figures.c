#include "analyze/sampled/figures.h"

#include "analyze/report.h"
#include "analyze/sampled/events.h"
#include "hardware/catalog.h"
#include "hardware/topdown.h"

/* Of cycles, beside each event. A ratio of two such sums is good to about a seventh. */
#define LEAST_SAMPLES 100
#define WIDTH_SLACK 1.15
#define SCALE_CYCLES 1e9
#define LEVEL_1_NODES 4

const char *const function_nodes[FUNCTION_NODES] = {
	"retiring",	 "bad_speculation", "frontend_bound",
	"backend_bound", "smt_contention",  "memory_bound",
};

struct scope {
	const struct event_profiles *events;
	struct catalog *catalog;
	struct metric_facts facts;
	const struct function *function;
	bool has_enough_samples; /* in any function so far */
};

/* A counter that never fires anywhere is more likely dead than right. */
static const struct event_profile *find_event(const struct scope *scope, const char *name)
{
	table_each(struct event_profile, event, &scope->events->by_id)
		if (event->about.purpose == SAMPLED_FOR_FIGURES &&
		    event->profile.root.total.samples && strcmp(event->about.name, name) == 0)
			return event;
	return NULL;
}

static struct weight weight_in(const struct event_profile *event, const struct function *function)
{
	const struct function *same = event ? profile_find(&event->profile, function) : NULL;

	return same ? same->self : (struct weight){ 0 };
}

static bool has_event(void *scope, const char *name)
{
	return find_event(scope, name);
}

static const struct event_profile *leader_of(const struct scope *scope,
					     const struct event_profile *event)
{
	return table_find(&scope->events->by_id, &event->about.leader, sizeof(event->about.leader));
}

/* For SCALE_CYCLES of the function's cycles. */
static double count_of(void *context, const char *name)
{
	const struct scope *scope = context;
	const struct event_profile *event = find_event(scope, name);

	if (!event)
		return NAN;

	struct weight cycles = weight_in(leader_of(scope, event), scope->function);

	if (cycles.samples < LEAST_SAMPLES)
		return NAN;
	return SCALE_CYCLES * ratio(weight_in(event, scope->function).amount, cycles.amount);
}

/* Returns false if the shares are impossible. */
static bool work_out_topdown(struct scope *scope, double *shares)
{
	struct metric_inputs inputs = { scope->facts, has_event, count_of, scope };
	size_t level_1_count = 0;
	double sum_pct = 0;

	for (size_t i = 0; i < FUNCTION_NODES; i++) {
		const struct metric *metric = catalog_metric(scope->catalog, function_nodes[i]);
		double pct = metric ? metric_value(scope->catalog, metric, &inputs) : NAN;

		shares[i] = isnan(pct) ? NAN : fmin(fmax(pct, 0), 100);
		if (isnan(pct))
			continue;
		if (!topdown_share_is_possible(pct))
			return false;
		level_1_count += topdown_is_level_1(metric->name);
		sum_pct += metric->level == 1 ? pct : 0;
	}
	return sum_pct <= 100 + TOPDOWN_SUM_SLACK_PCT &&
	       (level_1_count < LEVEL_1_NODES || sum_pct >= 100 - TOPDOWN_SUM_SLACK_PCT);
}

static void refuse(struct report *report, const char *what, const char *why)
{
	report_unavailable(report, what, why,
			   "record for longer; if it stays, run 'whystall check --self-test'");
}

static void work_out(struct report *report, struct scope *scope, struct function *function)
{
	struct function_figures figures = {
		.ipc = count_of(scope, "instructions") / SCALE_CYCLES,
		.stalled_pct = 100 * count_of(scope, SAMPLED_STALLS) / SCALE_CYCLES,
	};

	if (isnan(figures.ipc) && isnan(figures.stalled_pct))
		return;
	scope->has_enough_samples = true;
	if (figures.stalled_pct > WIDTH_SLACK * 100) {
		refuse(report, "stalls of some functions", "they came to more than the cycles");
		return;
	}
	if (figures.stalled_pct > 100)
		figures.stalled_pct = 100;
	if (figures.ipc > scope->events->ipc.most) {
		refuse(report, "IPC of some functions", "it came to more than the core can do");
		return;
	}
	if (!work_out_topdown(scope, figures.topdown_pct)) {
		refuse(report, "top-down of some functions",
		       "their shares fell outside 0 to 100%, or did not add up");
		for (size_t i = 0; i < FUNCTION_NODES; i++)
			figures.topdown_pct[i] = NAN;
	}
	function->figures =
		memcpy(arena_alloc(&report->strings, sizeof(figures)), &figures, sizeof(figures));
}

static void total_mean(struct call_mean *mean, struct call_mean *callers, double own,
		       uint64_t amount)
{
	if (!isnan(own)) {
		mean->known_amount += (double)amount;
		mean->sum += (double)amount * own;
	}
	callers->known_amount += mean->known_amount;
	callers->sum += mean->sum;
}

/* Callers come before their callees in the list, so it is summed from its end. */
static void total_calls(struct profile *profile)
{
	ARRAY(struct call_node *) nodes = { 0 };

	*array_push(&nodes) = &profile->root;
	for (size_t i = 0; i < nodes.count; i++)
		for (struct call_node *child = nodes.items[i]->first_child; child;
		     child = child->next_sibling)
			*array_push(&nodes) = child;
	for (size_t i = nodes.count; i-- > 1;) {
		struct call_node *node = nodes.items[i];

		total_mean(&node->ipc, &node->parent->ipc, function_ipc(node->function),
			   node->self.amount);
		total_mean(&node->stalled_pct, &node->parent->stalled_pct,
			   function_stalled_pct(node->function), node->self.amount);
	}
	array_free(&nodes);
}

static struct ipc_terms ipc_terms_of(const struct scope *scope)
{
	const struct cpu_model *model = catalog_model(scope->catalog);
	const struct event_profile *instructions = find_event(scope, "instructions");
	const struct event_profile *cycles = instructions ? leader_of(scope, instructions) : NULL;

	if (!cycles || !cycles->profile.root.total.samples)
		return (struct ipc_terms){ 0 };
	return (struct ipc_terms){ instructions, cycles, LEAST_SAMPLES,
				   WIDTH_SLACK * cpu_model_most_width(model) };
}

void figures_work_out(struct report *report)
{
	if (!report_event_for(report, SAMPLED_FOR_FIGURES))
		return;

	bool smt_on = strcmp(report_setting(report, SETTING_SMT) ?: "0", "1") == 0;
	struct scope scope = {
		.events = report->event_profiles,
		.catalog = catalog_new(report_setting(report, SETTING_CPU_ID)),
		.facts = { smt_on, false, NAN, NAN, NAN, NAN, NAN, NAN },
	};

	report->event_profiles->ipc = ipc_terms_of(&scope);
	array_each(function, &report->profile.functions) {
		scope.function = *function;
		work_out(report, &scope, *function);
	}
	catalog_free(scope.catalog);
	total_calls(&report->profile);
	if (report->profile.functions.count && !scope.has_enough_samples)
		report_unavailable(report, "IPC of each function",
				   "no function has enough samples for it",
				   "record for longer, or with a higher -F");
}

bool profile_has_ipc(const struct profile *profile)
{
	return profile->root.ipc.known_amount > 0;
}

bool profile_has_stalls(const struct profile *profile)
{
	return profile->root.stalled_pct.known_amount > 0;
}

static double mean_of(const struct call_node *node, struct call_mean mean)
{
	return 2 * mean.known_amount >= (double)node->total.amount
		       ? ratio(mean.sum, mean.known_amount)
		       : NAN;
}

double call_node_ipc(const struct call_node *node)
{
	return mean_of(node, node->ipc);
}

double call_node_stalled_pct(const struct call_node *node)
{
	return mean_of(node, node->stalled_pct);
}
