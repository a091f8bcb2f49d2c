/* A comparison, for people and for scripts. docs/diff.md lists the JSON's keys. */
#pragma once

#include <stdio.h>

#include "verdict/diff/gates.h"

/* Without `all`, lesser figures and functions that did not move are left out. */
void diff_text_write(FILE *out, const struct conclusion *conclusion, const gate_list *gates,
		     bool all);
void diff_json_write(FILE *out, const struct conclusion *conclusion, const gate_list *gates);

/* Both call trees in one flame graph, coloured by the functions that moved. */
void diff_flame_write(FILE *out, const struct diff *diff);
