/* The names that someone who mistyped one may have meant. A zeroed set is empty. */
#pragma once

#include <stddef.h>

#include "base/error.h"

#define NEAR_MATCHES 5
#define NEAR_TOO_FAR 1000

struct near_matches {
	struct {
		unsigned distance;
		const char *name;
	} best[NEAR_MATCHES];
	size_t count;
};

/* Slips of the hand rank first, and then names that hold the typed one, the shortest first. */
unsigned near_distance(const char *typed, const char *name);

/* Keeps a pointer to the name if it is among the nearest. */
void near_consider(struct near_matches *near, unsigned distance, const char *name);

/* Appends them, if there are any, to the error's message. */
void near_suggest(const struct near_matches *near, struct error *err);
