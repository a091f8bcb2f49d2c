/*
 * A process that answers one request. Whatever reads a recording runs in one, so that it cannot
 * block or crash the server, can be stopped at once, and gives all its memory back.
 */
#pragma once

#include <sys/types.h>

#include "serve/folder.h"
#include "serve/request.h"

struct task {
	pid_t pid; /* 0 unless it is yet to be reaped */
	int answer_fd;
	struct outcome *outcome; /* shared with it; NULL until it is started */
};

/* earlier_list_fd holds an earlier answer to ROUTE_RECORDINGS, or is -1. */
int task_start(struct task *task, const struct request *request, const struct folder *folder,
	       int earlier_list_fd, struct error *err);

/* Once it has been reaped, with this status. Returns 0 if answer_fd holds the answer. */
int task_finish(struct task *task, int status, struct error *err);

/* Kills it if it still runs. The caller reaps it. */
void task_free(struct task *task);
