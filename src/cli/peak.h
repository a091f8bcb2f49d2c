#pragma once

#include "cli/cli.h"

extern const struct command peak_command;

/* Says on a terminal what measuring the peak is about to do. */
void peak_warn(void);
