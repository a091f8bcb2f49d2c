/* A run on other hosts: one command on each, whose records become one recording here. */
#pragma once

#include "live/keep/keeper.h"
#include "live/watch.h"
#include "remote/host.h"

struct session_host {
	struct deploy_request request;
	host_words words; /* its command line. A sent file is one for --metrics. */
	bool launches;	  /* a program, which the run then lasts for */
	bool reads_input;
	bool times_calls; /* and so has to find functions by name */

	struct host connection;
	bool has_started;
};

/* Takes over the reader, which holds all that came since the last window. */
typedef void window_taker(void *context, struct reader *reader, struct time_range window);

struct session {
	ARRAY(struct session_host) hosts;
	struct debug_shelf *shelf;
	struct keep_options keep;
	window_taker *take_window; /* for `top` */
	void *context;

	struct output output;
	struct arena strings;

	/* Private. */
	struct watch watch;
	struct keeper *keeper; /* NULL if the whole run is kept */
	uint64_t step_due_ns;
	bool is_open, is_stopping, was_signalled;
	bool is_idle; /* nothing has moved for a moment */
	int rc;
	struct error err;
};

/*
 * The hosts must be connected. Takes over the signals that end a run, and returns once each
 * command has started. If one does not, the others are ended, no file is left, and the result is
 * an error or else that command's exit status; its own message has been passed on.
 */
int session_start(struct session *session, const char *path, struct error *err);

/*
 * Until the launched programs have ended or, without any, all the commands. Returns the first exit
 * status that is not 0, or an error if a host was lost or the file could not be written.
 */
int session_run(struct session *session, struct error *err);

/* Whether every command came to a good end that we did not ask for. */
bool session_ended_by_itself(struct session *session);

void session_free(struct session *session);
