/* A thread knows its id in its own PID namespace. This gives the id that we know it by. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include "base/table.h"

struct tids {
	pid_t pid;
	bool differ;
	struct table by_inner;
};

void tids_init(struct tids *tids, pid_t pid);

/* Returns 0 if the thread has gone and its id can no longer be told. */
pid_t tids_translate(struct tids *tids, pid_t inner_tid);

/* Frees what was remembered of the threads, which come and go. */
void tids_forget(struct tids *tids);
