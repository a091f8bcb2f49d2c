/*
 * Each frame is a nested <svg> placed in percentages. So the graph fits any window and clips its
 * own labels with no script at all; web/flame.js adds zoom, search and tidier labels.
 */
#include "present/flame_graph.h"

#include <inttypes.h>

#include "base/embed.h"
#include "base/text.h"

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

struct box {
	const struct call_node *node;
	uint64_t start; /* the amount to its left */
	size_t depth;
};

struct flame {
	FILE *out;
	const struct flame_graph *graph;
	ARRAY(struct box) boxes; /* callers before their callees, and left to right */
	size_t rows;
	bool left_some_out;
};

void flame_put_text(FILE *out, const char *text)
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

static double width_pct(const struct flame *flame, uint64_t amount)
{
	return percent(amount, flame->graph->root->total.amount);
}

static bool is_drawn(struct flame *flame, const struct call_node *node)
{
	if (!node)
		return false;
	if (width_pct(flame, node->total.amount) >= MIN_FRAME_PCT)
		return true;
	flame->left_some_out = true;
	return false;
}

/* Without recursion, since a recording chooses how deep its stacks are. */
static void lay_out(struct flame *flame)
{
	ARRAY(struct box) pending = { 0 };

	*array_push(&pending) = (struct box){ .node = flame->graph->root };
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

/* The script splits this into lines: the name, the module, and then the figures. */
static void put_tooltip(const struct flame *flame, const struct call_node *node,
			const struct function *function)
{
	FILE *out = flame->out;

	fputs("<title>", out);
	flame_put_text(out, function->name);
	fputc('\n', out);
	flame_put_text(out, function->module);
	if (function->inlined)
		fputs(", inlined into its caller", out);
	flame->graph->put_figures(out, flame->graph->context, node);
	fputs("</title>", out);
}

static void put_frame(const struct flame *flame, const struct box *box)
{
	static const struct function everything = { .name = "all", .module = "" };
	const struct function *function = box->node->function ?: &everything;
	double pct = width_pct(flame, box->node->total.amount);
	FILE *out = flame->out;

	fprintf(out, "<svg class='frame %s%s' x='%.3f%%' y='%zu' width='%.3f%%' height='%d'",
		flame->graph->class_of(flame->graph->context, box->node),
		function->inlined && flame->graph->fades_inlined ? " inlined" : "",
		width_pct(flame, box->start), box->depth * ROW_PX, pct, ROW_PX);
	fprintf(out, " data-depth='%zu' data-start='%" PRIu64 "' data-amount='%" PRIu64 "'>",
		box->depth, box->start, box->node->total.amount);
	put_tooltip(flame, box->node, function);
	fputs("<rect width='100%' height='100%' rx='3'/><text x='5' y='14'>", out);
	if (pct >= MIN_LABEL_PCT)
		flame_put_text(out, function->name);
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

void flame_put_legend_entry(FILE *out, const char *class, const char *name)
{
	fprintf(out, "<tspan class='swatch %s'>■ </tspan><tspan>", class);
	flame_put_text(out, name);
	fputs("</tspan>&#8195;", out);
}

static void put_header(const struct flame *flame)
{
	const struct flame_graph *graph = flame->graph;
	FILE *out = flame->out;

	fprintf(out,
		"<?xml version='1.0' encoding='UTF-8'?>\n"
		"<svg xmlns='http://www.w3.org/2000/svg' width='100%%' height='%zu'>\n"
		"<style><![CDATA[\n%s]]></style>\n"
		"<rect class='page' width='100%%' height='100%%'/>\n"
		"<text class='heading' x='1%%' y='29'>",
		HEADER_PX + flame->rows * ROW_PX + FOOTER_PX, flame_style);
	flame_put_text(out, graph->title);
	fputs("</text>\n<text class='quiet' x='1%' y='51'>", out);
	graph->put_subtitle(out, graph->context);
	if (flame->left_some_out)
		fprintf(out, " Frames under %g%% are left out.", MIN_FRAME_PCT);
	fputs("</text>\n<text class='legend' x='1%' y='73'>", out);
	graph->put_legend(out, graph->context);
	fputs("</text>\n", out);
}

void flame_graph_write(FILE *out, const struct flame_graph *graph)
{
	struct flame flame = { .out = out, .graph = graph };

	lay_out(&flame);
	put_header(&flame);
	if (graph->root->total.amount) {
		put_graph(&flame);
		fprintf(out, "%s<script><![CDATA[\n%s]]></script>\n", overlay, flame_script);
	}
	fputs("</svg>\n", out);
	array_free(&flame.boxes);
}
