/* The JSON report's IPC, top-down, counted events and metrics. */
#include "analyze/cpu/cpu.h"
#include "present/json_parts.h"

static void put_figures(json_t *object, const struct cpu_figures *figures)
{
	const struct tree *tree = &figures->tree;

	put_text(object, "core_type", figures->core_type);
	put_figure(object, "ipc", figures->ipc);
	put_figure(object, "ghz", figures->ghz);
	put_figure(object, "coverage_pct", figures->coverage_pct);
	put_rounded(object, "cycles", figures->cycles);
	put_rounded(object, "instructions", figures->instructions);
	put_figure(object, "cycles_per_packet", figures->cycles_per_packet);
	put_figure(object, "instructions_per_packet", figures->instructions_per_packet);
	put_figure(object, "llc_miss_pct", figures->llc_miss_pct);
	put_figure(object, "branch_miss_pct", figures->branch_miss_pct);
	if (!tree->nodes.count)
		return;

	json_t *shares = put_object(object, "topdown_pct");
	array_each(node, &tree->nodes)
		put_figure(shares, node->metric->name, node->pct);
	if (tree->bottleneck)
		put_text(object, "bottleneck", tree->bottleneck->metric->name);
}

static void put_tree(json_t *object, const struct tree *tree)
{
	json_t *list = tree->nodes.count ? put_array(object, "tree") : NULL;

	array_each(node, &tree->nodes) {
		json_t *item = push_object(list);

		put_text(item, "name", node->metric->name);
		put_text(item, "parent", node->metric->parent);
		put_count(item, "level", node->metric->level);
		put_figure(item, "share_pct", node->pct);
		put_figure(item, "coverage_pct", node->coverage_pct);
		put_flag(item, "over_threshold", node->matters);
		put_flag(item, "on_path", node->on_path);
	}
}

static void put_place(json_t *object, const struct cpu_figures *figures)
{
	static const struct {
		const char *list, *id;
	} keys[] = {
		[PLACE_THREAD] = { "threads", "tid" }, [PLACE_CPU] = { "cpus", "cpu" },
		[PLACE_CORE] = { "cores", "core" },    [PLACE_SOCKET] = { "sockets", "socket" },
		[PLACE_RUN] = { "runs", "run" },
	};
	uint64_t kind = figures->place.kind, id = figures->place.id;

	if (kind >= LENGTH(keys))
		return;

	json_t *item = push_object(json_object_get(object, keys[kind].list)
					   ?: put_array(object, keys[kind].list));
	if (kind == PLACE_CORE) {
		put_count(item, "socket", id / PLACE_CORES_PER_SOCKET);
		id %= PLACE_CORES_PER_SOCKET;
	}
	put_count(item, keys[kind].id, id);
	put_text(item, "name", figures->name);
	put_figures(item, figures);
}

static void put_cores(json_t *object, const struct cpu *cpu)
{
	put_figures(object, &cpu->whole);
	put_text(object, "mode", cpu->mode);
	if (cpu->model) {
		put_text(object, "model", cpu->model->name);
		put_count(object, "width", cpu->model->width);
	}
	put_tree(object, &cpu->whole.tree);

	json_t *types = cpu->core_types.count ? put_array(object, "core_types") : NULL;
	array_each(figures, &cpu->core_types)
		put_figures(push_object(types), figures);
	array_each(figures, &cpu->places)
		put_place(object, figures);

	json_t *intervals = put_array(object, "intervals");
	array_each(figures, &cpu->intervals)
		put_figures(push_interval(intervals, figures->place.id), figures);
}

void json_put_cpu(json_t *root, const struct report *report)
{
	const struct cpu *cpu = report->cpu;

	if (!cpu)
		return;
	if (cpu_is_measured(&cpu->whole))
		put_cores(put_object(root, "cpu"), cpu);

	json_t *events = cpu->events.count ? put_array(root, "counters") : NULL;
	array_each(total, &cpu->events) {
		json_t *item = push_object(events);

		put_text(item, "event", total->event);
		put_text(item, "core_type", total->core_type);
		put_rounded(item, "count", total->count);
		put_figure(item, "per_s", total->per_s);
		put_figure(item, "coverage_pct", total->coverage_pct);
	}

	json_t *metrics = cpu->metrics.count ? put_array(root, "metrics") : NULL;
	array_each(result, &cpu->metrics) {
		json_t *item = push_object(metrics);

		put_text(item, "name", result->metric->name);
		put_figure(item, "value", result->estimate.value);
		put_text(item, "unit", result->metric->unit);
		put_figure(item, "coverage_pct", result->estimate.coverage_pct);
	}
}
