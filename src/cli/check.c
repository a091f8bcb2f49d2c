#include "live/check.h"

#include "analyze/abilities.h"
#include "cli/remote.h"
#include "present/json.h"
#include "present/text.h"

enum {
	OPTION_NIC = CLI_LONG_ONLY,
	OPTION_SELF_TEST,
	OPTION_JSON,
};

struct settings {
	struct check_options check;
	bool json;
};

static int take_option(void *context, int key, const char *value, struct error *err)
{
	struct settings *settings = context;

	settings->check.self_test |= key == OPTION_SELF_TEST;
	settings->json |= key == OPTION_JSON;
	if (key == OPTION_NIC)
		*array_push(&settings->check.nics) = value;
	return key == 'p' ? cli_pid(value, &settings->check.pid, err) : 0;
}

static int write_check(const struct report *report, bool json, struct error *err)
{
	struct verdict audit;

	verdict_audit(&audit, report);
	(json ? json_check_write : text_check_write)(stdout, report, &audit);
	verdict_free(&audit);
	return cli_finish_output(stdout, "the results", err);
}

/* Returns an exit status or an error. */
static int check(struct settings *settings, struct session *session, struct error *err)
{
	struct report report = { 0 };
	struct reader *reader = NULL;
	int rc = session->hosts.count ? remote_describe(session, &reader, err)
				      : check_machine(&reader, &settings->check, err);

	rc = rc ?: report_build(&report, reader, &(struct selection){ 0 }, err);
	rc = rc ?: write_check(&report, settings->json, err) ?: self_test_failed(&report);
	report_free(&report);
	reader_close(reader);
	return rc;
}

static int run(int argc, char **argv)
{
	struct settings settings = { 0 };
	struct session session = { 0 };
	struct error err;
	int first = remote_parse(&check_command, argc, argv, take_option, &settings, &session);

	if (first < argc)
		cli_usage_error(&check_command, "check takes only options, not '%s'", argv[first]);

	int rc = remote_records_fd ? check_stream(remote_records_fd, &settings.check, &err)
				   : check(&settings, &session, &err);
	if (rc < 0)
		cli_print_error(&err);
	session_free(&session);
	array_free(&settings.check.nics);
	return rc ? EXIT_FAILURE : EXIT_SUCCESS;
}

static const struct cli_option options[] = {
	{ 'p', "pid", "PID", "also audit its pollers, mbuf pools and distance from the NICs" },
	{ OPTION_NIC, "nic", "IFACE", "only this NIC (repeatable)" },
	{ OPTION_SELF_TEST, "self-test", NULL, "try the counters on loops with known answers" },
	{ OPTION_JSON, "json", NULL, "print one JSON object" },
	REMOTE_OPTIONS,
	{ 0 },
};

const struct command check_command = {
	.name = "check",
	.summary = "show what this machine can measure, its DPDK programs and its set-up",
	.usage = "[OPTIONS]",
	.options = options,
	.examples = "  sudo whystall check\n"
		    "  sudo whystall check --nic eth0 -p 1234\n"
		    "  whystall check --self-test --json\n",
	.usage_status = EXIT_USAGE,
	.run = run,
	.details =
		"Lists what can be measured here, and the remedy for what cannot. It audits NICs,\n"
		"their PCIe links and pollers' CPUs. It changes no setting, and prints the\n"
		"command that would.\n",
};
