/* The recordings that the server was asked to make. Each is a run of `whystall record`. */
#pragma once

#include <poll.h>
#include <sys/types.h>

#include "base/array.h"
#include "serve/folder.h"

typedef ARRAY(struct pollfd) poll_list;

/* Zeroed and given a folder, it has none. */
struct jobs {
	const struct folder *folder;
	ARRAY(struct job *) all; /* oldest first */
	unsigned started;
};

/* The body is a request's. On success, describes the new job in `answer`. */
int jobs_start(struct jobs *jobs, const char *body, size_t size, json_t *answer, struct error *err);

/* As Ctrl-C would, so a second time skips a wait. */
int jobs_stop(struct jobs *jobs, const char *id, json_t *answer, struct error *err);
void jobs_stop_all(struct jobs *jobs);

void jobs_list(const struct jobs *jobs, json_t *answer);
size_t jobs_running(const struct jobs *jobs);

/* Adds what to wait on. Then jobs_read() takes any output that has come. */
void jobs_watch(const struct jobs *jobs, poll_list *fds);
void jobs_read(struct jobs *jobs);

/* For every child that is reaped, whether or not it is a job. */
void jobs_reaped(struct jobs *jobs, pid_t pid, int status);

void jobs_free(struct jobs *jobs);
