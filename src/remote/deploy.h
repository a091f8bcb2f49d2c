/* Gets whystall onto a host, unless it is there already, and starts it as the agent. */
#pragma once

#include "remote/ssh.h"

/* How whoever is in charge of the terminal hears of it, and is asked. */
struct deploy_user {
	void (*copying)(const char *host, const char *folder, size_t bytes);
	/* For sudo. NULL if there is none to be had. It is wiped after use. */
	char *(*password)(const char *host);
};

struct deploy_request {
	const char *host;
	const char *collector; /* see bundle_gather() */
	bool sudo;
};

#define DEPLOY_CPU_ID_BYTES 64

/* On success the agent is at the other end. Close the ssh either way. */
int deploy(struct ssh *ssh, const struct deploy_request *request, const struct deploy_user *user,
	   char cpu_id[DEPLOY_CPU_ID_BYTES], struct error *err);
