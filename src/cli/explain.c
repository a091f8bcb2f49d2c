#include "cli/cli.h"
#include "present/explanations.h"

enum {
	OPTION_JSON = CLI_LONG_ONLY,
};

static int take_option(void *json, int key, const char *value, struct error *err)
{
	(void)value;
	(void)err;
	*(bool *)json = key == OPTION_JSON;
	return 0;
}

static void list_everything(explanation_list *found)
{
	const struct subject *subject;

	for (size_t i = 0; (subject = glossary_subject(i)); i++)
		for (size_t term = 0; term < subject->count; term++)
			*array_push(found) = (struct explanation){ subject, &subject->terms[term] };
}

/* A term of several words need not be quoted. */
static int look_up(explanation_list *found, char **words, struct error *err)
{
	struct arena scratch = { 0 };
	const char *name = *words;

	while (*++words)
		name = arena_printf(&scratch, "%s %s", name, *words);

	int rc = glossary_look_up(found, name, err);
	arena_free(&scratch);
	return rc;
}

static int run(int argc, char **argv)
{
	explanation_list found = { 0 };
	struct error err;
	bool json = false;
	int first = cli_parse(&explain_command, argc, argv, take_option, &json);
	int rc = 0;

	if (first < argc)
		rc = look_up(&found, argv + first, &err);
	else
		list_everything(&found);
	if (rc == 0) {
		if (json)
			explanations_write_json(stdout, &found);
		else if (first < argc)
			explanations_write(stdout, &found);
		else
			glossary_write_index(stdout);
		rc = cli_finish_output(stdout, "the explanation", &err);
	}
	if (rc < 0)
		cli_print_error(&err);
	array_free(&found);
	return rc < 0 ? EXIT_FAILURE : EXIT_SUCCESS;
}

static const struct cli_option options[] = {
	{ OPTION_JSON, "json", NULL, "print one JSON object" },
	{ 0 },
};

static void offer(int key)
{
	explanation_list all = { 0 };

	if (key == CLI_OPERAND)
		list_everything(&all);
	array_each(one, &all)
		cli_offer(one->term->name, NULL);
	array_free(&all);
}

const struct command explain_command = {
	.name = "explain",
	.summary = "say what a figure, a column or a vendor's counter means",
	.usage = "[--json] [TERM]",
	.options = options,
	.examples = "  whystall explain rx_discards_phy\n"
		    "  whystall explain \"IB write\"\n"
		    "  whystall explain\n",
	.usage_status = EXIT_USAGE,
	.run = run,
	.details = "Case and punctuation do not count. With no TERM it lists them all.\n",
	.offer = offer,
};
