#include <unistd.h>

#include "base/array.h"
#include "cli/cli.h"
#include "cli/diff.h"
#include "cli/peak.h"
#include "cli/remote.h"

/* clang-format off */
static const struct command *const commands[] = {
	&record_command,
	&report_command,
	&top_command,
	&serve_command,
	&squeeze_command,
	&diff_command,
	&export_command,
	&check_command,
	&pcie_command,
	&peak_command,
	&explain_command,
	&demo_command,
};
/* clang-format on */

static const struct command *running;

static void out_of_memory(void)
{
	static const char message[] = "whystall: out of memory\n";

	(void)!write(STDERR_FILENO, message, strlen(message));
	_exit(running->usage_status == EXIT_USAGE ? EXIT_FAILURE : running->usage_status);
}

static void show_commands(FILE *out)
{
	fputs("whystall tells you why a packet-processing or low-latency program is slow.\n\n"
	      "Usage: whystall COMMAND [OPTIONS]\n\nCommands:\n",
	      out);
	for (size_t i = 0; i < LENGTH(commands); i++)
		fprintf(out, "  %-8s %s\n", commands[i]->name, commands[i]->summary);
	fputs("\nStart with 'whystall record -d 5 -p PID', or try 'whystall demo'.\n"
	      "'whystall COMMAND --help' shows a command's options.\n",
	      out);
}

static const struct command *find_command(const char *name)
{
	for (size_t i = 0; i < LENGTH(commands); i++)
		if (strcmp(name, commands[i]->name) == 0)
			return commands[i];
	return NULL;
}

int main(int argc, char **argv)
{
	if (argc == 3 && strcmp(argv[1], "--agent") == 0)
		argv = remote_serve(argv[2], &argc);

	const char *word = argc > 1 ? argv[1] : "--help";

	if (strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0 || strcmp(word, "help") == 0) {
		show_commands(stdout);
		return EXIT_SUCCESS;
	}
	if (strcmp(word, "--version") == 0) {
		puts("whystall " WHYSTALL_VERSION);
		return EXIT_SUCCESS;
	}
	running = find_command(word);
	if (!running) {
		cli_say("unknown command '%s'; 'whystall --help' lists them", word);
		return EXIT_USAGE;
	}
	alloc_on_failure(out_of_memory);
	return running->run(argc - 1, argv + 1);
}
