#include "verdict/diff/parts.h"

#define LOSING_PCT 0.1
#define FULL_LOAD_PCT 90
#define FUNCTIONS_NAMED 2

const char *outcome_name(enum outcome outcome)
{
	static const char *const names[] = { "same",  "better",	 "worse",
					     "mixed", "changed", "unknown" };

	return names[outcome];
}

static double value_of(const struct diff *diff, enum measure measure, enum when when)
{
	array_each(figure, &diff->figures)
		if ((*figure)->measure == measure)
			return (*figure)->sides[when].value;
	return NAN;
}

bool side_keeps_up(const struct conclusion *conclusion, enum when when)
{
	enum limit limit = side_limit(conclusion, when);
	double load_pct = value_of(conclusion->diff, MEASURE_LOAD, when);

	if (value_of(conclusion->diff, MEASURE_LOST_PCT, when) >= LOSING_PCT ||
	    load_pct >= FULL_LOAD_PCT)
		return false;
	return limit == LIMIT_NONE || limit == LIMIT_STALLS || limit == LIMIT_BLOCKED ||
	       (limit == LIMIT_UNKNOWN && !isnan(load_pct));
}

bool figure_follows_traffic(const struct conclusion *conclusion, const struct diff_figure *figure)
{
	const struct diff_figure *traffic;

	if (figure->measure == MEASURE_RX_PPS)
		return side_keeps_up(conclusion, figure->change > 0 ? BEFORE : AFTER);
	if (figure->measure != MEASURE_LOST_PCT && figure->measure != MEASURE_REFUSED_PCT)
		return false;
	traffic = diff_find(conclusion->diff, figure->measure == MEASURE_LOST_PCT
						      ? MEASURE_OFFERED_PPS
						      : MEASURE_RX_PPS);
	return traffic && traffic->movement * figure->change > 0;
}

enum outcome figure_outcome(const struct conclusion *conclusion, const struct diff_figure *figure)
{
	if (!figure_is_paired(figure))
		return OUTCOME_UNKNOWN;
	if (!figure->movement)
		return OUTCOME_SAME;
	if (!figure->type->decides || figure_follows_traffic(conclusion, figure))
		return OUTCOME_CHANGED;
	return (int)figure->movement == (int)figure_goal(figure) ? OUTCOME_BETTER : OUTCOME_WORSE;
}

static const struct diff_figure *first_deciding(const struct conclusion *conclusion,
						enum outcome outcome)
{
	array_each(figure, &conclusion->diff->figures)
		if ((*figure)->type->decides && figure_is_live(*figure) &&
		    figure_outcome(conclusion, *figure) == outcome)
			return *figure;
	return NULL;
}

static void add(struct conclusion *conclusion, const char *text)
{
	conclusion->summary =
		say(conclusion, "%s%s%s", conclusion->summary, *conclusion->summary ? " " : "",
		    say_sentence(&conclusion->memory, text));
}

static void add_movement(struct conclusion *conclusion, const struct diff_figure *figure)
{
	add(conclusion, say_movement(&conclusion->memory, figure));
}

static const char *say_function(struct conclusion *conclusion, const struct diff_function *function)
{
	const struct function_side *sides = function->sides;
	const char *work = conclusion->diff->functions.work;
	const char *text =
		say(conclusion, "%s %s from %s to %s of the CPU time", function->function->name,
		    function->movement > 0 ? "grew" : "shrank",
		    units_percent(sides[BEFORE].pct).text, units_percent(sides[AFTER].pct).text);

	return work ? say(conclusion, "%s, %s to %s a %s", text,
			  units_time(sides[BEFORE].cost_ns).text,
			  units_time(sides[AFTER].cost_ns).text, work)
		    : text;
}

/* Those that moved the given way; with MOVED_NOT, either way. */
static void add_functions(struct conclusion *conclusion, enum movement way)
{
	size_t named = 0;

	array_each(function, &conclusion->diff->functions.all) {
		if (!(*function)->movement || (way && (*function)->movement != way) ||
		    named++ >= FUNCTIONS_NAMED)
			continue;
		conclusion->culprit = conclusion->culprit ?: *function;
		add(conclusion, say_function(conclusion, *function));
	}
}

/* Of a measure's figures, the one that moved furthest; the deeper node where two moved alike. */
static const struct diff_figure *furthest(const struct diff *diff, enum measure measure,
					  const char *subject, enum movement way)
{
	const struct diff_figure *best = NULL;
	double most = 0;

	array_each(each, &diff->figures) {
		const struct diff_figure *figure = *each;
		double size = fabs(figure->sides[AFTER].value - figure->sides[BEFORE].value);

		if (figure->measure == measure && figure->movement == way &&
		    figure_goal(figure) == GOAL_LESS && size >= most &&
		    (!subject || strcmp(figure->subject, subject) == 0)) {
			best = figure;
			most = size;
		}
	}
	return best;
}

static void add_causes(struct conclusion *conclusion, enum movement way)
{
	const struct diff *diff = conclusion->diff;
	const struct diff_figure *cause =
		furthest(diff, MEASURE_SLOW_CALLS, conclusion->lead->subject, way);
	const struct diff_figure *node = furthest(diff, MEASURE_TOPDOWN, NULL, way);

	add_functions(conclusion, way);
	if (cause) {
		const char *culprit = cause->sides[way > 0 ? AFTER : BEFORE].culprit;

		add(conclusion,
		    say(conclusion,
			"Slow calls with the cause %s%s went from %s to %s in a million",
			cause->detail, *culprit ? say(conclusion, " (%s)", culprit) : "",
			say_value(cause, BEFORE).text, say_value(cause, AFTER).text));
	}
	if (node)
		add(conclusion,
		    say(conclusion, "In top-down, %s", say_movement(&conclusion->memory, node)));
}

static bool machine_is_set_up_alike(const struct diff *diff)
{
	array_each(change, &diff->setup)
		if (strcmp(change->name, "command") != 0)
			return false;
	return true;
}

/* How much dearer the work got by this figure, in percent; NAN unless that is a matter of CPU time.
 */
static double dearer_pct(const struct conclusion *conclusion, const struct diff_figure *figure)
{
	const struct diff_figure *cpu_time = diff_find(conclusion->diff, MEASURE_CPU_TIME);

	switch (figure->measure) {
	case MEASURE_RX_PPS:
		return side_keeps_up(conclusion, BEFORE) || side_keeps_up(conclusion, AFTER) ||
				       (side_limit(conclusion, BEFORE) != LIMIT_CPU &&
					side_limit(conclusion, AFTER) != LIMIT_CPU)
			       ? NAN
			       : percent(100, 100 + figure->change) - 100;
	case MEASURE_RUN_TIME:
		return cpu_time && cpu_time->movement == figure->movement ? cpu_time->change : NAN;
	case MEASURE_COST:
	case MEASURE_CPU_TIME:
		return figure->change;
	default:
		return NAN;
	}
}

/* Whether the change, had it all been in any one function, would have shown in its share. */
static bool is_spread_evenly(const struct conclusion *conclusion)
{
	const struct diff *diff = conclusion->diff;
	double dearer = fabs(dearer_pct(conclusion, conclusion->lead)) / 100;

	if (!diff->functions.all.count || diff->functions.moved || isnan(dearer) ||
	    side_keeps_up(conclusion, BEFORE) || side_keeps_up(conclusion, AFTER))
		return false;
	array_each(each, &diff->functions.all)
		if ((100 - (*each)->sides[BEFORE].pct) * dearer / (1 + dearer) <
		    (*each)->noise_points)
			return false;
	return true;
}

static void conclude_change(struct conclusion *conclusion, const struct diff_figure *worse,
			    const struct diff_figure *better)
{
	conclusion->lead = worse ?: better;
	conclusion->outcome = !worse ? OUTCOME_BETTER : better ? OUTCOME_MIXED : OUTCOME_WORSE;
	conclusion->confidence =
		conclusion->lead->is_tested ? CONFIDENCE_OBSERVED : CONFIDENCE_INFERRED;
	add_movement(conclusion, conclusion->lead);
	add_causes(conclusion, worse ? MOVED_UP : MOVED_DOWN);
	if (worse && better)
		add(conclusion,
		    say(conclusion, "But %s", say_movement(&conclusion->memory, better)));
	if (conclusion->culprit && worse)
		conclusion->advice =
			say(conclusion,
			    "See where %s spends the time: 'whystall report --annotate' "
			    "on each recording shows its lines.",
			    conclusion->culprit->function->name);
	if (!is_spread_evenly(conclusion) || !machine_is_set_up_alike(conclusion->diff))
		return;
	conclusion->outcome = OUTCOME_UNKNOWN;
	add(conclusion,
	    "But no function's share of the time moved, as it would have if that function were the "
	    "cause. That points to the machine's speed, or to how the whole was built");
	conclusion->advice = "Record both again, in the other order: if the difference follows the "
			     "program, it is real.";
}

/* A function's share can show a change that the machine's wandering speed hides in the totals. */
static bool conclude_from_functions(struct conclusion *conclusion)
{
	const struct diff *diff = conclusion->diff;
	double implied = diff->functions.implied_pct;

	if (side_keeps_up(conclusion, BEFORE) || side_keeps_up(conclusion, AFTER))
		return false;
	array_each(each, &diff->figures) {
		const struct diff_figure *figure = *each;
		double least = figure->type->least;

		/* It must go the same way, and leave the implied change within its noise. */
		double dearer = figure_is_live(figure) ? dearer_pct(conclusion, figure) : NAN;
		if (!(fabs(implied) >= least && dearer * copysign(1, implied) >= least &&
		      fabs(dearer - implied) <= figure->threshold))
			continue;
		conclusion->lead = figure;
		conclusion->outcome = implied > 0 ? OUTCOME_WORSE : OUTCOME_BETTER;
		add_functions(conclusion, implied > 0 ? MOVED_UP : MOVED_DOWN);
		add(conclusion,
		    say(conclusion,
			"Against the other functions that is %.1f%% %s time in all. It agrees "
			"that %s, which alone would not show a change",
			fabs(implied), implied > 0 ? "more" : "less",
			say_movement(&conclusion->memory, figure)));
		return true;
	}
	return false;
}

static void conclude_same(struct conclusion *conclusion, const struct diff_figure *steady)
{
	size_t others = 0;

	array_each(figure, &conclusion->diff->figures)
		others += (*figure)->movement != MOVED_NOT;
	conclusion->lead = steady;
	conclusion->confidence = steady->is_tested ? CONFIDENCE_OBSERVED : CONFIDENCE_INFERRED;
	add(conclusion,
	    say(conclusion, "No change shows: %s went from %s to %s, and it would take %s to count",
		say_figure(&conclusion->memory, steady), say_value(steady, BEFORE).text,
		say_value(steady, AFTER).text, say_amount(steady, steady->threshold).text));
	if (others)
		add(conclusion,
		    say(conclusion, "%zu lesser figure%s moved", others, others == 1 ? "" : "s"));
}

/* With nothing to say whether it is for the better: top-down first, as it says the most. */
static const struct diff_figure *first_moved(const struct diff *diff)
{
	const struct diff_figure *node =
		furthest(diff, MEASURE_TOPDOWN, NULL, MOVED_UP)
			?: furthest(diff, MEASURE_TOPDOWN, NULL, MOVED_DOWN);

	array_each(figure, &diff->figures)
		if (!node && (*figure)->movement)
			return *figure;
	return node;
}

static const struct diff_figure *first_live(const struct diff *diff)
{
	array_each(figure, &diff->figures)
		if (figure_is_live(*figure))
			return *figure;
	return NULL;
}

static void conclude_neither(struct conclusion *conclusion)
{
	const struct diff *diff = conclusion->diff;
	const struct diff_figure *traffic = first_deciding(conclusion, OUTCOME_CHANGED);
	const struct diff_figure *steady = first_deciding(conclusion, OUTCOME_SAME);
	const struct diff_figure *moved = traffic ?: steady ? NULL : first_moved(diff);

	if (moved || diff->functions.moved) {
		conclusion->outcome = OUTCOME_CHANGED;
		conclusion->lead = moved;
		conclusion->confidence =
			!moved || moved->is_tested ? CONFIDENCE_OBSERVED : CONFIDENCE_INFERRED;
		if (moved)
			add_movement(conclusion, moved);
		if (traffic)
			add(conclusion, "That follows from the traffic that was offered, and says "
					"nothing of the program");
		else
			add_functions(conclusion, MOVED_NOT);
		if (steady)
			add(conclusion,
			    say(conclusion, "No change shows in %s: %s, then %s",
				say_figure(&conclusion->memory, steady),
				say_value(steady, BEFORE).text, say_value(steady, AFTER).text));
	} else if ((steady = steady ?: first_live(diff))) {
		conclude_same(conclusion, steady);
	} else if (diff->functions.all.count) {
		add(conclusion, "No function's share of the CPU time changed beyond the noise");
	} else {
		conclusion->outcome = OUTCOME_UNKNOWN;
		add(conclusion, "No figure was measured on both sides");
		conclusion->advice = "Measure both in the same way. Two dumps of counters make one "
				     "run: give each "
				     "side both of its own, with --interval.";
	}
}

void conclusion_reach(struct conclusion *conclusion, const struct diff *diff,
		      const struct verdict verdicts[SIDES])
{
	*conclusion = (struct conclusion){ .diff = diff, .verdicts = verdicts, .summary = "" };

	const struct diff_figure *worse = first_deciding(conclusion, OUTCOME_WORSE);
	const struct diff_figure *better = first_deciding(conclusion, OUTCOME_BETTER);

	if (worse || better)
		conclude_change(conclusion, worse, better);
	else if (!conclude_from_functions(conclusion))
		conclude_neither(conclusion);
	conclude_experiment(conclusion);
	conclude_caveats(conclusion);
}

void conclusion_free(struct conclusion *conclusion)
{
	array_free(&conclusion->caveats);
	arena_free(&conclusion->memory);
}
