/*
 * Messages and byte streams over the one connection to a host. Both ends run this, and it never
 * blocks. A channel's sender may be only so far ahead of its reader, so a program that ignores its
 * input, or a pager that holds up its output, delays neither the records nor a Ctrl-C.
 */
#pragma once

#include <poll.h>

#include "base/clock.h"
#include "recording/wire.h"

/* A connection can die without a word. The user's end speaks every second. */
#define LINK_SILENCE_NS (20 * NS_PER_S)

enum channel {
	CHANNEL_INPUT, /* the first three are numbered as their descriptors are */
	CHANNEL_OUTPUT,
	CHANNEL_ERRORS,
	CHANNEL_RECORDS,
	CHANNEL_COUNT,
};

enum message {
	MESSAGE_DATA,	 /* a channel's bytes; none for its end */
	MESSAGE_TAKEN,	 /* how many of them have been passed on */
	MESSAGE_REFUSED, /* the channel's reader has gone */

	MESSAGE_CLOCK, /* asks for the host's time, or gives it */
	MESSAGE_FILE,  /* a path and the bytes to put there */
	MESSAGE_RUN,   /* whether output is a terminal, and the command line; or that it runs */
	MESSAGE_STOP,  /* whether it was Ctrl-C */
	MESSAGE_EXIT,  /* the status, as a shell gives it */
};

/* Gets what the link does not handle itself, and the data of CHANNEL_RECORDS. */
typedef void message_handler(void *context, enum message message, struct wire body);

struct channel_end {
	int fd; /* -1 once closed */
	bool is_source;
	size_t in_flight;    /* a source's bytes that the peer has yet to pass on */
	byte_buffer waiting; /* a sink's */
	bool has_ended;
};

struct link {
	int in_fd, out_fd;
	bool is_broken;
	uint64_t heard_ns;
	struct channel_end ends[CHANNEL_COUNT];
	byte_buffer received, unsent;
	message_handler *handle;
	void *context;
};

#define LINK_FDS (CHANNEL_COUNT + 2)

/* The descriptors stay the caller's, and become non-blocking. SIGPIPE must be blocked. */
void link_init(struct link *link, int in_fd, int out_fd, message_handler *handle, void *context);

/* Each takes over the descriptor. */
void link_read_from(struct link *link, enum channel channel, int fd);
void link_write_to(struct link *link, enum channel channel, int fd);

/* The body may be NULL. */
void link_send(struct link *link, enum message message, const byte_buffer *body);
void link_send_number(struct link *link, enum message message, uint64_t number);

/* Has the peer close its end of the channel, so that whoever writes there fails. */
void link_refuse(struct link *link, enum channel channel);

/* Poll between these two. Once broken, it throws away what its sources give. */
void link_watch(const struct link *link, struct pollfd fds[LINK_FDS]);
void link_serve(struct link *link, const struct pollfd fds[LINK_FDS]);

/* After serving: a peer that has said nothing for so long is gone. */
void link_check_silence(struct link *link, uint64_t longest_ns);

/* Leaves what is unread to whoever reads next. */
void link_close_end(struct link *link, enum channel channel);

/* Sends what the sources hold now and ends them, even if a daemon keeps one open. */
void link_end_sources(struct link *link);

/* Whether all that has come has been passed on. */
bool link_is_drained(const struct link *link);

void link_free(struct link *link);
