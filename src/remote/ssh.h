/* The user's own ssh, running a shell on a host. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include "base/error.h"

/* Starts each line that is meant for us, since a login script may print anything. */
#define SSH_MARK "@whystall@ "

struct ssh_line {
	char text[1024];
	size_t length;
};

/* A zeroed one is closed. */
struct ssh {
	const char *host;
	pid_t pid;
	int to_fd, from_fd;
	int errors_fd; /* -1 at its end */

	struct ssh_line output, errors;
	bool was_refused, has_strange_key;
};

int ssh_open(struct ssh *ssh, const char *host, struct error *err);

/* A failure to send shows in the next ssh_hear(). */
void ssh_send(struct ssh *ssh, const void *bytes, size_t size);

/* Waits for a marked line on either stream, and gives the rest of it. NULL if ssh ends first. */
char *ssh_hear(struct ssh *ssh);

/* Passes on to our standard error what ssh has to say. */
void ssh_pass_errors(struct ssh *ssh);

/* Waits for an ssh whose output has ended, and says why it did. -EACCES is a refused login. */
int ssh_explain_end(struct ssh *ssh, struct error *err);

/* With patience, ssh has a moment to end by itself. */
void ssh_close(struct ssh *ssh, bool with_patience);
