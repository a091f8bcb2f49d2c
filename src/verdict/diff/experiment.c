/*
 * A change of one setting is an experiment. If it gives more of one resource to a run that was held
 * back, and the rate rises, that resource was the limit. If the rate stays, it was not.
 */
#include "verdict/diff/parts.h"

#define CPUS_IDLE_PCT 20

static const struct resource {
	enum limit limit;
	const char *name;
} resources[] = {
	[LEVER_PCIE] = { LIMIT_PCIE, "PCIe" },
	[LEVER_CORES] = { LIMIT_CPU, "the CPU" },
	[LEVER_CACHE] = { LIMIT_MEMORY, "the cache (DDIO)" },
	[LEVER_LINK] = { LIMIT_LINK, "the link" },
};

struct lone_change {
	const struct setup_change *change;
	const struct setup_change *rival; /* another change that may have done it, or NULL */
};

static bool is_lever(const struct setup_change *change)
{
	return change->lever != LEVER_OTHER && change->lever != LEVER_MEASURING;
}

/* More cores need another command line, and their interrupts go to more CPUs. */
static bool goes_with(const struct setup_change *change, const struct setup_change *main)
{
	if (change->lever == main->lever)
		return change->roomier == main->roomier;
	return main->lever == LEVER_CORES &&
	       (strcmp(change->name, "command") == 0 || strcasestr(change->name, "cpus")) &&
	       change->lever == LEVER_OTHER;
}

static struct lone_change find_experiment(const struct diff *diff)
{
	struct lone_change experiment = { 0 };

	array_each(change, &diff->setup)
		if (!experiment.change && is_lever(change))
			experiment.change = change;
	array_each(change, &diff->setup)
		if (experiment.change && !experiment.rival && !goes_with(change, experiment.change))
			experiment.rival = change;
	return experiment;
}

/* Whether what the tighter side showed by itself leaves room for this resource as its limit. */
static bool may_have_been(enum limit seen, enum limit resource)
{
	return seen == resource || seen == LIMIT_UNKNOWN ||
	       (seen == LIMIT_IO_PATH && resource == LIMIT_PCIE) ||
	       (seen == LIMIT_MEMORY && resource == LIMIT_CPU) ||
	       (seen == LIMIT_CPU && resource == LIMIT_MEMORY);
}

static const char *say_setting(struct conclusion *conclusion, const struct setup_change *change)
{
	if (strcmp(change->name, "CQE compression") == 0)
		return change->roomier == AFTER ? change->name : "Turning off CQE compression";
	return say(conclusion, "Changing %s from %s to %s", change->name, change->values[BEFORE],
		   change->values[AFTER]);
}

static const char *say_cpus(const struct conclusion *conclusion, enum lever lever, enum when tight)
{
	const struct diff_figure *idle = diff_find(conclusion->diff, MEASURE_IDLE);
	enum limit seen = side_limit(conclusion, tight);

	if (lever != LEVER_PCIE)
		return "";
	if (idle && idle->sides[tight].value >= CPUS_IDLE_PCT)
		return " with the CPUs idle";
	return seen == LIMIT_PCIE || seen == LIMIT_IO_PATH ? " with the CPUs keeping up" : "";
}

static bool frames_differ(const struct diff *diff)
{
	const struct diff_figure *frame = diff_find(diff, MEASURE_FRAME_BYTES);

	return frame && frame->movement;
}

static void conclude_moved(struct conclusion *conclusion, struct lone_change experiment,
			   const struct diff_figure *rate, enum when tight)
{
	const struct setup_change *change = experiment.change;
	const struct resource *resource = &resources[change->lever];
	const char *doubt = NULL;

	if (!may_have_been(side_limit(conclusion, tight), resource->limit))
		return;

	if (experiment.rival)
		doubt = say(conclusion, "%s differs too", experiment.rival->name);
	else if (frames_differ(conclusion->diff))
		doubt = "the size of the frames differs too";
	else if (side_limit(conclusion, tight) == LIMIT_UNKNOWN &&
		 !diff_find(conclusion->diff, MEASURE_LOST_PCT))
		doubt = "nothing shows that the slower run was offered more than it took";

	conclusion->summary = say(
		conclusion, "%s %s the rate from %s to %s (%s)%s: %s %s",
		say_setting(conclusion, change), rate->movement > 0 ? "raised" : "lowered",
		say_value(rate, BEFORE).text, say_value(rate, AFTER).text, say_change(rate).text,
		say_cpus(conclusion, change->lever, tight), resource->name,
		doubt ? say(conclusion, "may have been the limit, but %s.", doubt)
		      : "is confirmed as the limit of the slower run.");
	conclusion->confidence = doubt ? CONFIDENCE_INFERRED : CONFIDENCE_CONFIRMED;
	conclusion->confirmed = doubt ? LIMIT_UNDECIDED : resource->limit;
	conclusion->advice = doubt ? "Repeat it in overload, with nothing else changed."
				   : conclusion->verdicts[change->roomier].decisive->advice;
	conclusion->culprit = NULL;
}

/* Only if the roomier run lost packets too is it sure that the rate could have risen. */
static void conclude_unmoved(struct conclusion *conclusion, struct lone_change experiment,
			     const struct diff_figure *rate)
{
	const struct setup_change *change = experiment.change;
	const struct diff_figure *loss = diff_find(conclusion->diff, MEASURE_LOST_PCT);

	if (experiment.rival || frames_differ(conclusion->diff) || change->lever == LEVER_CACHE ||
	    !loss || !(loss->sides[change->roomier].value >= rate->threshold) ||
	    fabs(rate->change) >= rate->type->least)
		return;
	conclusion->summary = say(
		conclusion,
		"%s left the rate at %s (%s), with %s of the packets still lost: %s is "
		"probably not the limit.",
		say_setting(conclusion, change), say_value(rate, AFTER).text, say_change(rate).text,
		say_value(loss, AFTER).text, resources[change->lever].name);
	conclusion->confidence = CONFIDENCE_INFERRED;
	conclusion->cleared = resources[change->lever].limit;
}

void conclude_experiment(struct conclusion *conclusion)
{
	const struct diff_figure *rate = diff_find(conclusion->diff, MEASURE_RX_PPS);
	struct lone_change experiment = find_experiment(conclusion->diff);

	if (!rate || !experiment.change || conclusion->lead != rate)
		return;

	enum when tight = experiment.change->roomier == AFTER ? BEFORE : AFTER;
	if (side_keeps_up(conclusion, tight) || conclusion->outcome == OUTCOME_MIXED)
		return;
	if (rate->movement == (tight == BEFORE ? MOVED_UP : MOVED_DOWN))
		conclude_moved(conclusion, experiment, rate, tight);
	else if (conclusion->outcome == OUTCOME_SAME)
		conclude_unmoved(conclusion, experiment, rate);
}
