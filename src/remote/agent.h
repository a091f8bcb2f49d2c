/*
 * whystall on a host. It forks a worker, which runs the user's command as if typed there, and
 * carries the worker's streams over the connection. If that goes, the worker is ended as by
 * SIGTERM.
 */
#pragma once

#include "base/array.h"
#include "base/error.h"

struct agent_job {
	ARRAY(char *) words; /* the host's name as the user gave it, the command line, and NULL */
	const char *files;   /* the folder of those that were sent, or NULL */
	int records_fd;
	struct arena strings;
};

/*
 * Serves the connection on standard input and output. Files that are sent go in a new folder in
 * `place`. Returns 1 in the worker, with its job; otherwise 0 or an error, when all is over.
 */
int agent_serve(struct agent_job *job, const char *place, const char *cpu_id, struct error *err);
