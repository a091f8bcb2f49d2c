/*
 * `whystall serve`. One thread waits for everything and never reads a recording: tasks do that,
 * and jobs record. Having one thread is also what makes it safe to fork them.
 */
#pragma once

#include "serve/folder.h"
#include "serve/listener.h"

struct server;

/* Both must outlive it. From here on, Ctrl-C, SIGTERM and SIGHUP wait for server_run(). */
int server_open(struct server **out, const struct listener *listener, const struct folder *folder,
		struct error *err);

/* Answers until one of those signals. Returns how many recordings are still running. */
size_t server_run(struct server *server);

/* Ends them gently, and waits. */
void server_close(struct server *server);
