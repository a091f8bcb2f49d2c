/*
 * Creating, replacing and removing files where someone else may have planted a link.
 *
 * Paths are walked here, a name at a time. Links of our own, of root and of whoever ran sudo are
 * followed. Another user's is followed only if it ends in a folder, and on a file, of that user's.
 * Each function returns a negative errno on failure.
 */
#pragma once

#include "base/error.h"

/* A new file for us alone, to read and write. -EEXIST if the name is taken, even by a link. */
int place_create(const char *path, struct error *err);

/* Opens for writing, as a shell's > would. */
int place_overwrite(const char *path, struct error *err);

/* These act on a link itself. */
int place_rename(const char *from, const char *to, struct error *err);
int place_remove(const char *path, struct error *err);
