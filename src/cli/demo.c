#include <errno.h>
#include <signal.h>
#include <sys/prctl.h>

#include "base/array.h"
#include "cli/cli.h"
#include "cli/record.h"
#include "scenario.h"
#include "symbols/maps.h"

#define DEMO_SECONDS 2
#define LOADER_WORDS 3

/* `whystall demo --workload NAME` is the program that `whystall demo NAME` records. */
#define WORKLOAD_ARGUMENT "--workload"

static const struct scenario *find_scenario(const char *name)
{
	for (size_t i = 0; i < scenario_count; i++)
		if (strcmp(name, scenarios[i].name) == 0)
			return &scenarios[i];
	cli_say("there is no scenario '%s'; 'whystall demo' lists them", name);
	exit(EXIT_USAGE);
}

static int list_scenarios(void)
{
	puts("Each scenario runs a real workload with a planted problem, and profiles it.\n");
	for (size_t i = 0; i < scenario_count; i++)
		printf("  %-17s %s\n", scenarios[i].name, scenarios[i].summary);
	printf("\nTry: whystall demo %s\n", scenarios[0].name);
	return EXIT_SUCCESS;
}

static int be_workload(const struct scenario *scenario)
{
	/* Unlike a user's program, this one should not outlive a whystall that was killed. */
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	cli_say("cannot start %s: %s", scenario->name, strerror(scenario->run()));
	return EXIT_FAILURE;
}

static int record_scenario(const struct scenario *scenario, const char *path)
{
	char *started = realpath("/proc/self/exe", NULL), *self = maps_own_program();

	if (!started || !self) {
		cli_say("cannot find whystall's own file to run the workload: %s", strerror(errno));
		exit(EXIT_FAILURE);
	}

	/* From the tarball it is the loader that was started, and the libraries lie beside it. */
	char *words[] = { started,	     "--library-path",	     "$ORIGIN", self, "demo",
			  WORKLOAD_ARGUMENT, (char *)scenario->name, NULL };
	struct record_request request = {
		.kind = TARGET_COMMAND,
		.command = strcmp(started, self) == 0 ? words + LOADER_WORDS : words,
		.path = path,
		.duration_ns = DEMO_SECONDS * NS_PER_S,
		.options = { .sample_hz = SAMPLE_HZ_AUTOMATIC, .probes = true },
	};

	const char *calls[] = { scenario->call };

	if (scenario->call) {
		request.options.calls = (name_list){ calls, LENGTH(calls), LENGTH(calls) };
		request.options.sample_hz = 0;
	}
	printf("What was planted:\n%s\n\nRecording it for %d seconds...\n", scenario->planted,
	       DEMO_SECONDS);
	fflush(stdout);

	int status = record_and_summarise(&request, stdout);
	free(started);
	free(self);
	return status == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}

static int take_output(void *context, int key, const char *value, struct error *err)
{
	const char **path = context;

	(void)key;
	(void)err;
	*path = cli_file_name("-o", value);
	return 0;
}

static int run(int argc, char **argv)
{
	if (argc == 3 && strcmp(argv[1], WORKLOAD_ARGUMENT) == 0)
		return be_workload(find_scenario(argv[2]));

	const char *path = "/dev/null";
	int first = cli_parse(&demo_command, argc, argv, take_output, &path);

	if (argc - first > 1)
		cli_usage_error(&demo_command, "give one scenario at a time");
	return first == argc ? list_scenarios() : record_scenario(find_scenario(argv[first]), path);
}

static const struct cli_option options[] = {
	{ 'o', "output", "FILE", "keep the recording" },
	{ 0 },
};

static void offer(int key)
{
	for (size_t i = 0; key == CLI_OPERAND && i < scenario_count; i++)
		cli_offer(scenarios[i].name, scenarios[i].summary);
}

const struct command demo_command = {
	.name = "demo",
	.summary = "profile a built-in workload with a planted problem",
	.usage = "[OPTIONS] [SCENARIO]",
	.options = options,
	.examples = "  whystall demo\n"
		    "  whystall demo -o run.why hot-function\n",
	.usage_status = EXIT_USAGE,
	.run = run,
	.details =
		"Runs a real workload for two seconds and records it as any other program. With\n"
		"no SCENARIO it lists them.\n",
	.offer = offer,
};
