/*
 * What an HTTP request asks for, and whether it may. These are pure functions of its bytes.
 * docs/serve.md lists the routes, which scripts depend on.
 */
#pragma once

#include "analyze/report.h"

#define REQUEST_MOST_BODY_BYTES 65536

enum route {
	ROUTE_PAGE,
	ROUTE_RECORDINGS,
	ROUTE_REPORT,
	ROUTE_DATA,
	ROUTE_PROCESSES,
	ROUTE_JOBS,
	ROUTE_START,
	ROUTE_STOP,
};

/* As it came. A header that is absent is NULL. */
struct request_head {
	const char *method;
	const char *target; /* the path and the query, not yet decoded */
	const char *host;
	const char *origin;
	const char *content_length;
};

struct access {
	const char *token;
	bool is_loopback;
	const char *names[2]; /* what Host may say besides an address or localhost; or NULL */
};

struct request {
	enum route route;
	const char *subject; /* the name of a file, with no folder in it, or a job's id */
	struct selection selection;
	char *text; /* which those point into */
};

/* Fails with EACCES unless it has the token and is from our own page or none. Free it anyway. */
int request_parse(struct request *request, const struct request_head *head,
		  const struct access *access, struct error *err);
void request_free(struct request *request);

/* What stands in a path for this name. The caller frees it. */
char *request_escape(const char *name);

/* Splits HOST, HOST:PORT or [HOST]:PORT in place. The port is "" if there is none. */
bool request_split_address(char *address, char **host, char **port);

/* Whether it is such an address, in numbers. */
bool request_is_loopback(const char *host);

static inline bool request_is_analysis(const struct request *request)
{
	return request->route == ROUTE_REPORT || request->route == ROUTE_DATA;
}
