#include "cli/record.h"

#include <errno.h>
#include <limits.h>
#include <unistd.h>

#include "base/text.h"
#include "cli/aim.h"
#include "cli/keep.h"
#include "cli/peak.h"
#include "cli/remote.h"
#include "present/text.h"

/* As env(1) has them. */
#define EXIT_CANNOT_RUN 126
#define EXIT_NOT_FOUND 127

#define MAX_TOPDOWN_LEVEL 6
#define MAX_THRESHOLD_NS (3600 * NS_PER_S)

enum {
	OPTION_NO_SECONDARIES = OPTION_AFTER_AIM,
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
	OPTION_BPF_STATS,
	OPTION_KEEP,
	OPTION_KEEP_DISK,
	OPTION_SAVE_ON_DROPS,
	OPTION_SAVE_ON_CALL,
};

static int summarise(struct output *output, FILE *out, struct error *err)
{
	struct hosts hosts;
	struct reader *reader;
	int rc = reader_adopt(&reader, dup(output->fd), "the recording", err);

	if (rc < 0)
		return rc;
	rc = hosts_judge(&hosts, reader, &(struct selection){ 0 }, err);
	if (rc == 0) {
		fputc('\n', out);
		if (hosts.count > 1)
			text_hosts_write(out, &hosts, DETAIL_SUMMARY);
		else
			text_report_write(out, &hosts.items->report, &hosts.items->verdict,
					  DETAIL_SUMMARY);
		fflush(out);
	}
	hosts_free(&hosts);
	reader_close(reader);
	return rc;
}

static void say_where_saved(const struct output *output)
{
	if (!output->path)
		return;

	char *quoted = text_shell_words((char *const[]){ output->path, NULL });
	/* The file is root's, and private. */
	bool through_sudo = geteuid() == 0 && getenv("SUDO_USER");

	cli_say("saved; for more, run: %swhystall report %s", through_sudo ? "sudo " : "", quoted);
	free(quoted);
}

static void say_started(const struct output *output, bool launches, bool squeezing)
{
	if (output->moved_aside)
		cli_say("the earlier %s is now %s", output->path, output->moved_aside);
	if (!launches && isatty(STDERR_FILENO))
		cli_say(squeezing ? "squeezing; Ctrl-C ends the delays"
				  : "recording; Ctrl-C stops the recording and nothing else");
}

static int conclude(struct output *output, FILE *summary, int status)
{
	struct error err;

	if (!summary)
		return status;
	if (summarise(output, summary, &err) < 0) {
		cli_print_error(&err);
		return EXIT_RECORD_FAILED;
	}
	say_where_saved(output);
	return status;
}

static int record_started(struct recorder *recorder, const struct record_request *request,
			  FILE *summary)
{
	struct error err;

	say_started(&recorder->output, request->kind == TARGET_COMMAND, request->options.squeezing);
	if (!request->stream_fd)
		keep_announce(&request->keep, recorder->output.path);

	bool failed = recorder_run(recorder, &err) < 0;
	if (failed) {
		cli_print_error(&err);
		cli_say("recording has stopped; the target runs on, and what was written is kept");
	}

	int status = recorder_await_program(recorder);
	if (recorder->killed)
		cli_say("%s did not end on SIGTERM, so it was killed", request->command[0]);
	status = failed ? EXIT_RECORD_FAILED : status;
	return request->stream_fd ? status : conclude(&recorder->output, summary, status);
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

static int status_of(int rc, const struct error *err)
{
	if (rc < 0)
		cli_print_error(err);
	return rc < 0 ? EXIT_RECORD_FAILED : rc;
}

int record_remotely(struct session *session, const char *path, bool squeezing, FILE *summary)
{
	struct error err;
	int status = status_of(remote_connect(session, &err) ?: session_start(session, path, &err),
			       &err);

	if (status == 0) {
		say_started(&session->output,
			    session->hosts.items[session->hosts.count - 1].launches, squeezing);
		keep_announce(&session->keep, session->output.path);
		status = status_of(session_run(session, &err), &err);
		status = conclude(&session->output, summary, status);
	}
	session_free(session);
	return status;
}

static int take_duration(struct record_request *request, const char *value, struct error *err)
{
	double duration_s;
	int rc = cli_duration(value, &duration_s, err);

	if (rc == 0)
		request->duration_ns = (uint64_t)(duration_s * NS_PER_S);
	return rc;
}

static int take_call(struct collect_options *options, const char *value, struct error *err)
{
	if (!*value)
		return error_set(err, EINVAL, "--call takes a function's name, not an empty word");
	*array_push(&options->calls) = value;
	return 0;
}

static int take_option(void *context, int key, const char *value, struct error *err)
{
	struct aim *aim = context;
	struct record_request *request = &aim->request;
	long number = 0;
	int rc = 0;

	switch (key) {
	case 'o':
		request->path = cli_file_name("-o", value);
		break;
	case 'q':
		aim->is_quiet = true;
		break;
	case 'd':
		return take_duration(request, value, err);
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
	case OPTION_KEEP:
		return keep_take_duration(&request->keep, value, err);
	case OPTION_KEEP_DISK:
		return keep_take_disk(&request->keep, value, err);
	case OPTION_SAVE_ON_DROPS:
		rc = cli_integer("--save-on-drops", value, 1, INT_MAX, &number, err);
		request->keep.drops = number;
		break;
	case OPTION_SAVE_ON_CALL:
		return cli_time("--save-on-call", value, MAX_THRESHOLD_NS, &request->keep.call_ns,
				err);
	default:
		return aim_take_option(aim, key, value, err);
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

static int run(int argc, char **argv)
{
	struct aim aim = aim_new();
	struct record_request *request = &aim.request;
	struct error err;
	struct session session = { 0 };
	int first = remote_parse(&record_command, argc, argv, take_option, &aim, &session);
	FILE *summary = aim.is_quiet ? NULL : stderr;

	/* Or each character of the summary would be a write of its own. */
	setvbuf(stderr, NULL, _IOLBF, BUFSIZ);
	keep_settle(&request->keep, request->path);
	if (session.hosts.count) {
		session.keep = request->keep;
		aim_free(&aim);
		return record_remotely(&session, request->path, false, summary);
	}
	aim.targets += first < argc;
	if (aim_settle(&aim, &err) < 0) {
		cli_print_error(&err);
		exit(EXIT_RECORD_FAILED);
	}
	if (aim.targets != 1)
		cli_usage_error(&record_command,
				"%s: -- COMMAND, -p PID, -C CPUS, -a or --nic IFACE",
				aim.targets ? "give only one target" : "say what to record");
	request->command = argv + first;
	request->stream_fd = remote_records_fd;
	settle_call_options(request);

	int status = record_and_summarise(request, summary);
	aim_free(&aim);
	return status;
}

static const struct cli_option options[] = {
	{ 'p', "pid", "PID", "record a running process and its children (repeatable)" },
	{ 'C', "cpus", "CPUS", "record whatever runs on these CPUs, such as 2-5,8" },
	{ 'a', "all", NULL, "record the whole system" },
	{ 'd', "duration", "SECONDS", "stop after this long" },
	{ 'o', "output", "FILE", "where to save; by default a new name in this folder" },
	{ 'q', "quiet", NULL, "print no summary at the end" },
	{ OPTION_KEEP, "keep", "DURATION", "keep only the last 90s, 5m or so; SIGUSR1 saves it" },
	{ OPTION_KEEP_DISK, "keep-disk", "SIZE", "the most that it and its saves take (1G)" },
	{ OPTION_SAVE_ON_DROPS, "save-on-drops", "PACKETS", "save when so many drop in a second" },
	{ OPTION_SAVE_ON_CALL, "save-on-call", "TIME", "save when a timed call takes this long" },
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
	REMOTE_OPTIONS,
	SYMBOLS_OPTION,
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
		    "  whystall record --ssh dut --sudo -d 5 --nic eth0\n"
		    "  whystall record --keep 5m --save-on-drops 100 -p 4242\n"
		    "  whystall record -d 10 -C 2-5\n",
	.options_come_first = true,
	.usage_status = EXIT_RECORD_FAILED,
	.run = run,
	.details =
		"Measures a program that it launches, a running one, some CPUs or a NIC. It saves\n"
		"a recording, and prints the verdict on standard error. It stops when the program\n"
		"ends, on Ctrl-C or after -d. To count polls or time calls it writes into the\n"
		"target, which runs on unharmed however whystall ends; --no-probes forbids that.\n",
};
