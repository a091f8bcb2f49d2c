/* The options of `record` that make it a flight recorder. */
#pragma once

#include "base/error.h"
#include "live/keep/options.h"

int keep_take_duration(struct keep_options *keep, const char *value, struct error *err);
int keep_take_disk(struct keep_options *keep, const char *value, struct error *err);

/* After the last option, with that of -o. Exits on wrong usage. */
void keep_settle(struct keep_options *keep, const char *path);

/* Once the recording has begun: its bound, and how to ask for a save. */
void keep_announce(const struct keep_options *keep, const char *path);
