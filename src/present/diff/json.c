#include "base/text.h"
#include "present/diff/diff.h"
#include "present/json_parts.h"

#define SCHEMA 1

static void put_conclusion(json_t *root, const struct conclusion *conclusion)
{
	json_t *object = put_object(root, "verdict");

	put_text(object, "outcome", outcome_name(conclusion->outcome));
	put_text(object, "confidence", confidence_name(conclusion->confidence));
	put_text(object, "summary", conclusion->summary);
	put_text(object, "next_step", conclusion->advice);
	if (conclusion->lead)
		put_text(object, "figure", conclusion->lead->type->id);
	if (conclusion->culprit)
		put_text(object, "function", conclusion->culprit->function->name);
	if (conclusion->confirmed)
		put_text(object, "confirmed", limit_name(conclusion->confirmed));
	if (conclusion->cleared)
		put_text(object, "cleared", limit_name(conclusion->cleared));

	json_t *caveats = put_array(object, "caveats");
	array_each(caveat, &conclusion->caveats)
		push_text(caveats, *caveat);
}

static void put_gates(json_t *root, const gate_list *gates)
{
	json_t *list = put_array(root, "gates");

	array_each(gate, gates) {
		json_t *item = push_object(list);
		char *text = text_valid(gate->text);

		put_text(item, "gate", text);
		put_text(item, "result", gate_result_name(gate->result));
		put_text(item, "why", gate->why);
		free(text);
	}
}

static void put_side(json_t *root, const struct conclusion *conclusion, enum when when)
{
	const struct diff_side *side = &conclusion->diff->sides[when];
	const struct finding *decisive = conclusion->verdicts[when].decisive;
	const struct run *run = &side->report->run;
	json_t *object = put_object(root, when_name(when));

	put_text(object, "input", side->name);
	put_text(object, "command", run->command);
	put_figure(object, "from_s", seconds(run->from_ns));
	put_figure(object, "duration_s", seconds(run->duration_ns));
	put_count(object, "samples", side->report->profile.root.total.samples);
	put_text(object, "limit", limit_name(decisive->limit));
	put_text(object, "summary", decisive->summary);
}

static void put_measured(json_t *figure, const struct measured *measured,
			 const struct diff_side *side, enum when when)
{
	if (isnan(measured->value))
		return;

	json_t *object = put_object(figure, when_name(when));
	put_figure(object, "value", measured->value);
	put_known_text(object, "culprit", measured->culprit);

	json_t *slices = put_array(object, "slices");
	for (size_t i = 0; i < side->slices; i++)
		if (!isnan(measured->slices[i]))
			put_figure(push_interval(slices, llround(side->slice_from_s[i] * 1e9)),
				   "value", measured->slices[i]);
}

static void put_compared(json_t *object, const struct conclusion *conclusion,
			 const struct diff_figure *figure)
{
	bool in_points = figure->type->unit == UNIT_PCT;

	put_text(object, "id", figure->type->id);
	put_known_text(object, "subject", figure->subject);
	put_known_text(object, "detail", figure->detail);
	put_text(object, "outcome", outcome_name(figure_outcome(conclusion, figure)));
	put_flag(object, "decides", figure->type->decides);
	put_figure(object, in_points ? "change_points" : "change_pct", figure->change);
	put_figure(object, in_points ? "noise_points" : "noise_pct",
		   figure->is_tested ? figure->noise : NAN);
	for (enum when when = BEFORE; when < SIDES; when++)
		put_measured(object, &figure->sides[when], &conclusion->diff->sides[when], when);
}

static void put_function(json_t *object, const struct diff_function *function)
{
	put_text(object, "name", function->function->name);
	put_text(object, "module", function->function->module);
	put_text(object, "outcome",
		 !function->movement	  ? "same"
		 : function->movement > 0 ? "grew"
					  : "shrank");
	put_figure(object, "change_points", function->change_points);
	put_figure(object, "noise_points", function->noise_points);
	for (enum when when = BEFORE; when < SIDES; when++) {
		const struct function_side *side = &function->sides[when];
		json_t *item = put_object(object, when_name(when));

		put_count(item, "self_samples", side->self.samples);
		put_figure(item, "self_pct", side->pct);
		put_figure(item, "cost_ns", side->cost_ns);
	}
}

static void put_functions(json_t *root, const struct diff_functions *functions)
{
	if (!functions->all.count)
		return;

	json_t *object = put_object(root, "profile");
	put_text(object, "work", functions->work);
	put_figure(object, "implied_pct", functions->implied_pct);

	json_t *list = put_array(object, "functions");
	array_each(function, &functions->all)
		put_function(push_object(list), *function);
}

static void put_setup(json_t *root, const struct diff *diff)
{
	json_t *list = put_array(root, "setup");

	array_each(change, &diff->setup) {
		json_t *item = push_object(list);

		put_text(item, "name", change->name);
		put_known_text(item, "subject", change->subject);
		put_text(item, "before", change->values[BEFORE]);
		put_text(item, "after", change->values[AFTER]);
	}
}

json_t *diff_json(const struct conclusion *conclusion, const gate_list *gates)
{
	json_t *root = alloc_check(json_object());

	put_count(root, "schema", SCHEMA);
	put_conclusion(root, conclusion);
	put_gates(root, gates);
	put_side(root, conclusion, BEFORE);
	put_side(root, conclusion, AFTER);
	put_setup(root, conclusion->diff);

	json_t *figures = put_array(root, "figures");
	array_each(figure, &conclusion->diff->figures)
		put_compared(push_object(figures), conclusion, *figure);
	put_functions(root, &conclusion->diff->functions);
	return root;
}

void diff_json_write(FILE *out, const struct conclusion *conclusion, const gate_list *gates)
{
	json_write(out, diff_json(conclusion, gates));
}
