#include "present/flame.h"

#include "analyze/sampled/events.h"
#include "analyze/sampled/figures.h"
#include "present/flame_graph.h"
#include "present/flame_palette.h"

struct flame {
	const struct report *report;
	const struct profile *profile;
	struct flame_palette palette;
	bool by_cpi;
};

static void put_weight(FILE *out, const struct flame *flame, struct weight weight,
		       const char *where)
{
	fputc('\n', out);
	flame_put_text(out, units_percent(profile_pct(flame->profile, weight)).text);
	fprintf(out, " %s (%s sample%s)", where, units_count(weight.samples).text,
		weight.samples == 1 ? "" : "s");
}

static void put_figures(FILE *out, const void *flame, const struct call_node *node)
{
	put_weight(out, flame, node->total, "with what it calls");
	if (!isnan(call_node_ipc(node)))
		fprintf(out, ", IPC %.2f, CPI %.2f", call_node_ipc(node), 1 / call_node_ipc(node));
	if (!isnan(call_node_stalled_pct(node)))
		fprintf(out, ", %.0f%% stalled", call_node_stalled_pct(node));
	put_weight(out, flame, node->self, "in its own code");
}

static const char *ipc_class(const struct profile *profile, const struct call_node *node)
{
	const struct ipc_band *bands = flame_ipc_bands(profile);
	double pace =
		profile_has_ipc(profile) ? call_node_ipc(node) : 100 - call_node_stalled_pct(node);

	for (size_t i = 0; i < FLAME_IPC_BANDS; i++)
		if (pace < bands[i].below)
			return bands[i].class;
	return "no-ipc";
}

static const char *class_of(const void *context, const struct call_node *node)
{
	const struct flame *flame = context;
	const struct function *function = node->function;

	if (flame->by_cpi)
		return ipc_class(flame->profile, node);
	if (function && function->kernel)
		return "kernel";
	return flame_palette_class(&flame->palette, function ? function->module : "");
}

static void put_ipc_legend(FILE *out, const struct ipc_band *bands)
{
	for (size_t i = 0; i < FLAME_IPC_BANDS; i++)
		flame_put_legend_entry(out, bands[i].class, bands[i].label);
	flame_put_legend_entry(out, "no-ipc", "too few samples to tell");
}

static void put_module_legend(FILE *out, const struct flame_palette *palette)
{
	if (palette->has_kernel)
		flame_put_legend_entry(out, "kernel", "kernel");
	for (size_t i = 0; i < palette->module_count; i++)
		flame_put_legend_entry(out, flame_palette_class(palette, palette->modules[i]),
				       palette->modules[i]);
	if (palette->has_other)
		flame_put_legend_entry(out, "other", "other");
	if (palette->has_inlined)
		flame_put_legend_entry(out, "module0 inlined", "fainter: inlined");
}

static void put_legend(FILE *out, const void *context)
{
	const struct flame *flame = context;

	if (flame->by_cpi)
		put_ipc_legend(out, flame_ipc_bands(flame->profile));
	else
		put_module_legend(out, &flame->palette);
}

static void put_subtitle(FILE *out, const void *context)
{
	const struct flame *flame = context;
	const struct report *report = flame->report;
	struct shown_event event = report_shown_event(report);

	fprintf(out, "%s samples", units_count(flame->profile->root.total.samples).text);
	if (event.name) {
		fputs(" of ", out);
		flame_put_text(out, event.name);
	}
	if (report->run.duration_ns)
		fprintf(out, " in %s", units_time(report->run.duration_ns).text);
	if (report->sampling.lost_samples)
		fprintf(out, ", %s lost", units_count(report->sampling.lost_samples).text);
	if (flame->profile->truncated_stacks)
		fprintf(out, ", %s with cut stacks",
			units_count(flame->profile->truncated_stacks).text);
	if (!report_is_complete(report))
		fputs(", from an incomplete recording", out);
	fprintf(out, ". Width is the share of %s; a function sits above those it calls.",
		event.is_main && (report->sampling.hz || report->run.target_kind != TARGET_IMPORT)
			? "CPU time"
			: "the events");
}

static void write_graph(FILE *out, const struct report *report, bool by_cpi)
{
	const struct profile *profile = report_shown_event(report).profile;
	struct flame flame = {
		.report = report,
		.profile = profile,
		.palette = flame_palette_choose(profile),
		.by_cpi = by_cpi,
	};

	flame_graph_write(out, &(struct flame_graph){
				       .root = &profile->root,
				       .title = report->run.command,
				       .context = &flame,
				       .class_of = class_of,
				       .fades_inlined = !by_cpi,
				       .put_figures = put_figures,
				       .put_subtitle = put_subtitle,
				       .put_legend = put_legend,
			       });
}

void flame_write(FILE *out, const struct report *report)
{
	write_graph(out, report, false);
}

void flame_write_cpi(FILE *out, const struct report *report)
{
	write_graph(out, report, true);
}
