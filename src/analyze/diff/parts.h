/* The steps of diff_build(). */
#pragma once

#include "analyze/diff/diff.h"

/*
 * The chance of a false alarm in one comparison of like runs. Each is shared out among all the
 * tests of its kind, so that more figures do not mean more alarms.
 */
#define DECIDING_RISK 0.02
#define FUNCTIONS_RISK 0.01
#define OTHER_RISK 0.01

/* side.c: takes the figures and functions of its report, and of each slice of it. */
int side_measure(struct diff *diff, enum when when, struct error *err);

/* functions.c */
struct diff_function *functions_get(struct diff_functions *functions,
				    const struct function *function);
void functions_compare(struct diff *diff);

/* tree.c */
void tree_merge(struct diff *diff);

/* setup.c */
void setup_compare(struct diff *diff);
