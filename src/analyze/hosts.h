/* Finding one host in a recording of several. A reader only ever shows one. */
#pragma once

#include "recording/reader.h"

bool host_is_named(struct reader *reader, const char *name);

/* Replaces the reader with one of the named host. With a NULL name there must be only one. */
int host_choose(struct reader **reader, const char *name, struct error *err);
