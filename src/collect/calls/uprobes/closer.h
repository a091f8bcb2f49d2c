/*
 * Closing a uprobe waits for the kernel's grace periods, ten milliseconds or more, in which a busy
 * thread can fill its ring. So other threads of ours do it, a few at once since the waits overlap.
 */
#pragma once

#include "collect/calls/uprobes/thread.h"

/* A zeroed closer is idle. */
struct closer {
	ARRAY(struct closing *) jobs;
};

/* Takes the descriptors, and frees the list. */
void closer_start(struct closer *closer, fd_list *fds);

/* How many are yet to be closed. */
size_t closer_pending(struct closer *closer);

/* Waits for them all. */
void closer_finish(struct closer *closer);
