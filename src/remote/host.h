/* Our end of the connection to one host, from the login to the exit of the command there. */
#pragma once

#include "remote/deploy.h"
#include "remote/link.h"
#include "remote/offset.h"
#include "remote/relay.h"

enum host_state {
	HOST_CONNECTED,
	HOST_READY,   /* its clock has been compared with ours */
	HOST_RUNNING, /* its command has been sent */
	HOST_EXITED,  /* and its clock is being compared a last time */
	HOST_FINISHED,
	HOST_LOST,
};

struct host_word {
	const char *text;
	bool is_sent_file; /* it is the path given to host_send_file(), or a folder above that */
};

typedef ARRAY(struct host_word) host_words;

/* A zeroed one is closed. */
struct host {
	enum host_state state;
	int status; /* of its command */
	char cpu_id[DEPLOY_CPU_ID_BYTES];
	struct clock_offset offset;
	struct relay relay;
	struct link link;

	/* Private. */
	struct ssh ssh;
	uint64_t asked_ns; /* for its clock */
	bool is_asking, was_stopped, reads_input;
};

#define HOST_FDS (LINK_FDS + 1)

/* Gives -EACCES if the login was refused, and may then be tried again. */
int host_connect(struct host *host, const struct deploy_request *request,
		 const struct deploy_user *user, struct error *err);

/* The path, which starts with a slash, is within a folder there that goes with the run. */
int host_send_file(struct host *host, const char *path, int fd, struct error *err);

/* The command's output and errors become ours, and it may read our input. */
void host_run(struct host *host, const host_words *words, bool reads_input);

void host_stop(struct host *host, bool by_keyboard);

/* Poll between these two, for a second at most. Its records gather in the relay. */
void host_watch(struct host *host, struct pollfd fds[HOST_FDS]);
void host_serve(struct host *host, const struct pollfd fds[HOST_FDS]);

static inline bool host_is_over(const struct host *host)
{
	return host->state >= HOST_FINISHED;
}

void host_close(struct host *host);
