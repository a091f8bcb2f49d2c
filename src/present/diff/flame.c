#include "present/diff/diff.h"
#include "present/flame_graph.h"

#define LARGE_POINTS 5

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
