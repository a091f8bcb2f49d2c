#include <unistd.h>

#include "base/array.h"
#include "cli/cli.h"
#include "cli/complete.h"
#include "cli/diff.h"
#include "cli/help.h"
#include "cli/peak.h"
#include "cli/remote.h"

/* clang-format off */
/* The section is where packaging/tables.py finds them. */
__attribute__((section(".commands"), used)) const struct command *const commands[] = {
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
	NULL,
};
/* clang-format on */

static const struct command *running;

static void out_of_memory(void)
{
	static const char message[] = "whystall: out of memory\n";

	(void)!write(STDERR_FILENO, message, strlen(message));
	_exit(running->usage_status == EXIT_USAGE ? EXIT_FAILURE : running->usage_status);
}

static const struct command *find_command(const char *name)
{
	const struct command *command = cli_find_command(name);
	struct error err;

	if (command)
		return command;
	help_unknown_command(name, &err);
	cli_print_error(&err);
	exit(EXIT_USAGE);
}

int main(int argc, char **argv)
{
	if (argc == 3 && strcmp(argv[1], "--agent") == 0)
		argv = remote_serve(argv[2], &argc);

	const char *word = argc > 1 ? argv[1] : "--help";

	if (strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0 || strcmp(word, "help") == 0) {
		if (argc > 2)
			help_command(find_command(argv[2]));
		else
			help_overview();
		return EXIT_SUCCESS;
	}
	if (strcmp(word, "--version") == 0) {
		puts("whystall " WHYSTALL_VERSION);
		return EXIT_SUCCESS;
	}
	if (strcmp(word, "--complete") == 0 && argc > 2) {
		complete(argc - 2, argv + 2);
		return EXIT_SUCCESS;
	}
	running = find_command(word);
	alloc_on_failure(out_of_memory);
	return running->run(argc - 1, argv + 1);
}
