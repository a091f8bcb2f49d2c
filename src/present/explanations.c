#include "present/explanations.h"

#include "present/formulas.h"
#include "present/json_parts.h"
#include "present/terminal.h"

#define INDENT 2

static const char *say_aliases(struct terminal *terminal, const struct term *term)
{
	const char *list = NULL;

	for (char *rest = terminal_printf(terminal, "%s", term->aliases); rest;)
		list = terminal_printf(terminal, "%s%s %s", list ?: "Also", list ? "," : ":",
				       strsep(&rest, "|"));
	return list;
}

static void write_formulas(struct terminal *terminal, const struct term *term)
{
	struct arena arena = { 0 };
	formula_list formulas = formulas_of(&arena, term->name);

	array_each(formula, &formulas) {
		const char *cpus = NULL;

		array_each(cpu, &formula->cpus)
			cpus = terminal_printf(terminal, "%s%s %s", cpus ?: "On", cpus ? "," : "",
					       *cpu);
		terminal_paragraph(terminal, STYLE_PLAIN, INDENT,
				   terminal_printf(terminal, "%s:", cpus));
		array_each(line, &formula->lines)
			terminal_paragraph(terminal, STYLE_PLAIN, 2 * INDENT, *line);
	}
	formulas_free(&formulas);
	arena_free(&arena);
}

void explanations_write(FILE *out, const explanation_list *explanations)
{
	struct terminal terminal;

	terminal_init(&terminal, out);
	array_each(explanation, explanations) {
		const struct term *term = explanation->term;

		if (explanation > explanations->items)
			terminal_end_line(&terminal);
		terminal_put(&terminal, STYLE_BOLD, term->name);
		terminal_put(&terminal, STYLE_DIM,
			     terminal_printf(&terminal, " (%s)", explanation->subject->name));
		terminal_end_line(&terminal);
		terminal_paragraph(&terminal, STYLE_PLAIN, INDENT, term->meaning);
		if (term->advice)
			terminal_paragraph(&terminal, STYLE_PLAIN, INDENT, term->advice);
		write_formulas(&terminal, term);
		if (term->aliases)
			terminal_paragraph(&terminal, STYLE_DIM, INDENT,
					   say_aliases(&terminal, term));
	}
	terminal_free(&terminal);
}

void explanation_put_json(json_t *object, struct explanation explanation)
{
	const struct term *term = explanation.term;

	put_text(object, "name", term->name);
	put_text(object, "subject", explanation.subject->name);
	put_text(object, "meaning", term->meaning);
	put_text(object, "advice", term->advice);

	json_t *aliases = put_array(object, "aliases");
	for (const char *alias = term->aliases; alias && *alias; alias += *alias == '|') {
		json_array_append_new(aliases, json_stringn(alias, strcspn(alias, "|")));
		alias += strcspn(alias, "|");
	}
}

static void put_formulas(json_t *object, const struct term *term)
{
	struct arena arena = { 0 };
	formula_list formulas = formulas_of(&arena, term->name);
	json_t *list = formulas.count ? put_array(object, "formulas") : NULL;

	array_each(formula, &formulas) {
		json_t *item = push_object(list);
		json_t *cpus = put_array(item, "cpus"), *lines = put_array(item, "lines");

		array_each(cpu, &formula->cpus)
			json_array_append_new(cpus, json_string(*cpu));
		array_each(line, &formula->lines)
			json_array_append_new(lines, json_string(*line));
	}
	formulas_free(&formulas);
	arena_free(&arena);
}

void explanations_write_json(FILE *out, const explanation_list *explanations)
{
	json_t *root = alloc_check(json_object());
	json_t *list = put_array(root, "terms");

	array_each(explanation, explanations) {
		json_t *object = push_object(list);

		explanation_put_json(object, *explanation);
		put_formulas(object, explanation->term);
	}
	json_write(out, root);
}

void glossary_write_index(FILE *out)
{
	struct terminal terminal;
	const struct subject *subject;

	terminal_init(&terminal, out);
	terminal_paragraph(
		&terminal, STYLE_PLAIN, 0,
		"'whystall explain TERM' takes these, their JSON keys and their vendors' names.");
	for (size_t i = 0; (subject = glossary_subject(i)); i++) {
		const char *list = subject->terms[0].name;

		for (size_t term = 1; term < subject->count; term++)
			list = terminal_printf(&terminal, "%s, %s", list,
					       subject->terms[term].name);
		terminal_heading(&terminal, subject->name, NULL);
		terminal_paragraph(&terminal, STYLE_PLAIN, INDENT, list);
	}
	terminal_free(&terminal);
}
