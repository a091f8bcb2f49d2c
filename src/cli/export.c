#include <errno.h>
#include <unistd.h>

#include "analyze/sampled/events.h"
#include "analyze/sampled/figures.h"
#include "base/clock.h"
#include "cli/input.h"
#include "present/export/export.h"
#include "present/flame.h"
#include "present/folded.h"

#define FORMAT_NAMES "folded, svg, pprof, speedscope, chrome or csv"
#define STEP_UNIT_NS (100 * NS_PER_MS)

static void write_folded(FILE *out, const struct export *export)
{
	folded_write(out, export->report);
}

static void write_svg(FILE *out, const struct export *export)
{
	flame_write(out, export->report);
}

static void write_cpi_svg(FILE *out, const struct export *export)
{
	flame_write_cpi(out, export->report);
}

static const struct format {
	const char *name;
	void (*write)(FILE *out, const struct export *export);
	const char *ending; /* of a file's name that implies it */
	bool has_series;    /* or else stacks */
	bool is_binary;
} formats[] = {
	{ "folded", write_folded, .ending = ".folded" },
	{ "svg", write_svg, .ending = ".svg" },
	{ "pprof", pprof_write, ".pb.gz", .is_binary = true },
	{ "speedscope", speedscope_write, .ending = ".speedscope.json" },
	{ "chrome", chrome_write, .has_series = true },
	{ "csv", csv_table_write, ".csv", .has_series = true },
};

static const struct format cpi_format = { .write = write_cpi_svg };
static const struct format list_format = { .write = series_list_write, .has_series = true };

enum {
	OPTION_FORMAT = OPTION_AFTER_SELECTION,
	OPTION_EVENT,
	OPTION_COLOR,
	OPTION_SERIES,
	OPTION_LIST_SERIES,
	OPTION_STEP,
};

struct settings {
	struct input input;
	const struct format *format;
	const char *path;
	const char *event;
	ARRAY(const char *) series;
	bool by_cpi;
	bool lists_series;
};

static int choose_format(struct settings *settings, const char *name, struct error *err)
{
	for (size_t i = 0; i < LENGTH(formats); i++) {
		if (strcmp(name, formats[i].name) == 0) {
			settings->format = &formats[i];
			return 0;
		}
	}
	return error_set(err, EINVAL, "--format takes " FORMAT_NAMES ", not '%s'", name);
}

static int choose_colours(struct settings *settings, const char *name, struct error *err)
{
	settings->by_cpi = strcmp(name, "cpi") == 0;
	if (settings->by_cpi || strcmp(name, "module") == 0)
		return 0;
	return error_set(err, EINVAL, "--color takes module or cpi, not '%s'", name);
}

static int take_step(struct selection *selection, const char *value, struct error *err)
{
	double step_s;
	int rc = cli_seconds("--step", value, &step_s, err);

	if (rc < 0)
		return rc;
	selection->interval_ns = llround(step_s * 1e9);
	if (selection->interval_ns && selection->interval_ns % STEP_UNIT_NS == 0)
		return 0;
	return error_set(err, EINVAL, "--step takes a multiple of 0.1 seconds, not '%s'", value);
}

static int take_option(void *context, int key, const char *value, struct error *err)
{
	struct settings *settings = context;

	if (key == OPTION_FORMAT)
		return choose_format(settings, value, err);
	if (key == OPTION_COLOR)
		return choose_colours(settings, value, err);
	if (key == OPTION_STEP)
		return take_step(&settings->input.selection, value, err);
	if (key == OPTION_EVENT)
		settings->event = value;
	else if (key == OPTION_SERIES)
		*array_push(&settings->series) = value;
	else if (key == OPTION_LIST_SERIES)
		settings->lists_series = true;
	else if (key == 'o')
		settings->path = strcmp(value, "-") == 0 ? NULL : value;
	else
		return input_option(&settings->input, key, value, err);
	return 0;
}

static int check_ipc(const struct report *report, struct error *err)
{
	if (profile_has_ipc(&report->profile) || profile_has_stalls(&report->profile))
		return 0;
	if (report_event_for(report, SAMPLED_FOR_FIGURES)) {
		error_set(err, ENODATA,
			  "--color cpi needs IPC, and no function has enough samples for it");
		error_remedy(err, "record for longer, or with a higher -F");
	} else if (report->run.target_kind == TARGET_IMPORT) {
		error_set(err, ENODATA,
			  "--color cpi needs samples of cycles and of instructions or stalls, with "
			  "their periods");
		error_remedy(err, "record with perf record -g -e '{cycles,instructions}'");
	} else {
		error_set(err, ENODATA,
			  "--color cpi needs samples of instructions, and there are none");
		error_remedy(err, "record on a machine with hardware counters; 'whystall report' "
				  "says what was missing");
	}
	return -ENODATA;
}

static int prepare(struct settings *settings, struct export *export, struct error *err)
{
	int rc = settings->event ? report_choose_event(export->report, settings->event, err) : 0;

	if (rc == 0 && settings->by_cpi)
		return check_ipc(export->report, err);
	if (rc < 0 || !settings->format->has_series)
		return rc;
	if (settings->event)
		columns_count_event(export->report, &export->origin);
	return columns_choose(&export->columns, export->report, settings->series.items,
			      settings->series.count, err);
}

static int write_export(const struct settings *settings, const struct export *export,
			struct error *err)
{
	const struct format *format = settings->format;
	const struct report *report = export->report;
	FILE *out = stdout;
	int rc = settings->path ? input_open_export(settings->path, "-o", &out, err) : 0;

	if (rc < 0)
		return rc;
	if (format->is_binary && isatty(fileno(out))) {
		fclose(out);
		error_set(err, EINVAL, "%s is binary, and would garble the terminal", format->name);
		error_remedy(err, "give -o FILE, or redirect the output");
		return -EINVAL;
	}
	if (!report_is_complete(report))
		cli_say("the recording is %s; exporting what it holds",
			report->run.damaged_chunks ? "damaged" : "incomplete");
	if (format->has_series ? !export->columns.count
			       : !report_shown_event(report).profile->root.total.samples)
		cli_say("there are no %s to export; 'whystall report' says what was measured",
			format->has_series ? "series" : "samples");
	format->write(out, export);
	return cli_finish_output(out, settings->path ?: "the export", err);
}

static const struct format *implied_format(const char *path)
{
	for (const struct format *format = formats; format < formats + LENGTH(formats); format++) {
		size_t length = strlen(format->ending ?: "");

		if (length && strlen(path) >= length &&
		    strcmp(path + strlen(path) - length, format->ending) == 0)
			return format;
	}
	return NULL;
}

static void settle_format(struct settings *settings)
{
	if (!settings->format && settings->path)
		settings->format = implied_format(settings->path);
	if (settings->lists_series)
		settings->format = &list_format;
	if (!settings->format)
		cli_usage_error(&export_command, "choose a format with --format: " FORMAT_NAMES);
	if (settings->by_cpi && (settings->format->write != write_svg || settings->event))
		cli_usage_error(&export_command,
				"--color cpi goes with --format svg, and not with --event");
	if (settings->by_cpi)
		settings->format = &cpi_format;
	if (!settings->format->has_series &&
	    (settings->series.count || settings->input.selection.interval_ns))
		cli_usage_error(&export_command,
				"--series and --step go with --format csv or chrome");
	settings->input.selection.with_buckets = settings->format->has_series;
	/* These have nowhere to say what summing left out. */
	if (settings->format->has_series && settings->input.selection.summing != SUM_NEVER)
		cli_usage_error(&export_command,
				"--summed does not go with --format csv or chrome");
}

static int run(int argc, char **argv)
{
	struct settings settings = { .input.import.skips_code = true };
	struct input *input = &settings.input;
	struct error err;
	int first = cli_parse(&export_command, argc, argv, take_option, &settings);

	settle_format(&settings);

	int rc = input_spare(argv + first, settings.path, "-o", &err)
			 ?: input_load(input, &export_command, argc - first, argv + first, &err);
	struct export export = { &input->report, input_origin(input), { 0 } };

	rc = rc ?: prepare(&settings, &export, &err) ?: write_export(&settings, &export, &err);
	if (rc < 0)
		cli_print_error(&err);
	array_free(&export.columns);
	array_free(&settings.series);
	input_free(input);
	return rc < 0 ? EXIT_FAILURE : EXIT_SUCCESS;
}

static const struct cli_option options[] = {
	{ OPTION_FORMAT, "format", "FORMAT", FORMAT_NAMES },
	{ 'o', "output", "FILE", "write here instead of to standard output" },
	{ OPTION_EVENT, "event", "NAME", "export this sampled event in place of time" },
	{ OPTION_COLOR, "color", "BY", "colour an svg by module, or by cpi: stalled or running" },
	{ OPTION_SERIES, "series", "PATTERN", "for csv or chrome, only these series (repeatable)" },
	{ OPTION_LIST_SERIES, "list-series", NULL, "print the names of the series instead" },
	{ OPTION_STEP, "step", "SECONDS", "the time that each value of a series covers" },
	SELECTION_OPTIONS,
	IMPORT_OPTIONS,
	{ 0 },
};

static void offer(int key)
{
	for (size_t i = 0; key == OPTION_FORMAT && i < LENGTH(formats); i++)
		cli_offer(formats[i].name, NULL);
	if (key != OPTION_COLOR)
		return;
	cli_offer("module", NULL);
	cli_offer("cpi", NULL);
}

const struct command export_command = {
	.name = "export",
	.summary = "write a recording's stacks or series in another format",
	.usage = "--format FORMAT [OPTIONS] INPUT...",
	.options = options,
	.examples = "  whystall export --format svg -o flame.svg run.why\n"
		    "  whystall export --format folded --thread 4242 run.why\n"
		    "  whystall export --format pprof -o cpu.pb.gz run.why\n"
		    "  whystall export --format svg --color cpi -o cpi.svg perf.data\n"
		    "  whystall export --format csv --series '*_pps' --step 1 run.why\n",
	.usage_status = EXIT_USAGE,
	.run = run,
	.details =
		"Writes for other tools, to standard output unless -o is given. The range and the\n"
		"threads that are selected apply to every format. A FILE that ends in .svg,\n"
		"or in .csv, .folded, .pb.gz or .speedscope.json needs no --format.\n",
	.offer = offer,
};
