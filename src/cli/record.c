#include "cli/record.h"

#include <errno.h>
#include <limits.h>
#include <unistd.h>

#include "base/cpus.h"
#include "base/text.h"
#include "cli/cli.h"
#include "cli/peak.h"
#include "present/text.h"
#include "verdict/phases.h"

/* As env(1) has them. */
#define EXIT_CANNOT_RUN 126
#define EXIT_NOT_FOUND 127

#define MAX_TOPDOWN_LEVEL 6
#define MAX_SAMPLE_HZ 1000000
#define MAX_THRESHOLD_NS (3600 * NS_PER_S)

enum {
	OPTION_PROBES = CLI_LONG_ONLY,
	OPTION_NO_PROBES,
	OPTION_NO_SECONDARIES,
	OPTION_CALL,
	OPTION_CALL_ARGS,
	OPTION_CALL_LATER,
	OPTION_THRESHOLD,
	OPTION_UPROBES,
	OPTION_TOPDOWN,
	OPTION_METRICS,
	OPTION_METRIC,
	OPTION_SAMPLE,
	OPTION_DRILL,
	OPTION_PEAK,
	OPTION_NIC,
	OPTION_BPF_STATS,
};

struct settings {
	struct record_request request;
	int targets;
	bool probes_chosen;
};

static int summarise(struct output *output, FILE *out, struct error *err)
{
	struct selection everything = { 0 };
	struct reader *reader;
	struct report report;
	struct verdict verdict;
	int rc = reader_adopt(&reader, dup(output->fd), "the recording", err);

	if (rc < 0)
		return rc;
	rc = report_build(&report, reader, &everything, err);
	if (rc == 0) {
		verdict_reach_by_phase(&verdict, &report,
				       &(struct report_origin){ &reader, 1, &everything });
		fputc('\n', out);
		text_report_write(out, &report, &verdict, DETAIL_SUMMARY);
		verdict_free(&verdict);
		fflush(out);
	}
	report_free(&report);
	reader_close(reader);
	return rc;
}

static void say_where_saved(const struct output *output)
{
	if (!output->path)
		return;

	char *quoted = text_shell_words((char *const[]){ output->path, NULL });
	cli_say("saved; for more, run: whystall report %s", quoted);
	free(quoted);
}

static int record_started(struct recorder *recorder, const struct record_request *request,
			  FILE *summary)
{
	struct error err;

	if (recorder->output.moved_aside)
		cli_say("the earlier %s is now %s", recorder->output.path,
			recorder->output.moved_aside);
	if (request->kind != TARGET_COMMAND && isatty(STDERR_FILENO))
		cli_say(request->options.squeezing
				? "squeezing; Ctrl-C ends the delays"
				: "recording; Ctrl-C stops the recording and nothing else");

	bool failed = recorder_run(recorder, &err) < 0;
	if (failed) {
		cli_print_error(&err);
		cli_say("recording has stopped; the target runs on, and what was written is kept");
	}

	int status = recorder_await_program(recorder);
	if (recorder->killed)
		cli_say("%s did not end on SIGTERM, so it was killed", request->command[0]);
	if (summarise(&recorder->output, summary, &err) < 0) {
		cli_print_error(&err);
		return EXIT_RECORD_FAILED;
	}
	say_where_saved(&recorder->output);
	return failed ? EXIT_RECORD_FAILED : status;
}

int record_and_summarise(const struct record_request *request, FILE *summary)
{
	struct recorder recorder;
	struct error err;
	int status = EXIT_RECORD_FAILED;

	if (request->options.peak)
		peak_warn();
	if (recorder_start(&recorder, request, &err) == 0) {
		status = record_started(&recorder, request, summary);
	} else {
		cli_print_error(&err);
		if (recorder.exec_errno)
			status = recorder.exec_errno == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN;
	}
	recorder_free(&recorder);
	return status;
}

static int take_duration(struct record_request *request, const char *value, struct error *err)
{
	double duration_s;
	int rc = cli_seconds("-d", value, &duration_s, err);

	if (rc < 0)
		return rc;
	request->duration_ns = (uint64_t)(duration_s * NS_PER_S);
	return request->duration_ns
		       ? 0
		       : error_set(err, EINVAL,
				   "-d must be more than 0; leave it out to record until the end");
}

static int take_call(struct collect_options *options, const char *value, struct error *err)
{
	if (!*value)
		return error_set(err, EINVAL, "--call takes a function's name, not an empty word");
	*array_push(&options->calls) = value;
	return 0;
}

static void add_pid(struct record_request *request, pid_t pid)
{
	array_each(known, &request->more_pids)
		if (*known == pid)
			return;
	if (!request->pid)
		request->pid = pid;
	else if (pid != request->pid)
		*array_push(&request->more_pids) = pid;
}

/* Spaces and lines part them too, as in what pidof and pgrep print. */
static int take_pids(struct record_request *request, const char *value, struct error *err)
{
	char *list = alloc_string(value), *rest = list;
	long pid;
	int rc = 0;

	for (const char *word; rc == 0 && (word = strsep(&rest, ", \n"));) {
		rc = cli_integer("-p", *word ? word : value, 1, INT_MAX, &pid, err);
		if (rc == 0)
			add_pid(request, (pid_t)pid);
	}
	free(list);
	return rc;
}

static int take_option(void *context, int key, const char *value, struct error *err)
{
	struct settings *settings = context;
	struct record_request *request = &settings->request;
	long number = 0;
	int rc = 0;

	settings->targets += (key == 'p' && !request->pid) || key == 'C' || key == 'a';
	switch (key) {
	case 'o':
		request->path = value;
		break;
	case 'd':
		return take_duration(request, value, err);
	case 'F':
		rc = cli_integer("-F", value, 0, MAX_SAMPLE_HZ, &number, err);
		request->options.sample_hz = (int)number;
		break;
	case 'p':
		request->kind = TARGET_PROCESS;
		return take_pids(request, value, err);
	case 'C':
		request->kind = TARGET_CPUS;
		return cpus_parse(&request->cpus, value, err);
	case 'a':
		request->kind = TARGET_SYSTEM;
		break;
	case 'e':
		*array_push(&request->options.events) = value;
		break;
	case OPTION_TOPDOWN:
		rc = cli_integer("--topdown", value, 0, MAX_TOPDOWN_LEVEL, &number, err);
		request->options.topdown_level = (int)number;
		break;
	case OPTION_METRICS:
		*array_push(&request->options.metric_paths) = value;
		break;
	case OPTION_METRIC:
		*array_push(&request->options.metrics) = value;
		break;
	case OPTION_SAMPLE:
		*array_push(&request->options.sample_events) = value;
		break;
	case OPTION_DRILL:
		request->options.drill = true;
		break;
	case OPTION_NO_SECONDARIES:
		request->options.no_secondaries = true;
		break;
	case OPTION_PEAK:
		request->options.peak = true;
		break;
	case OPTION_NIC:
		*array_push(&request->options.nics) = value;
		break;
	case OPTION_BPF_STATS:
		request->options.bpf_stats = true;
		break;
	case OPTION_CALL:
		return take_call(&request->options, value, err);
	case OPTION_CALL_ARGS:
		request->options.call_arguments = true;
		break;
	case OPTION_CALL_LATER:
		request->options.calls_come_later = true;
		break;
	case OPTION_UPROBES:
		request->options.uprobes = true;
		break;
	case OPTION_THRESHOLD:
		return cli_time("--threshold", value, MAX_THRESHOLD_NS,
				&request->options.threshold_ns, err);
	default:
		request->options.probes = key == OPTION_PROBES;
		settings->probes_chosen = true;
	}
	return rc;
}

static void settle_call_options(struct record_request *request)
{
	struct collect_options *options = &request->options;

	if (!options->calls.count) {
		if (options->call_arguments || options->calls_come_later || options->uprobes)
			cli_usage_error(
				&record_command,
				"--call-args, --call-later and --uprobes need --call FUNCTION");
		return;
	}
	if (request->kind != TARGET_COMMAND && request->kind != TARGET_PROCESS)
		cli_usage_error(&record_command, "--call times one program's calls: give "
						 "-- COMMAND or -p PID in place of -a or -C");
	if (!options->probes)
		cli_usage_error(&record_command,
				"--call has to write into the target, which --no-probes forbids");
	/* A sample makes a slow call of whichever call it lands in. */
	if (options->sample_hz == SAMPLE_HZ_AUTOMATIC)
		options->sample_hz = 0;
}

/* --nic alone records the CPUs that serve its queues. */
static void aim_at_nics(struct settings *settings)
{
	struct record_request *request = &settings->request;
	const name_list *labels = &request->options.nics;
	interface_list nics = { 0 };
	struct error err;

	if (settings->targets || !labels->count)
		return;

	int rc = interfaces_open(&nics, labels->items, labels->count, 0, &err)
			 ?: interfaces_cpus(&nics, &request->cpus, &err);
	interfaces_free(&nics);
	if (rc < 0) {
		cli_print_error(&err);
		exit(EXIT_RECORD_FAILED);
	}
	request->kind = TARGET_CPUS;
	settings->targets = 1;
}

static int run(int argc, char **argv)
{
	struct settings settings = { .request = { .kind = TARGET_COMMAND,
						  .options.sample_hz = SAMPLE_HZ_AUTOMATIC,
						  .options.topdown_level = TOPDOWN_AUTOMATIC } };
	struct record_request *request = &settings.request;
	int first = cli_parse(&record_command, argc, argv, take_option, &settings);

	settings.targets += first < argc;
	aim_at_nics(&settings);
	if (settings.targets != 1)
		cli_usage_error(&record_command,
				"%s: -- COMMAND, -p PID, -C CPUS, -a or --nic IFACE",
				settings.targets ? "give only one target" : "say what to record");
	request->command = argv + first;
	/* Nobody expects a look at a machine to write into the programs on it. */
	if (!settings.probes_chosen)
		request->options.probes =
			request->kind == TARGET_COMMAND || request->kind == TARGET_PROCESS;
	settle_call_options(request);
	/* Or each character of the summary would be a write of its own. */
	setvbuf(stderr, NULL, _IOLBF, BUFSIZ);

	int status = record_and_summarise(request, stderr);
	array_free(&request->more_pids);
	array_free(&request->options.calls);
	array_free(&request->options.events);
	array_free(&request->options.sample_events);
	array_free(&request->options.metric_paths);
	array_free(&request->options.metrics);
	array_free(&request->options.nics);
	return status;
}

static const struct cli_option options[] = {
	{ 'p', "pid", "PID", "record a running process and its children (repeatable)" },
	{ 'C', "cpus", "CPUS", "record whatever runs on these CPUs, such as 2-5,8" },
	{ 'a', "all", NULL, "record the whole system" },
	{ 'd', "duration", "SECONDS", "stop after this long" },
	{ 'o', "output", "FILE", "where to save; by default a new name in this folder" },
	{ 'F', "frequency", "HZ", "samples a second; 0 turns sampling off" },
	{ OPTION_CALL, "call", "FUNCTION", "time every call of it (repeatable); no sampling" },
	{ OPTION_THRESHOLD, "threshold", "TIME",
	  "keep calls over this, such as 2us; or it adapts" },
	{ OPTION_CALL_ARGS, "call-args", NULL, "keep the integer arguments of slow calls" },
	{ OPTION_CALL_LATER, "call-later", NULL, "wait for a FUNCTION that is not loaded yet" },
	{ OPTION_UPROBES, "uprobes", NULL, "time functions by uprobes, as on arm64: slower" },
	{ 'e', "event", "EVENT", "count it; with :p or period=, sample it too (repeatable)" },
	{ OPTION_SAMPLE, "sample", "EVENT", "also sample on this event (repeatable)" },
	{ OPTION_TOPDOWN, "topdown", "LEVEL", "depth of the top-down tree; 0 turns it off" },
	{ OPTION_METRICS, "metrics", "PATH", "load perfmon or pmu-events files (repeatable)" },
	{ OPTION_METRIC, "metric", "NAME", "measure this metric or group of them (repeatable)" },
	{ OPTION_DRILL, "drill", NULL, "find the bottleneck, then sample its own event" },
	{ OPTION_PEAK, "peak", NULL, "measure memory's peak bandwidth first" },
	{ OPTION_NIC, "nic", "IFACE", "watch a NIC, its NAPI polls and XDP (repeatable)" },
	{ OPTION_BPF_STATS, "bpf-stats", NULL, "with --nic, time the XDP program, which slows it" },
	{ OPTION_NO_SECONDARIES, "no-secondaries", NULL, "leave out a DPDK primary's secondaries" },
	{ OPTION_NO_PROBES, "no-probes", NULL,
	  "never write into the target, or set watchpoints on it" },
	{ OPTION_PROBES, "probes", NULL, "with -a or -C, also count the polls of DPDK programs" },
	{ 0 },
};

const struct command record_command = {
	.name = "record",
	.summary = "measure a program or a machine, and say what holds it back",
	.usage = "[OPTIONS] (-- COMMAND... | -p PID | -C CPUS | -a | --nic IFACE)",
	.options = options,
	.examples = "  whystall record -d 5 -p \"$(pidof dpdk-testpmd)\"\n"
		    "  whystall record -o run.why -- ./server --port 8000\n"
		    "  whystall record --call parse_order -- ./gateway\n"
		    "  whystall record -d 10 -C 2-5\n",
	.options_come_first = true,
	.usage_status = EXIT_RECORD_FAILED,
	.run = run,
};
