#include "base/near.h"

#include <ctype.h>
#include <errno.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>

#define LONGEST_COMPARED 96
#define SHORTEST_FRAGMENT 3
#define LONGEST_LIST 240 /* so that names of templates leave room for the remedy */

static bool same_letter(char a, char b)
{
	return tolower((unsigned char)a) == tolower((unsigned char)b);
}

/* Levenshtein's, in either case, with two neighbours swapped as one edit. */
static unsigned edit_distance(const char *typed, const char *name)
{
	size_t length = strlen(typed), name_length = strlen(name);
	unsigned rows[3][LONGEST_COMPARED + 1];

	if (length > LONGEST_COMPARED || name_length > 2 * length)
		return NEAR_TOO_FAR;
	for (size_t i = 0; i <= length; i++)
		rows[0][i] = i;
	for (size_t n = 1; n <= name_length; n++) {
		unsigned *row = rows[n % 3], *above = rows[(n - 1) % 3];

		row[0] = n;
		for (size_t i = 1; i <= length; i++) {
			row[i] = MIN(above[i - 1] + !same_letter(typed[i - 1], name[n - 1]),
				     MIN(above[i], row[i - 1]) + 1);
			if (i > 1 && n > 1 && same_letter(typed[i - 1], name[n - 2]) &&
			    same_letter(typed[i - 2], name[n - 1]))
				row[i] = MIN(row[i], rows[(n - 2) % 3][i - 2] + 1);
		}
	}
	return rows[name_length % 3][length];
}

unsigned near_distance(const char *typed, const char *name)
{
	const char *scope = strrchr(name, ':');
	size_t length = strlen(typed);
	unsigned allowed = 1 + length / 4;
	unsigned edits =
		MIN(edit_distance(typed, name), edit_distance(typed, scope ? scope + 1 : name));

	if (edits <= allowed)
		return edits;
	if (length >= SHORTEST_FRAGMENT && strcasestr(name, typed))
		return allowed + strlen(name) - length;
	return NEAR_TOO_FAR;
}

void near_consider(struct near_matches *near, unsigned distance, const char *name)
{
	size_t place = 0;

	if (distance >= NEAR_TOO_FAR)
		return;
	for (size_t i = 0; i < near->count; i++) {
		if (strcmp(near->best[i].name, name) == 0)
			return;
		place += near->best[i].distance <= distance;
	}
	if (place == NEAR_MATCHES)
		return;
	near->count = MIN(near->count + 1, NEAR_MATCHES);
	memmove(&near->best[place + 1], &near->best[place],
		(near->count - 1 - place) * sizeof(near->best[0]));
	near->best[place].distance = distance;
	near->best[place].name = name;
}

void near_suggest(const struct near_matches *near, struct error *err)
{
	char list[sizeof(err->message)] = "";

	for (size_t i = 0, length = 0; i < near->count; i++, length = strlen(list))
		if (!i || length + strlen(near->best[i].name) <= LONGEST_LIST)
			snprintf(list + length, sizeof(list) - length, "%s%s", i ? ", " : "",
				 near->best[i].name);
	if (near->count)
		error_set(err, ENOENT, "%s; near matches: %s", err->message, list);
}
