#include "base/units.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/array.h"

static const struct figure unknown = { "-" };

static struct figure scale(double value, const char *const *prefixes, size_t count,
			   const char *unit)
{
	struct figure figure;
	size_t step = 0;

	if (isnan(value))
		return unknown;
	for (; value >= 999.5 && step + 1 < count; step++)
		value /= 1000;

	int decimals = value < 9.995 ? 2 : value < 99.95;

	if (!step && value == floor(value))
		decimals = 0;
	snprintf(figure.text, sizeof(figure.text), "%.*f%s%s%s", decimals, value,
		 *prefixes[step] || *unit ? " " : "", prefixes[step], unit);
	return figure;
}

struct figure units_time(double ns)
{
	static const char *const prefixes[] = { "n", "u", "m", "" };

	return scale(ns, prefixes, LENGTH(prefixes), "s");
}

struct figure units_scaled(double value, const char *unit)
{
	static const char *const prefixes[] = { "", "k", "M", "G", "T" };

	return scale(value, prefixes, LENGTH(prefixes), unit);
}

struct figure units_count(uint64_t count)
{
	struct figure figure = { 0 };
	char digits[24];
	int length = snprintf(digits, sizeof(digits), "%" PRIu64, count);
	char *end = figure.text;

	for (int i = 0; i < length; i++) {
		if (i && (length - i) % 3 == 0)
			*end++ = ',';
		*end++ = digits[i];
	}
	return figure;
}

struct figure units_percent(double pct)
{
	struct figure figure;

	if (isnan(pct))
		return unknown;
	if (pct > 0 && pct < 0.05)
		return (struct figure){ "<0.1%" };
	if (pct < 100 && pct >= 99.95)
		return (struct figure){ ">99.9%" };
	snprintf(figure.text, sizeof(figure.text), "%.*f%%", pct != 0 && pct != 100, pct);
	return figure;
}
