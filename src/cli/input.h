/* What the commands that read a recording share: the options that select from it, and loading. */
#pragma once

#include "analyze/report.h"
#include "cli/cli.h"

enum {
	OPTION_FROM = CLI_LONG_ONLY,
	OPTION_TO,
	OPTION_THREAD,
	OPTION_AFTER_SELECTION, /* where a command's own keys start */
};

/* clang-format off */
#define SELECTION_OPTIONS								\
	{ OPTION_FROM, "from", "SECONDS", "start this far into the recording" },	\
	{ OPTION_TO, "to", "SECONDS", "stop this far into it" },			\
	{ OPTION_THREAD, "thread", "TID|NAME", "only this thread (repeatable)" }
/* clang-format on */

struct input {
	struct selection selection;
	struct reader *reader;
	struct report report;
};

/* Handles SELECTION_OPTIONS. */
int input_option(struct input *input, int key, const char *value, struct error *err);

/* Builds the report from the one recording that the arguments must name. Exits on wrong usage. */
int input_load(struct input *input, const struct command *command, int argc, char **argv,
	       struct error *err);

void input_free(struct input *input);
