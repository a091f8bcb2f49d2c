/* The JSON report's functions, call tree and waits. */
#include "analyze/sampled/events.h"
#include "analyze/sampled/figures.h"
#include "present/json_parts.h"

/* The folded export has every stack; these keep the report a readable size. */
#define TREE_LEAST_PCT 0.1
#define WAITS_LISTED 100

static void put_name(json_t *object, const struct function *function)
{
	put_text(object, "name", function->name);
	put_text(object, "module", function->module);
}

static void put_weights(json_t *object, const struct profile *profile, struct weight self,
			struct weight total)
{
	put_count(object, "self_samples", self.samples);
	put_count(object, "total_samples", total.samples);
	put_figure(object, "self_pct", profile_pct(profile, self));
	put_figure(object, "total_pct", profile_pct(profile, total));
}

static void put_figures(json_t *object, const struct function_figures *figures)
{
	json_t *topdown = NULL;

	put_figure(object, "ipc", figures->ipc);
	put_figure(object, "stalled_cycles_pct", figures->stalled_pct);
	for (size_t node = 0; node < FUNCTION_NODES; node++) {
		if (isnan(figures->topdown_pct[node]))
			continue;
		topdown = topdown ?: put_object(object, "topdown_pct");
		put_figure(topdown, function_nodes[node], figures->topdown_pct[node]);
	}
}

static void put_function(json_t *object, const struct profile *profile,
			 const struct function *function)
{
	put_name(object, function);
	put_weights(object, profile, function->self, function->total);
	put_text(object, "path", function->path);
	put_flag(object, "kernel", function->kernel);
	put_flag(object, "inlined", function->inlined);
	if (function->figures)
		put_figures(object, function->figures);
}

static void put_callers_and_lines(json_t *object, const struct function *function)
{
	json_t *callers = put_array(object, "callers");
	array_each(caller, &function->callers) {
		json_t *item = push_object(callers);

		put_name(item, (*caller)->function);
		put_count(item, "samples", (*caller)->total.samples);
	}

	json_t *lines = put_array(object, "lines");
	array_each(line, &function->lines) {
		json_t *item = push_object(lines);

		put_text(item, "file", (*line)->file);
		put_count(item, "line", (*line)->line);
		put_count(item, "samples", (*line)->self.samples);
	}
}

/* Flat, because JSON readers limit nesting and stacks can be thousands deep. */
static void push_callees(json_t *tree, const struct profile *profile, const struct call_node *node,
			 uint64_t depth)
{
	for (const struct call_node *child = node->first_child;
	     child && profile_pct(profile, child->total) >= TREE_LEAST_PCT;
	     child = child->next_sibling) {
		json_t *item = push_object(tree);

		put_count(item, "depth", depth);
		put_name(item, child->function);
		put_weights(item, profile, child->self, child->total);
		push_callees(tree, profile, child, depth + 1);
	}
}

void json_put_functions(json_t *object, const struct profile *profile, const struct report *report)
{
	json_t *functions = put_array(object, "functions");

	array_each(function, &profile->functions) {
		json_t *item = push_object(functions);

		put_function(item, profile, *function);
		/* Only the page has buckets, and it works these out from their samples. */
		if (!report->buckets)
			put_callers_and_lines(item, *function);
	}
}

void json_put_profile(json_t *root, const struct report *report)
{
	struct shown_event event = report_shown_event(report);
	const struct profile *profile = event.profile;
	const struct sampling *sampling = &report->sampling;

	if (!event.name && !profile->root.total.samples)
		return;

	json_t *object = put_object(root, "profile");
	put_text(object, "event", event.name);
	if (event.is_main && sampling->hz)
		put_count(object, "frequency_hz", sampling->hz);
	put_count(object, "samples", profile->root.total.samples);
	put_count(object, "lost_samples", sampling->lost_samples);
	put_count(object, "truncated_stacks", profile->truncated_stacks);
	put_figure(object, "covered_pct", event.is_main ? sampling->covered_pct : NAN);
	json_put_functions(object, profile, report);
	push_callees(put_array(object, "call_tree"), profile, &profile->root, 0);
}

void json_put_waits(json_t *root, const struct report *report)
{
	const struct profile *waits = &report->waits;

	if (!waits->stacks.count)
		return;

	json_t *list = put_array(root, "waits");
	for (size_t i = 0; i < waits->stacks.count && i < WAITS_LISTED; i++) {
		const struct call_node *node = waits->stacks.items[i];
		json_t *item = push_object(list);

		put_figure(item, "seconds", seconds(node->self.amount));
		put_figure(item, "share_pct", profile_pct(waits, node->self));
		put_text(item, "wait_call", profile_wait_call(node)->function->name);

		json_t *stack = put_array(item, "stack");
		for (; node->function; node = node->parent)
			json_array_insert_new(stack, 0, json_string(node->function->name));
	}
}
