#include <errno.h>

#include "analyze/sampled/events.h"
#include "analyze/sampled/figures.h"
#include "cli/input.h"
#include "present/flame.h"
#include "present/folded.h"

#define FORMAT_NAMES "folded or svg"

static const struct format {
	const char *name;
	void (*write)(FILE *out, const struct report *report);
	void (*write_cpi)(FILE *out, const struct report *report); /* NULL without colours */
} formats[] = {
	{ "folded", folded_write, NULL },
	{ "svg", flame_write, flame_write_cpi },
};

enum {
	OPTION_FORMAT = OPTION_AFTER_SELECTION,
	OPTION_EVENT,
	OPTION_COLOR,
};

struct settings {
	struct input input;
	const struct format *format;
	const char *path;
	const char *event;
	bool by_cpi;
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

static int take_option(void *context, int key, const char *value, struct error *err)
{
	struct settings *settings = context;

	if (key == OPTION_FORMAT)
		return choose_format(settings, value, err);
	if (key == OPTION_COLOR)
		return choose_colours(settings, value, err);
	if (key == OPTION_EVENT)
		settings->event = value;
	else if (key == 'o')
		settings->path = strcmp(value, "-") == 0 ? NULL : value;
	else
		return input_option(&settings->input, key, value, err);
	return 0;
}

static int check_ipc(const struct report *report, struct error *err)
{
	if (profile_has_ipc(&report->profile))
		return 0;
	if (report_event_for(report, SAMPLED_FOR_FIGURES)) {
		error_set(err, ENODATA,
			  "--color cpi needs IPC, and no function has enough samples for it");
		error_remedy(err, "record for longer, or with a higher -F");
	} else {
		error_set(err, ENODATA,
			  "--color cpi needs samples of instructions, and there are none");
		error_remedy(err, "record on a machine with hardware counters; 'whystall report' "
				  "says what was missing");
	}
	return -ENODATA;
}

static int write_export(const struct settings *settings, struct error *err)
{
	const struct report *report = &settings->input.report;
	FILE *out = stdout;
	int rc = settings->path ? input_open_export(settings->path, "-o", &out, err) : 0;

	if (rc < 0)
		return rc;
	if (!report_is_complete(report))
		cli_say("the recording is %s; exporting what it holds",
			report->run.damaged_chunks ? "damaged" : "incomplete");
	if (!report_shown_event(report).profile->root.total.samples)
		cli_say("there are no samples to export; 'whystall report' says what was measured");
	(settings->by_cpi ? settings->format->write_cpi : settings->format->write)(out, report);
	return cli_finish_output(out, settings->path ?: "the export", err);
}

static int run(int argc, char **argv)
{
	struct settings settings = { 0 };
	struct error err;
	int first = cli_parse(&export_command, argc, argv, take_option, &settings);

	if (!settings.format)
		cli_usage_error(&export_command, "choose a format with --format: " FORMAT_NAMES);
	if (settings.by_cpi && (!settings.format->write_cpi || settings.event))
		cli_usage_error(&export_command,
				"--color cpi goes with --format svg, and not with --event");

	int rc = input_load(&settings.input, &export_command, argc - first, argv + first, &err);
	if (rc == 0 && settings.event)
		rc = report_choose_event(&settings.input.report, settings.event, &err);
	if (rc == 0 && settings.by_cpi)
		rc = check_ipc(&settings.input.report, &err);
	if (rc == 0)
		rc = write_export(&settings, &err);
	if (rc < 0)
		cli_print_error(&err);
	input_free(&settings.input);
	return rc < 0 ? EXIT_FAILURE : EXIT_SUCCESS;
}

static const struct cli_option options[] = {
	{ OPTION_FORMAT, "format", "FORMAT", "folded (a stack a line) or svg (a flame graph)" },
	{ 'o', "output", "FILE", "write here instead of to standard output" },
	{ OPTION_EVENT, "event", "NAME", "export this sampled event in place of time" },
	{ OPTION_COLOR, "color", "BY", "colour an svg by module, or by cpi: stalled or running" },
	SELECTION_OPTIONS,
	{ 0 },
};

const struct command export_command = {
	.name = "export",
	.summary = "write a recording's stacks in another format",
	.usage = "--format FORMAT [OPTIONS] RECORDING",
	.options = options,
	.examples = "  whystall export --format svg -o flame.svg run.why\n"
		    "  whystall export --format folded --thread 4242 run.why\n",
	.usage_status = EXIT_USAGE,
	.run = run,
};
