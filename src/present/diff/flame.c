#include "present/diff/diff.h"
#include "present/flame_graph.h"
#include "present/json_parts.h"

#define LARGE_POINTS 5
#define LEAST_PAGE_PCT 0.005

enum band {
	BAND_MUCH_MORE,
	BAND_MORE,
	BAND_SAME,
	BAND_LESS,
	BAND_MUCH_LESS,
	BANDS
};

/* web/flame.css has the colours. */
static const struct {
	const char *class, *label;
} bands[BANDS] = {
	{ "much-more", "grew by 5 points or more" },   { "more", "grew" },
	{ "same", "no change beyond the noise" },      { "less", "shrank" },
	{ "much-less", "shrank by 5 points or more" },
};

static const struct diff_node *compared(const struct call_node *node)
{
	return (const struct diff_node *)node;
}

/* A function may have grown under one caller and not under another. */
static enum band band_of(const struct call_node *node)
{
	const struct diff_node *path = compared(node);
	double points = path->self_pct[AFTER] - path->self_pct[BEFORE];

	if (!path->function || !(points * path->function->movement > 0))
		return BAND_SAME;
	if (fabs(points) >= LARGE_POINTS)
		return points > 0 ? BAND_MUCH_MORE : BAND_MUCH_LESS;
	return points > 0 ? BAND_MORE : BAND_LESS;
}

static const char *class_of(const void *diff, const struct call_node *node)
{
	(void)diff;
	return bands[band_of(node)].class;
}

static void put_shares(FILE *out, const double pct[SIDES], const char *where)
{
	fputc('\n', out);
	flame_put_text(out, units_percent(pct[BEFORE]).text);
	fputs(" before, ", out);
	flame_put_text(out, units_percent(pct[AFTER]).text);
	fprintf(out, " after %s (%+.1f points)", where, pct[AFTER] - pct[BEFORE]);
}

static void put_figures(FILE *out, const void *diff, const struct call_node *node)
{
	(void)diff;
	put_shares(out, compared(node)->total_pct, "with what it calls");
	put_shares(out, compared(node)->self_pct, "in its own code");
}

static void put_subtitle(FILE *out, const void *context)
{
	const struct diff_side *sides = ((const struct diff *)context)->sides;

	fprintf(out,
		"%s samples before, %s after. Width is the larger of the two shares of CPU time; "
		"colour is the change in a function's own code.",
		units_count(sides[BEFORE].report->profile.root.total.samples).text,
		units_count(sides[AFTER].report->profile.root.total.samples).text);
}

static void put_legend(FILE *out, const void *diff)
{
	(void)diff;
	for (size_t i = 0; i < BANDS; i++)
		flame_put_legend_entry(out, bands[i].class, bands[i].label);
}

void diff_flame_write(FILE *out, const struct diff *diff)
{
	char *title = alloc_printf("%s → %s", diff->sides[BEFORE].name, diff->sides[AFTER].name);

	flame_graph_write(out, &(struct flame_graph){
				       .root = &diff->functions.root.node,
				       .title = title,
				       .context = diff,
				       .class_of = class_of,
				       .put_figures = put_figures,
				       .put_subtitle = put_subtitle,
				       .put_legend = put_legend,
			       });
	free(title);
}

static void put_frame(json_t *frame, const struct call_node *node, size_t parent, double width)
{
	const struct diff_node *path = compared(node);

	put_count(frame, "parent", parent);
	put_figure(frame, "width", width);
	put_count(frame, "band", band_of(node));
	if (node->function) {
		put_text(frame, "name", node->function->name);
		put_text(frame, "module", node->function->module);
	}
	for (enum when when = BEFORE; when < SIDES; when++) {
		json_t *side = put_object(frame, when_name(when));

		put_figure(side, "self_pct", path->self_pct[when]);
		put_figure(side, "total_pct", path->total_pct[when]);
	}
}

void diff_flame_put(json_t *object, const struct diff *diff)
{
	const struct call_node *root = &diff->functions.root.node;
	json_t *legend = put_array(object, "bands"), *frames = put_array(object, "frames");
	ARRAY(const struct call_node *) nodes = { 0 };

	for (size_t i = 0; i < BANDS; i++) {
		json_t *band = push_object(legend);

		put_text(band, "name", bands[i].class);
		put_text(band, "label", bands[i].label);
	}
	*array_push(&nodes) = root;
	put_frame(push_object(frames), root, 0, 100);
	for (size_t i = 0; i < nodes.count; i++) {
		for (const struct call_node *node = nodes.items[i]->first_child; node;
		     node = node->next_sibling) {
			double width = percent(node->total.amount, root->total.amount);

			if (!(width >= LEAST_PAGE_PCT))
				break;
			*array_push(&nodes) = node;
			put_frame(push_object(frames), node, i, width);
		}
	}
	array_free(&nodes);
}
