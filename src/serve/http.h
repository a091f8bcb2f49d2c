/* Connections, and each request's way from its first byte to its answer. */
#pragma once

#include "serve/jobs.h"
#include "serve/listener.h"

struct http;

/* It serves the jobs' folder. */
int http_open(struct http **out, const struct listener *listener, struct jobs *jobs,
	      struct error *err);

/* Adds what to wait on, and returns for how many milliseconds at most, or -1. */
int http_watch(struct http *http, poll_list *fds);

/* For every child that is reaped, whether or not it is a task. */
void http_reaped(struct http *http, pid_t pid, int status);

/* Does whatever can be done without waiting. */
void http_advance(struct http *http);

/* Kills the tasks, and leaves reaping them to the caller. */
void http_close(struct http *http);
