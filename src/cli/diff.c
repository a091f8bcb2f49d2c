#include "cli/diff.h"

#include <errno.h>

#include "cli/html.h"
#include "present/diff/diff.h"

#define EXIT_REGRESSION 3
#define EXIT_UNDECIDED 4
#define SEPARATOR "vs"

enum {
	OPTION_JSON = OPTION_AFTER_SELECTION,
	OPTION_ALL,
	OPTION_SVG,
	OPTION_HTML,
	OPTION_FAIL_ON,
};

struct settings {
	struct input shared;
	struct diff_input sides[SIDES];
	bool json, all;
	const char *svg_path, *html_path;
	gate_list gates;
};

static int take_option(void *context, int key, const char *value, struct error *err)
{
	struct settings *settings = context;

	if (key == OPTION_JSON)
		settings->json = true;
	else if (key == OPTION_ALL)
		settings->all = true;
	else if (key == OPTION_SVG)
		settings->svg_path = cli_file_name("--svg", value);
	else if (key == OPTION_HTML)
		settings->html_path = value;
	else if (key == OPTION_FAIL_ON)
		return gate_parse(array_push(&settings->gates), value, err);
	else
		return input_option(&settings->shared, key, value, err);
	return 0;
}

static int find_sides(struct diff_input *sides, int argc, char **argv, struct error *err)
{
	int separators = 0, first_count = 1;

	for (int i = 0; i < argc && argc > 2; i++) {
		if (strcmp(argv[i], SEPARATOR) == 0) {
			separators++;
			first_count = i;
		}
	}

	int second = first_count + separators;
	if (separators != (argc > 2) || !first_count || second >= argc)
		cli_usage_error(&diff_command,
				"name two things to compare; where a side has several files, put "
				"'" SEPARATOR "' between the sides");
	return diff_input_find(&sides[BEFORE], argv, first_count, err)
		       ?: diff_input_find(&sides[AFTER], argv + second, argc - second, err);
}

static int load_sides(struct settings *settings, struct diff *diff, struct error *err)
{
	struct diff_input *sides = settings->sides;
	int rc = 0;

	for (enum when when = BEFORE; when < SIDES && rc == 0; when++) {
		/* With no imported file on either side, loading refuses the options for them. */
		if (sides[when].has_import || !sides[!when].has_import)
			sides[when].input.import = settings->shared.import;
		rc = input_spare(sides[when].paths.items, settings->svg_path, "--svg", err)
			     ?: input_spare(sides[when].paths.items, settings->html_path, "--html",
					    err);
		rc = rc
			     ?: diff_input_load(&sides[when], &settings->shared, &diff->sides[when],
						err);
	}
	return rc;
}

static int write_svg(const struct diff *diff, const char *path, struct error *err)
{
	FILE *out;

	if (!diff->functions.all.count) {
		error_set(err, ENODATA, "--svg needs samples on both sides, and %s has none",
			  diff->sides[diff->sides[BEFORE].report->profile.functions.count ? AFTER
											  : BEFORE]
				  .name);
		error_remedy(err, "record with -F 997");
		return -ENODATA;
	}

	int rc = input_open_export(path, "--svg", &out, err);
	if (rc < 0)
		return rc;
	diff_flame_write(out, diff);
	return cli_finish_output(out, path, err);
}

static bool prints_page(const struct settings *settings)
{
	return settings->html_path && strcmp(settings->html_path, "-") == 0;
}

static int write_conclusion(const struct settings *settings, const struct conclusion *conclusion,
			    struct error *err)
{
	if (settings->html_path) {
		struct page_data data;

		diff_page_build(&data, conclusion, &settings->gates);

		int rc = html_write(settings->html_path, &data, err);
		page_data_free(&data);
		if (rc < 0 || prints_page(settings))
			return rc;
	}
	if (settings->json)
		diff_json_write(stdout, conclusion, &settings->gates);
	else
		diff_text_write(stdout, conclusion, &settings->gates, settings->all);
	return cli_finish_output(stdout, "the comparison", err);
}

/* Returns the exit status, or a negative errno. */
static int write_diff(struct settings *settings, const struct diff *diff, struct error *err)
{
	static const int statuses[] = { [GATE_PASSED] = EXIT_SUCCESS,
					[GATE_UNDECIDED] = EXIT_UNDECIDED,
					[GATE_FAILED] = EXIT_REGRESSION };
	struct verdict verdicts[SIDES];
	struct conclusion conclusion;

	verdict_reach(&verdicts[BEFORE], diff->sides[BEFORE].report);
	verdict_reach(&verdicts[AFTER], diff->sides[AFTER].report);
	conclusion_reach(&conclusion, diff, verdicts);

	int status = statuses[gates_judge(&settings->gates, &conclusion)];
	int rc = write_conclusion(settings, &conclusion, err);

	conclusion_free(&conclusion);
	verdict_free(&verdicts[BEFORE]);
	verdict_free(&verdicts[AFTER]);
	return rc ?: status;
}

static int run(int argc, char **argv)
{
	struct settings settings = { 0 };
	struct diff diff = { 0 };
	struct error err;
	int first = cli_parse(&diff_command, argc, argv, take_option, &settings);

	if (settings.json && prints_page(&settings))
		cli_usage_error(
			&diff_command,
			"--html - and --json cannot share standard output; give --html a file");

	int rc = find_sides(settings.sides, argc - first, argv + first, &err);

	rc = rc ?: load_sides(&settings, &diff, &err);
	rc = rc ?: diff_build(&diff, &err);
	if (rc == 0 && settings.svg_path)
		rc = write_svg(&diff, settings.svg_path, &err);
	rc = rc ?: write_diff(&settings, &diff, &err);
	if (rc < 0)
		cli_print_error(&err);
	diff_free(&diff);
	diff_input_free(&settings.sides[BEFORE]);
	diff_input_free(&settings.sides[AFTER]);
	input_free(&settings.shared);
	array_free(&settings.gates);
	return rc < 0 ? EXIT_FAILURE : rc;
}

static const struct cli_option options[] = {
	{ OPTION_JSON, "json", NULL, "print one JSON object" },
	{ OPTION_ALL, "all", NULL, "also print the figures that did not move" },
	{ OPTION_SVG, "svg", "FILE", "write a flame graph of what changed" },
	{ OPTION_HTML, "html", "FILE", "write a web page that opens offline" },
	{ OPTION_FAIL_ON, "fail-on", "GATE",
	  "exit 3 on 'regression' or FIGURE[=PCT] worse; 4 if unsure" },
	SELECTION_OPTIONS,
	IMPORT_OPTIONS,
	{ 0 },
};

const struct command diff_command = {
	.name = "diff",
	.summary = "compare two runs, and tell a change from noise",
	.usage = "[OPTIONS] (BEFORE AFTER | FILE... " SEPARATOR " FILE...)",
	.options = options,
	.examples = "  whystall diff --svg change.svg before.why after.why\n"
		    "  whystall diff run.why@0-4 run.why@6-10\n"
		    "  whystall diff compression-off/ compression-on/\n"
		    "  whystall diff --fail-on rx_pps=5 --fail-on p99_ns=20 main.why branch.why\n",
	.usage_status = EXIT_USAGE,
	.run = run,
	.details =
		"Each side is a recording, a range of one such as run.why@2-4, or a folder or\n"
		"list of other tools' files. A figure counts as changed only if it moved by more\n"
		"than its noise. With --fail-on the exit status is a gate for CI.\n",
};
