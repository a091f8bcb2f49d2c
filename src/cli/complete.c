#include "cli/complete.h"

#include <getopt.h>

#include "base/array.h"
#include "cli/cli.h"

/* What the shell lists for each placeholder in the tables. */
static const struct {
	const char *placeholder;
	const char *list;
} lists[] = {
	{ "FILE", "files" },	   { "PATH", "files" },	     { "FOLDER", "files" },
	{ "INPUT", "files" },	   { "RECORDING", "files" }, { "PID", "pids" },
	{ "IFACE", "interfaces" }, { "HOST", "hosts" },
};

static const char *list_for(const char *text)
{
	for (size_t i = 0; i < LENGTH(lists); i++)
		if (strstr(text, lists[i].placeholder))
			return lists[i].list;
	return "";
}

static void offer_list(const char *list)
{
	if (*list)
		printf(":%s\n", list);
}

void cli_offer(const char *word, const char *meaning)
{
	printf("%s\t%s\n", word, meaning ?: "");
}

static void offer_commands(void)
{
	for (const struct command *const *command = commands; *command; command++)
		cli_offer((*command)->name, (*command)->summary);
}

static void offer_options(const struct command *command)
{
	for (const struct cli_option *option = command->options; option->name; option++) {
		fputs("--", stdout);
		cli_offer(option->name, option->help);
	}
	cli_offer("--help", "show the options, with examples");
}

static void offer_value(const struct command *command, int key)
{
	offer_list(list_for(cli_find_option(command, key)->argument));
	if (command->offer)
		command->offer(key);
}

static void offer_operand(const struct command *command)
{
	if (strcmp(list_for(command->usage), "files") == 0)
		offer_list("files");
	else if (command->offer)
		command->offer(CLI_OPERAND);
}

/* The first word is the command's name. */
static void complete_command(const struct command *command, int count, char **words)
{
	int before = count - 1, key;
	bool has_ended = false;

	for (int i = 1; i < before; i++)
		has_ended |= strcmp(words[i], "--") == 0;
	while ((key = cli_next_option(command, before, words)) != -1 && key != ':')
		continue;
	if (key == ':')
		offer_value(command, optopt);
	else if (command->options_come_first && optind < before)
		offer_list("files");
	else if (*words[before] == '-' && !has_ended)
		offer_options(command);
	else if (command->options_come_first)
		offer_list("programs");
	else
		offer_operand(command);
}

void complete(int count, char **words)
{
	const struct command *command = cli_find_command(words[0]);

	if (count == 1 && *words[0] == '-') {
		cli_offer("--help", "list the commands");
		cli_offer("--version", "print the version");
	} else if (count == 1 || (count == 2 && strcmp(words[0], "help") == 0)) {
		offer_commands();
	} else if (command) {
		complete_command(command, count, words);
	}
}
