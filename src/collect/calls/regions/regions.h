/*
 * Times the regions that a program has marked with whystall.h. It takes the --call queries that
 * name a region out of the options, so it comes before the sources that look for functions.
 */
#pragma once

#include "collect/source.h"

extern const struct source regions_source;

/* Without --call, only says that there are regions. Sampling would make slow calls of them. */
extern const struct source region_hint_source;
