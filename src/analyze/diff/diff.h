/*
 * The result model of a comparison: two reports' figures side by side, each with the noise that
 * its difference must pass. Whatever comes in pairs is indexed by enum when. Unknown is NAN.
 */
#pragma once

#include "analyze/diff/catalog.h"
#include "analyze/diff/noise.h"
#include "analyze/report.h"

#define DIFF_SLICES 20
/* Where the noise is unknown, a change must be this many times the least that counts. */
#define UNTESTED_FACTOR 4

enum when {
	BEFORE,
	AFTER,
	SIDES
};

struct diff_side {
	const char *name; /* as the user gave it */
	struct report *report;
	/* What the report was built from, to cut it into slices. */
	struct reader *readers[2];
	size_t reader_count;
	const struct selection *selection;
	size_t slices;
	double slice_from_s[DIFF_SLICES + 1]; /* the last is where they end */
};

enum movement {
	MOVED_DOWN = -1,
	MOVED_NOT, /* beyond the noise and the least that counts, or else it cannot be told */
	MOVED_UP,
};

struct measured {
	double value;
	double slices[DIFF_SLICES];
	struct spread spread;
	double bias;
	const char *culprit;
};

struct diff_figure {
	enum measure measure;
	const struct measure_type *type;
	const char *subject, *detail; /* see struct reading */
	struct measured sides[SIDES];
	/* In percent of the value before, or in points. The change from 0 is infinite. */
	double change, noise;
	double threshold; /* what the change had to pass */
	bool is_tested;	  /* both sides have a spread */
	enum movement movement;
};

struct function_side {
	struct weight self;
	struct weight slices[DIFF_SLICES];
	double pct;
	double cost_ns; /* for each unit of work */
};

/* Matched by name alone, since two builds seldom have one path. */
struct diff_function {
	const struct function *function; /* after's, if it is there */
	struct function_side sides[SIDES];
	double change_points, noise_points;
	enum movement movement; /* of itself: not because others' shares moved */
};

/* A path in either call tree. Its node is as heavy as the larger of its two shares. */
struct diff_node {
	struct call_node node;
	const struct diff_function *function;
	double self_pct[SIDES], total_pct[SIDES];
};

struct diff_functions {
	ARRAY(struct diff_function *) all; /* those that moved first, and by how far */
	size_t moved;
	const char *work; /* "packet" or "run"; NULL if there is no unit of work */
	/* What the moves add to the CPU time of some work, if the other functions cost the same. */
	double implied_pct;
	struct diff_node root;
	struct table by_name, nodes; /* private */
};

/* What a setting gives more of, for a change of it to serve as an experiment. */
enum lever {
	LEVER_OTHER,
	LEVER_PCIE,
	LEVER_CORES,
	LEVER_CACHE, /* room in it for packets */
	LEVER_LINK,
	LEVER_MEASURING, /* it is how whystall watched, and not the machine's */
};

struct setup_change {
	const char *name;
	const char *subject; /* a NIC; or empty */
	const char *values[SIDES];
	enum lever lever;
	enum when roomier; /* the side that has more of it */
};

struct diff {
	struct diff_side sides[SIDES];
	ARRAY(struct diff_figure *) figures; /* by section; some are of one side alone */
	struct diff_functions functions;     /* empty unless both sides have samples */
	ARRAY(struct setup_change) setup;
	size_t settings_compared;
	bool traffic_differs;

	struct table figure_table; /* private */
	struct arena memory;
};

/* Fill in each side but for its slices first. Free it even after an error. */
int diff_build(struct diff *diff, struct error *err);
void diff_free(struct diff *diff);

/* The first that both sides have, or NULL. */
const struct diff_figure *diff_find(const struct diff *diff, enum measure measure);

static inline bool figure_is_paired(const struct diff_figure *figure)
{
	return !isnan(figure->sides[BEFORE].value) && !isnan(figure->sides[AFTER].value);
}

/* Measured on both sides, and not 0 on both. */
static inline bool figure_is_live(const struct diff_figure *figure)
{
	return figure_is_paired(figure) &&
	       (figure->sides[BEFORE].value || figure->sides[AFTER].value);
}

/* Which way is up for whoever runs the program. */
static inline enum goal figure_goal(const struct diff_figure *figure)
{
	return figure->measure == MEASURE_TOPDOWN && strcmp(figure->subject, "retiring") == 0
		       ? GOAL_MORE
		       : figure->type->goal;
}

static inline const char *when_name(enum when when)
{
	return when == BEFORE ? "before" : "after";
}
