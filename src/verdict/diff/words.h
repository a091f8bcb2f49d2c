/* A comparison's figures, for people. */
#pragma once

#include "analyze/diff/diff.h"

struct figure say_value(const struct diff_figure *figure, enum when when);

/* In the unit of the figure's change, without a sign: "9.3%", "4.1 points". */
struct figure say_amount(const struct diff_figure *figure, double change);

/* "+9.3%", "-4.1 points", "x12", "from 0". */
struct figure say_change(const struct diff_figure *figure);

/* For a sentence: "the p99 of parse". */
const char *say_figure(struct arena *memory, const struct diff_figure *figure);

/* "the rate fell 9.3%, from 4.61 Mpps to 4.18 Mpps (noise 1.2%)" */
const char *say_movement(struct arena *memory, const struct diff_figure *figure);

/* The text as a sentence: with a full stop, and a capital unless it starts with a name. */
const char *say_sentence(struct arena *memory, const char *text);
