/* What weakens a comparison. */
#include "analyze/phases/phases.h"
#include "verdict/diff/parts.h"

#define NOISY_PCT 10
/* Two starts of one program have differed by 21% in rate, and a tail varies more than a mean. */
#define BETWEEN_STARTS_PCT 50
#define BETWEEN_STARTS_LEASTS 10

#define caveat(conclusion, ...) (*array_push(&(conclusion)->caveats) = say(conclusion, __VA_ARGS__))

static void note_no_variation(struct conclusion *conclusion)
{
	const struct diff_figure *lead = conclusion->lead;

	if (!lead || lead->is_tested)
		return;

	bool before = isnan(lead->sides[BEFORE].spread.variance);
	bool after = isnan(lead->sides[AFTER].spread.variance);
	caveat(conclusion,
	       "%s too few readings of %s to show its noise, so %s and only a change of %s or more "
	       "counts. Repeat both runs to be sure.",
	       before && after ? "Both sides have"
	       : before	       ? "Before has"
			       : "After has",
	       say_figure(&conclusion->memory, lead),
	       before && after ? "that is unknown" : "the other side's stands in",
	       say_amount(lead, lead->threshold).text);
}

static void note_noise(struct conclusion *conclusion)
{
	const struct diff_figure *lead = conclusion->lead;

	if (conclusion->outcome == OUTCOME_SAME && lead && lead->is_tested &&
	    lead->type->unit != UNIT_PCT && lead->noise >= NOISY_PCT)
		caveat(conclusion,
		       "The runs are unsteady, and a real change of %s could hide in "
		       "that. Record for longer, on a quieter machine.",
		       say_amount(lead, lead->noise).text);
}

static bool is_one_process(const struct diff *diff)
{
	const struct report *before = diff->sides[BEFORE].report,
			    *after = diff->sides[AFTER].report;

	return before->run.pid && before->run.pid == after->run.pid &&
	       strcmp(before->machine.hostname ?: "", after->machine.hostname ?: "") == 0;
}

static bool is_beyond_starts(const struct diff_figure *figure)
{
	double before = figure->sides[BEFORE].value, after = figure->sides[AFTER].value;

	return fmax(before, after) >
	       fmin(before, after) *
		       (1 + fmax(BETWEEN_STARTS_PCT, BETWEEN_STARTS_LEASTS * figure->type->least) /
				    100);
}

/*
 * The noise comes from within each run. It cannot show what held for all of one: where its memory
 * lay, or what shared its core and caches.
 */
static void doubt_single_runs(struct conclusion *conclusion)
{
	const struct diff_figure *lead = conclusion->lead;

	if (conclusion->confidence == CONFIDENCE_CONFIRMED || conclusion->cleared ||
	    conclusion->outcome == OUTCOME_SAME || is_one_process(conclusion->diff))
		return;
	if (lead ? is_beyond_starts(lead) || figure_follows_traffic(conclusion, lead)
		 : conclusion->outcome == OUTCOME_UNKNOWN)
		return;
	conclusion->confidence = CONFIDENCE_INFERRED;
	if (conclusion->outcome != OUTCOME_UNKNOWN && (!lead || lead->is_tested))
		caveat(conclusion, "One run a side cannot show how far two starts of the same "
				   "program differ, which can be this much. "
				   "Record 'before' again and compare the two: the change is real "
				   "if they differ far less.");
}

static void note_side(struct conclusion *conclusion, enum when when)
{
	const struct report *report = conclusion->diff->sides[when].report;
	const char *name = when == BEFORE ? "Before" : "After";

	if (report->phases && report->phases->all.count)
		caveat(conclusion,
		       "%s has %zu phases, whose differences count as noise. 'whystall report' "
		       "lists "
		       "them; compare one as FILE@FROM-TO.",
		       name, report->phases->all.count);
	if (!report_is_complete(report))
		caveat(conclusion, "%s is an incomplete recording.", name);
	if (report->run.exit_status)
		caveat(conclusion,
		       "%s, the program ended with status %u, so it may not have done "
		       "the same work.",
		       name, (unsigned)report->run.exit_status);
}

static void note_traffic(struct conclusion *conclusion)
{
	const struct diff *diff = conclusion->diff;
	const struct diff_figure *lead = conclusion->lead;
	const struct diff_figure *frame = diff_find(diff, MEASURE_FRAME_BYTES);

	if (frame && frame->movement)
		caveat(conclusion, "The traffic differs: frames of %s bytes, then of %s.",
		       say_value(frame, BEFORE).text, say_value(frame, AFTER).text);
	if (lead && lead->movement &&
	    (lead->measure == MEASURE_RX_PPS || lead->measure == MEASURE_PEAK_RATE) &&
	    !figure_follows_traffic(conclusion, lead) && !diff_find(diff, MEASURE_LOST_PCT) &&
	    (lead->measure == MEASURE_PEAK_RATE ||
	     side_limit(conclusion, lead->change > 0 ? BEFORE : AFTER) == LIMIT_UNKNOWN))
		caveat(conclusion,
		       "This holds only if both were offered more than they took, which "
		       "these figures do not show.");
}

static void note_measuring(struct conclusion *conclusion)
{
	array_each(change, &conclusion->diff->setup)
		if (change->lever == LEVER_MEASURING)
			caveat(conclusion, "They were not measured alike: %s was %s, and then %s.",
			       change->name, change->values[BEFORE], change->values[AFTER]);
	if (conclusion->lead && !conclusion->lead->type->decides)
		caveat(conclusion, "No rate, latency or run time was measured on both sides, so "
				   "nothing says which is better.");
}

void conclude_caveats(struct conclusion *conclusion)
{
	doubt_single_runs(conclusion);
	note_no_variation(conclusion);
	note_noise(conclusion);
	note_traffic(conclusion);
	note_side(conclusion, BEFORE);
	note_side(conclusion, AFTER);
	note_measuring(conclusion);
}
