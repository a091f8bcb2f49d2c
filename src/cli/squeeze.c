#include "live/squeeze/squeeze.h"

#include <errno.h>
#include <inttypes.h>

#include "base/units.h"
#include "cli/record.h"
#include "cli/remote.h"

#define DEFAULT_DURATION_S 2
#define LEAST_DURATION_S 0.2
#define MOST_DURATION_S 60
#define DEFAULT_BUDGET_NS (500 * NS_PER_US)
#define MOST_BUDGET_NS (10 * NS_PER_MS)

enum {
	OPTION_YES = CLI_LONG_ONLY,
	OPTION_NIC,
	OPTION_BUDGET,
	OPTION_EXPERIMENT,
};

struct settings {
	struct squeeze_request request;
	const char *path;
	double duration_s;
	int targets;
	bool agreed;
};

static void announce_lane(const struct squeezer *squeezer, const struct lane_plan *plan)
{
	const struct squeeze_lane_record *lane = &plan->said;
	struct figure spin = units_time(plan->spin_ns);

	fprintf(stderr, "  %s %" PRIu64 ", at %s: ", squeezer->said.pid ? "thread" : "CPU",
		lane->place, units_scaled(lane->baseline_pps, "pps").text);
	if (lane->experiment == EXPERIMENT_HOLD)
		fprintf(stderr, "hold it for about %s, and time the drain\n", spin.text);
	else if (lane->experiment == EXPERIMENT_DELAY)
		fprintf(stderr, "add %s to each packet, up to %s in a trial\n",
			units_time(squeeze_delay_ns(lane->baseline_pps)).text, spin.text);
	else
		fputs("nothing, since that is too little traffic for the budget\n", stderr);
	if (lane->experiment == EXPERIMENT_DELAY && plan->backlogged)
		fputs("    It has a backlog already, to which every trial may add.\n", stderr);
}

static void announce_limits(const struct squeeze_record *said)
{
	fprintf(stderr,
		"A trial makes no packet more than %s late. At the peak rate it leaves at most "
		"%" PRIu64 " waiting,\n",
		units_time(said->budget_ns).text, said->most_packets);
	if (said->ring_packets)
		fprintf(stderr, "in a ring of %" PRIu64 ". ", said->ring_packets);
	else
		fputs("since the ring's size cannot be read. ", stderr);
	if (said->flags & SQUEEZE_DROPS_STEADILY)
		fputs("It drops packets already, and a trial may cost that many more.\n"
		      "It stops if the other drops rise by a quarter.\n",
		      stderr);
	else if (said->flags & SQUEEZE_SEES_DROPS)
		fputs("It stops at the first drop.\n", stderr);
	else
		fputs("Drops cannot be read in time, so one may not stop it.\n", stderr);
}

static void announce(const struct squeezer *squeezer, double duration_s)
{
	cli_say("squeeze adds latency to live traffic. For %g s, at most every %s, it will",
		duration_s, units_time(SQUEEZE_ROUND_NS).text);
	array_each(plan, &squeezer->plans)
		announce_lane(squeezer, plan);
	announce_limits(&squeezer->said);
}

static int record(const struct settings *settings, struct squeezer *squeezer)
{
	const struct squeeze_request *squeeze = &settings->request;
	const struct subject *subject = squeezer->gauge.subject;
	struct record_request request = {
		.kind = squeeze->pid ? TARGET_PROCESS : TARGET_CPUS,
		.pid = squeeze->pid,
		.path = settings->path,
		.stream_fd = remote_records_fd,
		.duration_ns = (uint64_t)(settings->duration_s * NS_PER_S),
		.options = { .probes = squeeze->pid,
			     .squeezing = true,
			     .stopped_tid = subject->stopped_tid,
			     .stopped_ns = subject->stopped_ns },
		.companion = { squeezer_step, squeezer },
	};

	if (!squeeze->pid) {
		*array_push(&request.options.nics) = squeeze->nic;
		array_each(plan, &squeezer->plans)
			CPU_SET(plan->said.place, &request.cpus);
	}

	int status = record_and_summarise(&request, stdout);

	array_free(&request.options.nics);
	return status ? EXIT_FAILURE : EXIT_SUCCESS;
}

static int squeeze(const struct settings *settings)
{
	struct squeezer squeezer;
	struct error err;
	int status = EXIT_FAILURE;

	if (squeezer_open(&squeezer, &settings->request, &err) < 0) {
		cli_print_error(&err);
	} else {
		announce(&squeezer, settings->duration_s);
		if (settings->agreed || cli_agrees("Go ahead?"))
			status = record(settings, &squeezer);
		else
			cli_say("nothing was delayed");
	}
	squeezer_close(&squeezer);
	return status;
}

static int take_duration(struct settings *settings, const char *value, struct error *err)
{
	if (cli_seconds("-d", value, &settings->duration_s, err) == 0 &&
	    settings->duration_s >= LEAST_DURATION_S && settings->duration_s <= MOST_DURATION_S)
		return 0;
	return error_set(err, EINVAL, "-d takes from %g to %d seconds, not '%s'", LEAST_DURATION_S,
			 MOST_DURATION_S, value);
}

static int take_experiment(struct squeeze_request *request, const char *value, struct error *err)
{
	if (strcmp(value, "hold") == 0)
		request->experiment = EXPERIMENT_HOLD;
	else if (strcmp(value, "delay") == 0)
		request->experiment = EXPERIMENT_DELAY;
	else
		return error_set(err, EINVAL, "--experiment takes hold or delay, not '%s'", value);
	return 0;
}

static int take_option(void *context, int key, const char *value, struct error *err)
{
	struct settings *settings = context;
	struct squeeze_request *request = &settings->request;

	settings->targets += key == 'p' || key == OPTION_NIC;
	switch (key) {
	case 'p':
		return cli_pid(value, &request->pid, err);
	case 'o':
		settings->path = cli_file_name("-o", value);
		break;
	case 'd':
		return take_duration(settings, value, err);
	case OPTION_NIC:
		request->nic = value;
		break;
	case OPTION_BUDGET:
		return cli_time("--budget", value, MOST_BUDGET_NS, &request->budget_ns, err);
	case OPTION_EXPERIMENT:
		return take_experiment(request, value, err);
	default:
		settings->agreed = true;
	}
	return 0;
}

static int run(int argc, char **argv)
{
	struct settings settings = { .request.budget_ns = DEFAULT_BUDGET_NS,
				     .duration_s = DEFAULT_DURATION_S };
	struct session session = { 0 };
	int first = remote_parse(&squeeze_command, argc, argv, take_option, &settings, &session);

	if (first < argc || settings.targets != 1)
		cli_usage_error(&squeeze_command, "give one target: -p PID or --nic IFACE");
	if (settings.request.nic && settings.request.experiment == EXPERIMENT_HOLD)
		cli_usage_error(&squeeze_command, "only a DPDK program (-p) can be held");
	if (!settings.agreed && !remote_records_fd && !cli_can_ask())
		cli_usage_error(&squeeze_command,
				"squeeze adds latency to live traffic, and there is no terminal to "
				"ask on: give --yes to go ahead");
	if (!session.hosts.count)
		return squeeze(&settings);
	session.hosts.items->reads_input = !settings.agreed;
	return record_remotely(&session, settings.path, true, stdout) ? EXIT_FAILURE : EXIT_SUCCESS;
}

static const struct cli_option options[] = {
	{ 'p', "pid", "PID", "squeeze a DPDK program's polling threads" },
	{ OPTION_NIC, "nic", "IFACE", "squeeze a NIC's NAPI polls, and so its XDP program" },
	{ 'd', "duration", "SECONDS", "for this long; 2 by default" },
	{ 'o', "output", "FILE", "where to save; by default a new name in this folder" },
	{ OPTION_BUDGET, "budget", "TIME", "the most latency to add; 500us by default" },
	{ OPTION_EXPERIMENT, "experiment", "KIND", "hold or delay; by default it chooses" },
	{ OPTION_YES, "yes", NULL, "go ahead without asking" },
	REMOTE_OPTIONS,
	{ 0 },
};

static void offer(int key)
{
	if (key != OPTION_EXPERIMENT)
		return;
	cli_offer("hold", NULL);
	cli_offer("delay", NULL);
}

const struct command squeeze_command = {
	.name = "squeeze",
	.summary = "measure a dataplane's capacity by experiment; adds latency",
	.usage = "[OPTIONS] (-p PID | --nic IFACE)",
	.options = options,
	.examples = "  whystall squeeze -p \"$(pidof dpdk-testpmd)\"\n"
		    "  whystall squeeze --yes --budget 100us --nic eth0\n",
	.usage_status = EXIT_USAGE,
	.run = run,
	.details =
		"Holds a poller for some microseconds, or delays its packets a little, and sees\n"
		"how it recovers. That adds latency to live traffic, so it says what it will do\n"
		"and asks first. It saves a recording and prints its summary.\n",
	.offer = offer,
};
