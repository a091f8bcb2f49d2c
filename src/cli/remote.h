/* --ssh, for the commands that have it, and their part on the host. */
#pragma once

#include "cli/cli.h"
#include "live/session.h"

/* Beyond any command's own. */
enum {
	OPTION_SSH = 2 * CLI_LONG_ONLY,
	OPTION_SUDO,
	OPTION_COLLECTOR,
	OPTION_SYMBOLS,
};

/* clang-format off */
#define REMOTE_OPTIONS									\
	{ OPTION_SSH, "ssh", "HOST", "do it on [USER@]HOST, which needs nothing installed" },	\
	{ OPTION_SUDO, "sudo", NULL, "with --ssh, as root there" },			\
	{ OPTION_COLLECTOR, "collector", "PATH", "with --ssh, send this build, for another CPU" }

#define SYMBOLS_OPTION									\
	{ OPTION_SYMBOLS, "symbols", "PATH", "with --ssh, debug files here (repeatable)" }
/* clang-format on */

/* As cli_parse(). With --ssh it also gives the session its hosts, each with its command line. */
int remote_parse(const struct command *command, int argc, char **argv, option_handler *handle,
		 void *context, struct session *session);

/* Logs in to each host, and asks the user what it must. */
int remote_connect(struct session *session, struct error *err);

/*
 * Runs a command that only describes a host. Returns 0 and its records, or an error, or the exit
 * status of a command that has said why it failed.
 */
int remote_describe(struct session *session, struct reader **out, struct error *err);

/* On a host, where a command sends its records in place of keeping or showing them. Else 0. */
extern int remote_records_fd;

/* Exits, but for the process that is to run a command line, which it returns. */
char **remote_serve(const char *place, int *argc);
