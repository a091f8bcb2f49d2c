#include "base/near.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>

#define LONGEST_COMPARED 96
#define SHORTEST_FRAGMENT 3

/* Levenshtein's, in either case. */
static unsigned edit_distance(const char *typed, const char *name)
{
	size_t length = strlen(typed);
	unsigned row[LONGEST_COMPARED + 1];

	if (length > LONGEST_COMPARED || strlen(name) > 2 * length)
		return NEAR_TOO_FAR;
	for (size_t i = 0; i <= length; i++)
		row[i] = i;
	for (; *name; name++) {
		unsigned diagonal = row[0]++;

		for (size_t i = 1; i <= length; i++) {
			unsigned replaced = diagonal + (tolower((unsigned char)typed[i - 1]) !=
							tolower((unsigned char)*name));

			diagonal = row[i];
			row[i] = MIN(replaced, MIN(row[i], row[i - 1]) + 1);
		}
	}
	return row[length];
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
		snprintf(list + length, sizeof(list) - length, "%s%s", i ? ", " : "",
			 near->best[i].name);
	if (near->count)
		error_set(err, ENOENT, "%s; near matches: %s", err->message, list);
}
