#include "analyze/sampled/annotate.h"
#include "cli/html.h"
#include "cli/input.h"
#include "cli/scaling.h"
#include "present/json.h"
#include "present/sampled/text_annotation.h"
#include "present/text.h"

enum {
	OPTION_JSON = OPTION_AFTER_SELECTION,
	OPTION_HTML,
	OPTION_SUMMARY,
	OPTION_ANNOTATE,
	OPTION_EVENT,
};

struct settings {
	struct input input;
	bool json;
	const char *html;
	enum detail detail;
	const char *function; /* to annotate */
	const char *event;
};

static int take_option(void *context, int key, const char *value, struct error *err)
{
	struct settings *settings = context;

	if (key == OPTION_JSON)
		settings->json = true;
	else if (key == OPTION_HTML)
		settings->html = value;
	else if (key == OPTION_SUMMARY)
		settings->detail = DETAIL_SUMMARY;
	else if (key == OPTION_ANNOTATE)
		settings->function = value;
	else if (key == OPTION_EVENT)
		settings->event = value;
	else
		return input_option(&settings->input, key, value, err);
	return 0;
}

static int write_report(const struct settings *settings, struct error *err)
{
	const struct report *report = &settings->input.report;
	struct verdict verdict;

	input_judge(&settings->input, &verdict);
	if (settings->json)
		json_report_write(stdout, report, &verdict);
	else if (settings->function)
		text_annotation_write(stdout, report);
	else
		text_report_write(stdout, report, &verdict, settings->detail);
	verdict_free(&verdict);
	return cli_finish_output(stdout, "the report", err);
}

static int write_page(const struct settings *settings, struct error *err)
{
	struct verdict verdict;
	struct page_data data;

	input_judge(&settings->input, &verdict);

	int rc = html_data_of(&data, &settings->input, &verdict, err);
	if (rc == 0)
		rc = html_write(settings->html, &data, err);
	page_data_free(&data);
	verdict_free(&verdict);
	return rc;
}

/* NULL unless the one input is of several hosts, and nothing is asked that needs just one. */
static struct reader *open_if_of_hosts(const struct settings *settings, int argc, char **argv)
{
	const struct selection *selection = &settings->input.selection;
	struct reader *reader = NULL;
	struct error ignored;

	if (argc != 1 || selection->host || selection->threads.count || settings->function ||
	    settings->event || !reader_recognises(*argv) ||
	    reader_open(&reader, *argv, &ignored) < 0)
		return NULL;
	if (reader_host_count(reader) > 1)
		return reader;
	reader_close(reader);
	return NULL;
}

static int write_hosts(const struct settings *settings, struct hosts *hosts, struct error *err)
{
	if (settings->html) {
		struct page_data data;
		int rc = page_data_read_hosts(&data, hosts, err)
				 ?: html_write(settings->html, &data, err);

		page_data_free(&data);
		return rc;
	}
	if (settings->json || settings->detail == DETAIL_FULL)
		hosts_measure_steps(hosts);
	if (settings->json)
		json_hosts_write(stdout, hosts);
	else
		text_hosts_write(stdout, hosts, settings->detail);
	return cli_finish_output(stdout, "the report", err);
}

static int report_hosts(const struct settings *settings, struct reader *reader, struct error *err)
{
	struct hosts hosts;
	int rc = hosts_judge(&hosts, reader, &settings->input.selection, err)
			 ?: write_hosts(settings, &hosts, err);

	hosts_free(&hosts);
	reader_close(reader);
	return rc;
}

static int report_one(struct settings *settings, int argc, char **argv, struct error *err)
{
	struct input *input = &settings->input;
	int rc = input_spare(argv, settings->html, "--html", err);

	if (rc == 0)
		rc = scaling_is_asked(argc, argv)
			     ? scaling_load(input, argc, argv, err)
			     : input_load(input, &report_command, argc, argv, err);
	if (rc == 0 && settings->event)
		rc = report_choose_event(&input->report, settings->event, err);
	if (rc == 0 && settings->function)
		rc = report_annotate(&input->report, settings->function, err);
	if (rc == 0)
		rc = settings->html ? write_page(settings, err) : write_report(settings, err);
	return rc;
}

static int run(int argc, char **argv)
{
	struct settings settings = { .detail = DETAIL_FULL };
	struct error err;
	int first = cli_parse(&report_command, argc, argv, take_option, &settings);

	settings.input.import.skips_code = !settings.html && !settings.function;
	if (settings.html && (settings.json || settings.function || settings.event ||
			      settings.detail == DETAIL_SUMMARY))
		cli_usage_error(&report_command, "--html holds the whole report, and does not go "
						 "with --json, --summary, --annotate or --event");

	if (settings.html && first == argc)
		cli_usage_error(&report_command,
				"--html takes the page to write, and the recording "
				"follows, as in --html run.html run.why");

	settings.input.selection.with_buckets_if_summed = settings.html;

	struct reader *of_hosts = open_if_of_hosts(&settings, argc - first, argv + first);
	int rc = of_hosts ? report_hosts(&settings, of_hosts, &err)
			  : report_one(&settings, argc - first, argv + first, &err);

	if (rc < 0)
		cli_print_error(&err);
	input_free(&settings.input);
	return rc < 0 ? EXIT_FAILURE : EXIT_SUCCESS;
}

static const struct cli_option options[] = {
	{ OPTION_JSON, "json", NULL, "print one JSON object" },
	{ OPTION_HTML, "html", "FILE", "write a web page that opens offline" },
	{ OPTION_SUMMARY, "summary", NULL, "print only the screen that 'record' ends with" },
	{ OPTION_ANNOTATE, "annotate", "FUNCTION", "show its samples by line and instruction" },
	{ OPTION_EVENT, "event", "NAME", "show this sampled event in place of time" },
	SELECTION_OPTIONS,
	IMPORT_OPTIONS,
	SCALING_OPTIONS,
	{ 0 },
};

const struct command report_command = {
	.name = "report",
	.summary = "print the verdict and figures of a recording or of other tools' output",
	.usage = "[OPTIONS] INPUT...",
	.options = options,
	.examples = "  whystall report run.why\n"
		    "  whystall report --from 2 --to 3.5 --thread rte-worker-1 run.why\n"
		    "  whystall report --html run.html run.why\n"
		    "  whystall report --json run.why | jq -r .verdict.limit\n"
		    "  whystall report 1-core.why 2-cores.why 4-cores.why\n"
		    "  whystall report perf.data\n"
		    "  whystall report --cpu GenuineIntel-6-6A perf-stat.txt\n"
		    "  whystall report --interval 10 --speed 100G --link gen3x16 before.txt "
		    "after.txt\n",
	.usage_status = EXIT_USAGE,
	.run = run,
	.details =
		"An INPUT is a recording, or the output of a tool such as perf, toplev, ethtool,\n"
		"PCM, mpstat or lspci, recognised by its content. Several inputs from one run\n"
		"make one report. Recordings with different numbers of cores make a scaling\n"
		"curve.\n",
	.offer = input_offer,
};
