#include "verdict/diff/gates.h"

#include <errno.h>

#include "verdict/diff/parts.h"

#define ANY "regression"

const char *gate_result_name(enum gate_result result)
{
	static const char *const names[] = { "passed", "undecided", "failed" };

	return names[result];
}

static bool is_word(const char *text, size_t length, const char *word)
{
	return strlen(word) == length && strncmp(text, word, length) == 0;
}

int gate_parse(struct gate *gate, const char *text, struct error *err)
{
	const char *colon = strrchr(text, ':'), *id = colon ? colon + 1 : text;
	size_t length = strcspn(id, "=");
	char *end;

	*gate = (struct gate){ text, .subject_length = colon ? colon - text : 0, .limit = NAN };
	for (size_t i = 0; i < MEASURES; i++)
		if (is_word(id, length, measure_types[i].id) && measure_types[i].goal)
			gate->type = &measure_types[i];
	if (!gate->type && (colon || !is_word(id, length, ANY))) {
		error_set(err, EINVAL, "--fail-on knows no figure '%.*s' that can get worse",
			  (int)length, id);
		error_remedy(err, "give '" ANY "' or a figure's id from --json, such as rx_pps=5, "
				  "cost_ns=5, lost_pct=0.1 or FUNCTION:p99_ns=20");
		return -EINVAL;
	}
	if (!id[length])
		return 0;
	gate->limit = strtod(id + length + 1, &end);
	if (end == id + length + 1 || end[*end == '%'] || !(gate->limit >= 0) || isinf(gate->limit))
		return error_set(err, EINVAL,
				 "--fail-on takes a limit in percent, such as %.*s=5, not '%s'",
				 (int)length, id, id + length + 1);
	return 0;
}

/* The gate keeps the first of its worst results. */
static void settle(struct gate *gate, enum gate_result result, const char *why)
{
	if (gate->why && result <= gate->result)
		return;
	gate->result = result;
	gate->why = why;
}

static bool is_beyond_noise(const struct diff_figure *figure)
{
	if (isinf(figure->change) || !figure->is_tested)
		return figure->movement || !(fabs(figure->change) <= figure->noise);
	return fabs(figure->change) > figure->noise;
}

static void judge_figure(struct gate *gate, struct conclusion *conclusion,
			 const struct diff_figure *figure)
{
	const char *name = say_figure(&conclusion->memory, figure);
	double worsening = -figure->change * figure_goal(figure);

	if (!figure_is_paired(figure)) {
		settle(gate, GATE_UNDECIDED,
		       say(conclusion, "%s was measured only %s", name,
			   when_name(isnan(figure->sides[AFTER].value) ? BEFORE : AFTER)));
		return;
	}

	const char *moved = say_movement(&conclusion->memory, figure);
	bool over =
		isnan(gate->limit) ? worsening > 0 && figure->movement : worsening > gate->limit;

	if (!over)
		settle(gate, GATE_PASSED,
		       say(conclusion, "%s went from %s to %s (%s; noise %s)", name,
			   say_value(figure, BEFORE).text, say_value(figure, AFTER).text,
			   say_change(figure).text,
			   figure->is_tested ? say_amount(figure, figure->noise).text : "unknown"));
	else if (!is_beyond_noise(figure))
		settle(gate, GATE_UNDECIDED,
		       say(conclusion, "%s, which is over the limit but may be noise", moved));
	else if (figure_follows_traffic(conclusion, figure))
		settle(gate, GATE_UNDECIDED,
		       say(conclusion, "%s, but the traffic that was offered differs", moved));
	else
		settle(gate, GATE_FAILED, moved);
}

static bool covers(const struct gate *gate, const struct diff_figure *figure)
{
	return figure->type == gate->type &&
	       (!gate->subject_length ||
		is_word(gate->text, gate->subject_length, figure->subject));
}

static void judge_named(struct gate *gate, struct conclusion *conclusion)
{
	array_each(figure, &conclusion->diff->figures)
		if (covers(gate, *figure))
			judge_figure(gate, conclusion, *figure);
	if (!gate->why)
		settle(gate, GATE_UNDECIDED, "it was measured on neither side");
}

/* Whether some figure that is worse is so by more than the gate allows. */
static const struct diff_figure *regressed(const struct gate *gate,
					   const struct conclusion *conclusion)
{
	array_each(each, &conclusion->diff->figures) {
		const struct diff_figure *figure = *each;
		bool worse = figure_outcome(conclusion, figure) == OUTCOME_WORSE ||
			     (figure == conclusion->lead && conclusion->outcome == OUTCOME_WORSE);

		if (worse && !(fabs(figure->change) <= gate->limit))
			return figure;
	}
	return NULL;
}

static void judge_any(struct gate *gate, struct conclusion *conclusion)
{
	const struct diff_figure *worse = regressed(gate, conclusion);
	bool judged = false;

	if (worse && conclusion->outcome == OUTCOME_UNKNOWN)
		settle(gate, GATE_UNDECIDED,
		       say(conclusion, "%s, but that may be the machine",
			   say_movement(&conclusion->memory, worse)));
	else if (worse && !worse->movement && conclusion->culprit)
		settle(gate, GATE_FAILED,
		       say(conclusion, "%s grew, and %s", conclusion->culprit->function->name,
			   say_movement(&conclusion->memory, worse)));
	else if (worse)
		settle(gate, GATE_FAILED, say_movement(&conclusion->memory, worse));
	array_each(each, &conclusion->diff->figures) {
		const struct diff_figure *figure = *each;

		if (!figure->type->decides)
			continue;
		/* The furthest tail comes and goes with the number of calls. */
		if (isnan(figure->sides[AFTER].value) && figure->measure != MEASURE_P999)
			judge_figure(gate, conclusion, figure);
		judged |= figure_is_live(figure) && !figure_follows_traffic(conclusion, figure);
	}
	if (!judged)
		settle(gate, GATE_UNDECIDED,
		       "no cost, latency, run time or rate in overload was measured on both sides");
	settle(gate, GATE_PASSED,
	       isnan(gate->limit) ? "nothing is worse beyond the noise"
				  : "nothing is worse beyond both the noise and the limit");
}

enum gate_result gates_judge(gate_list *gates, struct conclusion *conclusion)
{
	enum gate_result worst = GATE_PASSED;

	array_each(gate, gates) {
		(gate->type ? judge_named : judge_any)(gate, conclusion);
		if (gate->result > worst)
			worst = gate->result;
	}
	return worst;
}
