#include "cli/help.h"

#include <errno.h>
#include <unistd.h>

#include "base/array.h"
#include "base/near.h"

#define HELP_COLUMN 26

void help_overview(void)
{
	puts("whystall tells you why a packet-processing or low-latency program is slow.\n\n"
	     "Usage: whystall COMMAND [OPTIONS]\n\nCommands:");
	for (const struct command *const *command = commands; *command; command++)
		printf("  %-8s %s\n", (*command)->name, (*command)->summary);
	puts("\nStart with 'whystall record -d 5 -p PID', or try 'whystall demo'.\n"
	     "'whystall COMMAND --help' shows a command's options.");
}

void help_command(const struct command *command)
{
	printf("whystall %s: %s\n\nUsage: whystall %s %s\n", command->name, command->summary,
	       command->name, command->usage);
	if (command->details)
		printf("\n%s", command->details);
	puts("\nOptions:");
	for (const struct cli_option *option = command->options; option->name; option++) {
		int width = option->key < CLI_LONG_ONLY ? printf("  -%c, ", option->key)
							: printf("      ");

		width += printf("--%s %s", option->name, option->argument ?: "");
		printf("%*s %s\n", width < HELP_COLUMN ? HELP_COLUMN - width : 0, "", option->help);
	}
	printf("\nExamples:\n%s", command->examples);
}

/* A name that was cut short is as near as can be. */
static void consider(struct near_matches *near, const char *typed, const char *name)
{
	const char *bare = name + strspn(name, "-");
	bool is_start = *typed && strncmp(typed, bare, strlen(typed)) == 0;

	near_consider(near, is_start ? 0 : near_distance(typed, bare), name);
}

static void suggest_nearest(struct near_matches *near, struct error *err)
{
	while (near->count && near->best[near->count - 1].distance > near->best[0].distance)
		near->count--;
	near_suggest(near, err);
}

void help_unknown_command(const char *typed, struct error *err)
{
	const char *bare = typed + strspn(typed, "-");
	struct near_matches near = { 0 };

	for (const struct command *const *command = commands; *command; command++)
		consider(&near, bare, (*command)->name);
	consider(&near, bare, "--help");
	consider(&near, bare, "--version");
	error_set(err, EINVAL, "unknown command '%s'", typed);
	suggest_nearest(&near, err);
	if (!near.count && access(typed, F_OK) == 0)
		error_remedy(err, "to read that file, run: whystall report %s", typed);
	else
		error_remedy(err, "'whystall --help' lists them");
}

/* Appends the commands that do have such an option, and returns whether there are any. */
static bool name_owners(const char *name, struct error *err)
{
	int owners = 0;

	for (const struct command *const *command = commands; *command; command++)
		for (const struct cli_option *option = (*command)->options; option->name; option++)
			if (strcmp(option->name, name) == 0)
				error_set(err, EINVAL, "%s%s '%s'", err->message,
					  owners++ ? "," : "; it is an option of",
					  (*command)->name);
	return owners > 0;
}

void help_unknown_option(const struct command *command, const char *word, int letter,
			 struct error *err)
{
	struct arena names = { 0 };
	struct near_matches near = { 0 };
	char *typed = arena_string(&names, word + strspn(word, "-"));

	typed[strcspn(typed, "=")] = '\0';
	if (letter)
		error_set(err, EINVAL, "unknown option -%c", letter);
	else
		error_set(err, EINVAL, "unknown option --%s", typed);
	consider(&near, typed, "--help");
	for (const struct cli_option *option = command->options; option->name; option++)
		consider(&near, typed, arena_printf(&names, "--%s", option->name));
	if ((near.count && near.best[0].distance == 0) || !name_owners(typed, err))
		suggest_nearest(&near, err);
	arena_free(&names);
}
