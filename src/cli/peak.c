#include "cli/peak.h"

#include <unistd.h>

#include "live/peak.h"
#include "present/json.h"
#include "present/text.h"

void peak_warn(void)
{
	if (isatty(STDERR_FILENO))
		cli_say("measuring memory's peak: this loads memory and the CPUs for about 3 "
			"seconds a node");
}

static int take_json(void *context, int key, const char *value, struct error *err)
{
	bool *json = context;

	(void)key;
	(void)value;
	(void)err;
	*json = true;
	return 0;
}

static int write_peaks(struct reader *reader, bool json, struct error *err)
{
	struct report report;
	int rc = report_build(&report, reader, &(struct selection){ 0 }, err);

	if (rc == 0) {
		(json ? json_peak_write : text_peak_write)(stdout, &report);
		rc = cli_finish_output(stdout, "the results", err);
	}
	report_free(&report);
	return rc;
}

static int run(int argc, char **argv)
{
	struct reader *reader = NULL;
	struct error err;
	bool json = false;

	if (cli_parse(&peak_command, argc, argv, take_json, &json) < argc)
		cli_usage_error(&peak_command, "peak takes only options");
	peak_warn();

	int rc = peak_run(&reader, &err) ?: write_peaks(reader, json, &err);
	if (rc < 0)
		cli_print_error(&err);
	reader_close(reader);
	return rc < 0 ? EXIT_FAILURE : EXIT_SUCCESS;
}

static const struct cli_option options[] = {
	{ CLI_LONG_ONLY, "json", NULL, "print one JSON object" },
	{ 0 },
};

const struct command peak_command = {
	.name = "peak",
	.summary = "measure the bandwidth and latency of each NUMA node's memory",
	.usage = "[OPTIONS]",
	.options = options,
	.examples = "  whystall peak\n"
		    "  taskset -c 0-7 whystall peak --json\n",
	.usage_status = EXIT_USAGE,
	.run = run,
	.details =
		"Loads each node's memory for about 3 seconds, which slows whatever else runs.\n",
};
