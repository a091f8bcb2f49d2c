#include "verdict/diff/words.h"

#include <stdio.h>

#define FACTOR_FROM_PCT 200
#define NO_CHANGE 0.005 /* it would be rounded to 0 */

#define FIGURE(...)                                                        \
	({                                                                 \
		struct figure figure_;                                     \
		snprintf(figure_.text, sizeof(figure_.text), __VA_ARGS__); \
		figure_;                                                   \
	})

struct figure say_value(const struct diff_figure *figure, enum when when)
{
	double value = figure->sides[when].value;

	switch (figure->type->unit) {
	case UNIT_PCT:
		return value > 0 && value < 1 ? FIGURE("%.2g%%", value) : units_percent(value);
	case UNIT_NS:
		return units_time(value);
	case UNIT_PPS:
		return units_scaled(value, "pps");
	case UNIT_PER_S:
		return units_scaled(value, "/s");
	case UNIT_BYTES_PER_S:
		return units_scaled(value, "B/s");
	default:
		return units_scaled(value, "");
	}
}

struct figure say_amount(const struct diff_figure *figure, double change)
{
	double size = fabs(change);

	if (!isfinite(size))
		return FIGURE("-");
	return FIGURE("%.*f%s", size < 0.995 && size > 0 ? 2 : size < 99.95, fmin(size, 1e9),
		      figure->type->unit == UNIT_PCT ? " points" : "%");
}

struct figure say_change(const struct diff_figure *figure)
{
	double change = figure->change;

	if (fabs(change) < NO_CHANGE)
		return FIGURE("none");
	if (isinf(change))
		return FIGURE("from 0");
	if (change >= FACTOR_FROM_PCT && figure->type->unit != UNIT_PCT)
		return FIGURE("x%.3g", 1 + change / 100);
	return FIGURE("%s%.30s", change > 0 ? "+" : "-", say_amount(figure, change).text);
}

const char *say_figure(struct arena *memory, const struct diff_figure *figure)
{
	const char *name = figure->type->label;

	if (figure->measure == MEASURE_TOPDOWN)
		return figure->subject;
	if (*figure->subject)
		name = arena_printf(memory, "%s of %s", name, figure->subject);
	if (*figure->detail)
		name = arena_printf(memory, "%s (%s)", name, figure->detail);
	return figure->type->decides ? arena_printf(memory, "the %s", name) : name;
}

const char *say_movement(struct arena *memory, const struct diff_figure *figure)
{
	const char *by = "", *noise = "";

	if (figure->type->unit != UNIT_PCT && figure->change < FACTOR_FROM_PCT)
		by = arena_printf(memory, " %s,", say_amount(figure, figure->change).text);
	if (figure->is_tested && isfinite(figure->noise))
		noise = arena_printf(memory, " (noise %s)", say_amount(figure, figure->noise).text);
	return arena_printf(memory, "%s %s%s from %s to %s%s", say_figure(memory, figure),
			    figure->change > 0 ? "rose" : "fell", by,
			    say_value(figure, BEFORE).text, say_value(figure, AFTER).text, noise);
}

const char *say_sentence(struct arena *memory, const char *text)
{
	char *sentence = arena_printf(memory, "%s.", text);

	if (strncmp(sentence, "the ", strlen("the ")) == 0)
		*sentence = 'T';
	return sentence;
}
