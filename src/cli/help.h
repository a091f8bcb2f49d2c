/* What the tables of commands and options say to someone who asks, or who mistypes. */
#pragma once

#include "cli/cli.h"

void help_overview(void);
void help_command(const struct command *command);

/* These set the error, with what may have been meant. */
void help_unknown_command(const char *typed, struct error *err);

/* `letter` is the unknown one in a word of short options, or else 0. */
void help_unknown_option(const struct command *command, const char *word, int letter,
			 struct error *err);
