/* `report` given several recordings: the curve of their rates against their cores. */
#pragma once

#include "cli/input.h"

/* Whether there are several, and all are recordings. */
bool scaling_is_asked(int argc, char **argv);

/* Builds input->report. Exits on wrong usage. */
int scaling_load(struct input *input, int argc, char **argv, struct error *err);
