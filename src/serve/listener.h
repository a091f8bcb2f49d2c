/* The socket that the server listens on, and what a request must show to be let in. */
#pragma once

#include <limits.h>

#include "serve/request.h"

#define TOKEN_DIGITS 32

struct listener {
	int fd;
	const char *option; /* that gave the address, for errors */
	char *origin;	    /* http://HOST:PORT */
	char *url;	    /* with the token */
	struct access access;

	/* What `access` points to. */
	char *address;
	char token[TOKEN_DIGITS + 1];
	char hostname[HOST_NAME_MAX + 1];
};

/*
 * The address is HOST:PORT or either half; loopback and any free port by default. Fails with EINVAL
 * if it is badly written. Close it even after an error.
 */
int listener_open(struct listener *listener, const char *option, const char *address,
		  struct error *err);
void listener_close(struct listener *listener);
