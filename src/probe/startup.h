/* Holding a launched program once it is loaded, before any of its own code has run. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include "base/error.h"

struct startup;

/*
 * Call this while the child waits to exec. After each exec, once the libraries are mapped and
 * relocated and before their constructors run, loaded() is called on another thread of ours while
 * the program waits. It may open memory, areas, searches and patchers, which can be used from any
 * thread afterwards. It returns true to let the program go for good, or false to be called again
 * after the next exec, as for a wrapper such as taskset. Children are not followed.
 */
int startup_follow(struct startup **out, pid_t pid, bool (*loaded)(void *context), void *context,
		   struct error *err);

/* True from an exec until loaded() has returned. Meanwhile, leave the process to loaded(). */
bool startup_is_loading(const struct startup *startup);

/*
 * Stops following, waits for a loaded() that is under way, and frees. Call it before the child is
 * reaped, and before anything but loaded() opens an area in it or patches it. Accepts NULL.
 */
void startup_end(struct startup *startup);
