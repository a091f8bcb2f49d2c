#include "present/formulas.h"

#include "hardware/metrics/expression.h"
#include "hardware/metrics/models.h"

static bool is_metric(const char *name)
{
	for (const struct metric *metric = builtin_metrics; metric->name; metric++)
		if (strcmp(metric->name, name) == 0)
			return true;
	return false;
}

static bool has_line(const struct formula *formula, const char *line)
{
	array_each(known, &formula->lines)
		if (strcmp(*known, line) == 0)
			return true;
	return false;
}

/* Other metrics have explanations of their own, so only helpers are followed. */
static void add_lines(struct formula *formula, struct arena *arena, const struct model_row *row,
		      const char *name)
{
	const char *text = model_formula(row, name);
	const char *line = arena_printf(arena, "%s = %s", name, text ?: "");

	if (!text || has_line(formula, line))
		return;
	*array_push(&formula->lines) = line;
	for (size_t length; *text; text += length ?: 1) {
		length = expression_name_length(text);

		const char *used = arena_printf(arena, "%.*s", (int)length, text);
		if (length && !is_metric(used))
			add_lines(formula, arena, row, used);
	}
}

static struct formula *find_same(const formula_list *formulas, const struct formula *wanted)
{
	array_each(formula, formulas) {
		bool is_same = formula->lines.count == wanted->lines.count;

		array_each(line, &wanted->lines)
			is_same &= has_line(formula, *line);
		if (is_same)
			return formula;
	}
	return NULL;
}

formula_list formulas_of(struct arena *arena, const char *metric)
{
	formula_list formulas = { 0 };
	const struct model_row *row;

	for (size_t i = 0; is_metric(metric) && (row = model_row_at(i)); i++) {
		struct formula own = { 0 };

		add_lines(&own, arena, row, metric);
		if (!own.lines.count)
			continue;

		struct formula *same = find_same(&formulas, &own);
		if (same)
			array_free(&own.lines);
		else
			*(same = array_push(&formulas)) = own;
		*array_push(&same->cpus) = row->model.code
						   ?: row->model.vendor == VENDOR_ARM ? "other Arm"
										      : "other x86";
	}
	return formulas;
}

void formulas_free(formula_list *formulas)
{
	array_each(formula, formulas) {
		array_free(&formula->cpus);
		array_free(&formula->lines);
	}
	array_free(formulas);
}
