/*
 * Each frame is a nested <svg> placed in percentages. So the graph fits any window and clips its
 * own labels with no script at all; web/flame.js adds zoom, search and tidier labels.
 */
#include "present/flame.h"

#include <inttypes.h>

#include "analyze/sampled/events.h"
#include "analyze/sampled/figures.h"
#include "base/embed.h"
#include "base/text.h"
#include "present/flame_palette.h"

#define HEADER_PX 126
#define ROW_PX 20
#define FOOTER_PX 16

/* Bounds the file's size however long the recording is. */
#define MIN_FRAME_PCT 0.01
/* Narrower frames have no room for a label until the script zooms in. */
#define MIN_LABEL_PCT 2.0

EMBED_TEXT(flame_style, "web/flame.css");
EMBED_TEXT(flame_script, "web/flame.js");

static const char overlay[] =
	"<foreignObject id='overlay' class='scripted' width='100%' height='100%'>\n"
	"<div xmlns='http://www.w3.org/1999/xhtml'>\n"
	"<div id='controls'>\n"
	"<input id='search' type='search' placeholder='Search functions' spellcheck='false'\n"
	" aria-label='Search functions'/>\n"
	"<button id='reset'>Reset</button>\n"
	"<span id='matched' role='status'/>\n"
	"<span id='keys'>Click or Enter zooms · arrows move · / searches · Esc resets</span>\n"
	"</div>\n"
	"<div id='details' role='status' hidden=''><div/><div/><div/><div/></div>\n"
	"</div>\n"
	"</foreignObject>\n";

/* From stalled to running. web/flame.css has the colours. */
static const struct {
	double below;
	const char *class;
	const char *label;
} ipc_bands[] = {
	{ 0.4, "ipc0", "stalled: IPC under 0.4" },
	{ 0.8, "ipc1", "0.4 to 0.8" },
	{ 1.5, "ipc2", "0.8 to 1.5" },
	{ 2.5, "ipc3", "1.5 to 2.5" },
	{ INFINITY, "ipc4", "running: over 2.5" },
};

struct box {
	const struct call_node *node;
	uint64_t start; /* the amount to its left */
	size_t depth;
};

struct flame {
	FILE *out;
	const struct profile *profile;
	struct flame_palette palette;
	bool by_cpi;
	ARRAY(struct box) boxes; /* callers before their callees, and left to right */
	size_t rows;
	bool left_some_out;
};

/* For an element's content. Nothing that the target named goes into an attribute. */
static void put_text(FILE *out, const char *text)
{
	char *printable = text_printable(text);

	for (const char *c = printable; *c; c++) {
		if (*c == '<' || *c == '>' || *c == '&')
			fprintf(out, "&#%d;", *c);
		else
			fputc(*c, out);
	}
	free(printable);
}

static bool is_drawn(struct flame *flame, const struct call_node *node)
{
	if (!node)
		return false;
	if (profile_pct(flame->profile, node->total) >= MIN_FRAME_PCT)
		return true;
	flame->left_some_out = true;
	return false;
}

/* Without recursion, since a recording chooses how deep its stacks are. */
static void lay_out(struct flame *flame)
{
	ARRAY(struct box) pending = { 0 };

	*array_push(&pending) = (struct box){ .node = &flame->profile->root };
	while (pending.count) {
		struct box box = pending.items[--pending.count];
		const struct call_node *node = box.node;

		*array_push(&flame->boxes) = box;
		if (box.depth == flame->rows)
			flame->rows++;
		if (is_drawn(flame, node->next_sibling))
			*array_push(&pending) =
				(struct box){ node->next_sibling, box.start + node->total.amount,
					      box.depth };
		if (is_drawn(flame, node->first_child))
			*array_push(&pending) =
				(struct box){ node->first_child, box.start, box.depth + 1 };
	}
	array_free(&pending);
}

static void put_weight(const struct flame *flame, struct weight weight, const char *where)
{
	fputc('\n', flame->out);
	put_text(flame->out, units_percent(profile_pct(flame->profile, weight)).text);
	fprintf(flame->out, " %s (%s sample%s)", where, units_count(weight.samples).text,
		weight.samples == 1 ? "" : "s");
}

/* The script splits this into lines: the name, the module, and then the figures. */
static void put_tooltip(const struct flame *flame, const struct call_node *node,
			const struct function *function)
{
	FILE *out = flame->out;

	fputs("<title>", out);
	put_text(out, function->name);
	fputc('\n', out);
	put_text(out, function->module);
	if (function->inlined)
		fputs(", inlined into its caller", out);
	put_weight(flame, node->total, "with what it calls");
	if (!isnan(call_node_ipc(node)))
		fprintf(out, ", IPC %.2f, CPI %.2f", call_node_ipc(node), 1 / call_node_ipc(node));
	put_weight(flame, node->self, "in its own code");
	fputs("</title>", out);
}

static const char *ipc_class(double ipc)
{
	for (size_t i = 0; i < LENGTH(ipc_bands); i++)
		if (ipc < ipc_bands[i].below)
			return ipc_bands[i].class;
	return "no-ipc";
}

static const char *colour_class(const struct flame *flame, const struct call_node *node,
				const struct function *function)
{
	if (flame->by_cpi)
		return ipc_class(call_node_ipc(node));
	return function->kernel ? "kernel" : flame_palette_class(&flame->palette, function->module);
}

static void put_frame(const struct flame *flame, const struct box *box)
{
	static const struct function everything = { .name = "all", .module = "" };
	const struct function *function = box->node->function ?: &everything;
	double width_pct = profile_pct(flame->profile, box->node->total);
	FILE *out = flame->out;

	fprintf(out, "<svg class='frame %s%s' x='%.3f%%' y='%zu' width='%.3f%%' height='%d'",
		colour_class(flame, box->node, function),
		function->inlined && !flame->by_cpi ? " inlined" : "",
		percent(box->start, flame->profile->root.total.amount), box->depth * ROW_PX,
		width_pct, ROW_PX);
	fprintf(out, " data-depth='%zu' data-start='%" PRIu64 "' data-amount='%" PRIu64 "'>",
		box->depth, box->start, box->node->total.amount);
	put_tooltip(flame, box->node, function);
	fputs("<rect width='100%' height='100%' rx='3'/><text x='5' y='14'>", out);
	if (width_pct >= MIN_LABEL_PCT)
		put_text(out, function->name);
	fputs("</text></svg>\n", out);
}

static void put_graph(const struct flame *flame)
{
	fprintf(flame->out, "<svg id='graph' x='1%%' y='%d' width='98%%' height='%zu'>\n",
		HEADER_PX, flame->rows * ROW_PX);
	array_each(box, &flame->boxes)
		put_frame(flame, box);
	fputs("</svg>\n", flame->out);
}

static void put_legend_entry(FILE *out, const char *class, const char *name)
{
	fprintf(out, "<tspan class='swatch %s'>■ </tspan><tspan>", class);
	put_text(out, name);
	fputs("</tspan>&#8195;", out);
}

static void put_ipc_legend(FILE *out)
{
	for (size_t i = 0; i < LENGTH(ipc_bands); i++)
		put_legend_entry(out, ipc_bands[i].class, ipc_bands[i].label);
	put_legend_entry(out, "no-ipc", "too few samples to tell");
}

static void put_module_legend(FILE *out, const struct flame_palette *palette)
{
	if (palette->has_kernel)
		put_legend_entry(out, "kernel", "kernel");
	for (size_t i = 0; i < palette->module_count; i++)
		put_legend_entry(out, flame_palette_class(palette, palette->modules[i]),
				 palette->modules[i]);
	if (palette->has_other)
		put_legend_entry(out, "other", "other");
	if (palette->has_inlined)
		put_legend_entry(out, "module0 inlined", "fainter: inlined");
}

static void put_subtitle(const struct flame *flame, const struct report *report)
{
	struct shown_event event = report_shown_event(report);
	FILE *out = flame->out;

	fprintf(out, "<text class='quiet' x='1%%' y='51'>%s samples",
		units_count(flame->profile->root.total.samples).text);
	if (event.name) {
		fputs(" of ", out);
		put_text(out, event.name);
	}
	fprintf(out, " in %s", units_time(report->run.duration_ns).text);
	if (report->sampling.lost_samples)
		fprintf(out, ", %s lost", units_count(report->sampling.lost_samples).text);
	if (flame->profile->truncated_stacks)
		fprintf(out, ", %s with cut stacks",
			units_count(flame->profile->truncated_stacks).text);
	if (!report_is_complete(report))
		fputs(", from an incomplete recording", out);
	fprintf(out, ". Width is the share of %s; a function sits above those it calls.",
		event.is_main ? "CPU time" : "the events");
	if (flame->left_some_out)
		fprintf(out, " Frames under %g%% are left out.", MIN_FRAME_PCT);
	fputs("</text>\n", out);
}

static void put_header(const struct flame *flame, const struct report *report)
{
	FILE *out = flame->out;

	fprintf(out,
		"<?xml version='1.0' encoding='UTF-8'?>\n"
		"<svg xmlns='http://www.w3.org/2000/svg' width='100%%' height='%zu'>\n"
		"<style><![CDATA[\n%s]]></style>\n"
		"<rect class='page' width='100%%' height='100%%'/>\n"
		"<text class='heading' x='1%%' y='29'>",
		HEADER_PX + flame->rows * ROW_PX + FOOTER_PX, flame_style);
	put_text(out, report->run.command);
	fputs("</text>\n", out);
	put_subtitle(flame, report);
	fputs("<text class='legend' x='1%' y='73'>", out);
	if (flame->by_cpi)
		put_ipc_legend(out);
	else
		put_module_legend(out, &flame->palette);
	fputs("</text>\n", out);
}

static void write_graph(FILE *out, const struct report *report, bool by_cpi)
{
	const struct profile *profile = report_shown_event(report).profile;
	struct flame flame = {
		.out = out,
		.profile = profile,
		.palette = flame_palette_choose(profile),
		.by_cpi = by_cpi,
	};

	lay_out(&flame);
	put_header(&flame, report);
	if (profile->root.total.amount) {
		put_graph(&flame);
		fprintf(out, "%s<script><![CDATA[\n%s]]></script>\n", overlay, flame_script);
	}
	fputs("</svg>\n", out);
	array_free(&flame.boxes);
}

void flame_write(FILE *out, const struct report *report)
{
	write_graph(out, report, false);
}

void flame_write_cpi(FILE *out, const struct report *report)
{
	write_graph(out, report, true);
}
