/* What the commands share: their table of options, their messages and their exit statuses. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/types.h>

#include "base/error.h"

#define EXIT_USAGE 2

/* packaging/tables.py reads these two out of the program, so add fields only at their ends. */
struct cli_option {
	int key; /* its letter, or CLI_LONG_ONLY and above for an option with none */
	const char *name;
	const char *argument; /* NULL if it takes none; complete.c knows FILE, PID and the like */
	const char *help;
};

#define CLI_LONG_ONLY 256

struct command {
	const char *name;
	const char *summary;
	const char *usage;
	const struct cli_option *options; /* ends with a zeroed one */
	const char *examples;
	bool options_come_first; /* the rest of the line is another program's */
	int usage_status;	 /* for a mistake on the command line */
	int (*run)(int argc, char **argv);
	const char *details; /* whole sentences for --help and the manual, in lines of 80 columns */

	/* May be NULL. Gives cli_offer() each word that an option, or CLI_OPERAND, takes. */
	void (*offer)(int key);
};

#define CLI_OPERAND 0

extern const struct command *const commands[]; /* ends with NULL */

extern const struct command record_command, report_command, export_command, demo_command;
extern const struct command check_command, pcie_command;
extern const struct command explain_command, serve_command;
extern const struct command squeeze_command, top_command;

/* Returns 0 or a negative errno. */
typedef int option_handler(void *context, int key, const char *value, struct error *err);

/*
 * Gives each option to the handler, and returns the index of the first other argument.
 * Exits after --help or a mistake.
 */
int cli_parse(const struct command *command, int argc, char **argv, option_handler *handle,
	      void *context);

/* getopt_long() on the command's table. It gives ':' for a missing value. */
int cli_next_option(const struct command *command, int argc, char **argv);

/* Either is NULL if there is none. */
const struct command *cli_find_command(const char *name);
const struct cli_option *cli_find_option(const struct command *command, int key);

/* One word for the shell to complete with. What it means may be NULL. */
void cli_offer(const char *word, const char *meaning);

_Noreturn void cli_usage_error(const struct command *command, const char *format, ...)
	__attribute__((format(printf, 2, 3)));

/* Values of options. Each checks the range and trailing junk. */
int cli_seconds(const char *option, const char *value, double *seconds, struct error *err);
int cli_duration(const char *value, double *seconds, struct error *err); /* of -d */
int cli_time(const char *option, const char *value, uint64_t most_ns, uint64_t *ns,
	     struct error *err);
int cli_integer(const char *option, const char *value, long least, long most, long *number,
		struct error *err);
int cli_pid(const char *value, pid_t *pid, struct error *err);

/* For an output that can only be a file. It warns that - is no exception. */
const char *cli_file_name(const char *option, const char *value);

/* One line on standard error, safe for a terminal. */
void cli_say(const char *format, ...) __attribute__((format(printf, 1, 2)));
void cli_print_error(const struct error *err);

/* From now on, each of those lines names this host. */
void cli_speak_for(const char *host);

/* Whether there is a terminal to ask on, and whether the user there says yes. */
bool cli_can_ask(void);
bool cli_agrees(const char *question);

/* Closes a stream that was written to, and reports any write that failed. */
int cli_finish_output(FILE *out, const char *name, struct error *err);
