/*
 * Reaching files that the target names. A path may lead to a FIFO or a device, and merely opening
 * those can block or act. So a file is first held by an O_PATH handle, which does neither, and is
 * opened through the handle only once it is known to be a regular file.
 */
#pragma once

#include <stdbool.h>
#include <sys/stat.h>

struct located {
	int handle;
	struct stat status;
};

/* Finds a regular file. The flags are 0 or O_NOFOLLOW. On success the caller owns the handle. */
bool locate_path(struct located *file, int flags, const char *path, ...)
	__attribute__((format(printf, 3, 4)));

/* Trades the handle for a descriptor that can be read, or -1. */
int locate_open(struct located *file);

/* Finds a regular file and opens it, or gives -1. */
int locate_open_path(const char *path);

/* The owner of a file, and so of the paths that are written in it. Zeroed, it is root. */
struct author {
	uid_t user;
	gid_t group;
};

#define AUTHOR_UNKNOWN ((struct author){ 65534, 65534 }) /* nobody */

/*
 * As locate_open_path(), but root lends the author none of its rights: the file must be the
 * author's, or one that the author can read. Empty files, as all of /proc's are, are left alone.
 */
int locate_open_for(struct author author, const char *path);
