/*
 * Reaching files that the target names. A path may lead to a FIFO or a device, and merely opening
 * those can block or act. So a file is first held by an O_PATH handle, which does neither, and is
 * opened through the handle only once it is known to be a regular file.
 */
#pragma once

#include <stdbool.h>
#include <sys/stat.h>

#include "symbols/maps.h"

struct located {
	int handle;
	struct stat status;
};

/* Finds a regular file. The flags are 0 or O_NOFOLLOW. On success the caller owns the handle. */
bool locate_path(struct located *file, int flags, const char *path, ...)
	__attribute__((format(printf, 3, 4)));

/* Finds the very file that is mapped, by its path as we see it. This needs no living process. */
bool locate_by_name(struct located *file, const struct mapping *mapping);

/* Finds it through the process, which works in containers and for deleted files. */
bool locate_by_process(struct located *file, pid_t pid, const struct mapping *mapping);

/* Trades the handle for a descriptor that can be read, or -1. */
int locate_open(struct located *file);

/* Finds a regular file and opens it, or gives -1. */
int locate_open_path(const char *path);
