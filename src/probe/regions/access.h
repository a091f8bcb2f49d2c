/*
 * A program attaches the segment with its own user's rights, and whoever can attach it can run code
 * in the program. That must not be a way for the user's other processes to become root.
 */
#pragma once

#include "probe/permission.h"

enum access {
	ACCESS_REFUSED,
	ACCESS_UNTIL_ATTACHED, /* the user has no other process now, but may have later */
	ACCESS_LASTING,
};

/* How long the process's user may own the segment. Sets err if not at all. */
enum access access_for(pid_t pid, const struct credentials *theirs, struct error *err);

/* The inode of a process's namespace of that kind, such as "ipc"; 0 if it is hidden or gone. */
ino_t namespace_of(pid_t pid, const char *kind);
