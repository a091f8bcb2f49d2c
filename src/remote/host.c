#include "remote/host.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#define ASK_EVERY_NS NS_PER_S
/* Someone who has pressed Ctrl-C will not wait long for a host that says nothing. */
#define SILENCE_ONCE_STOPPED_NS (4 * NS_PER_S)
#define FILE_BLOCK_BYTES 65536

static void ask_clock(struct host *host)
{
	host->is_asking = true;
	host->asked_ns = clock_now_ns();
	link_send(&host->link, MESSAGE_CLOCK, NULL);
}

static void take_clock(struct host *host, uint64_t host_ns)
{
	host->is_asking = false;
	if (offset_take(&host->offset, host->asked_ns, host_ns, clock_now_ns()))
		ask_clock(host);
	else if (host->state == HOST_CONNECTED)
		host->state = HOST_READY;
	else if (host->state == HOST_EXITED)
		host->state = HOST_FINISHED;
}

static int shared(int fd)
{
	return fcntl(fd, F_DUPFD_CLOEXEC, 0);
}

static void take_message(void *context, enum message message, struct wire body)
{
	struct host *host = context;

	if (message == MESSAGE_DATA) {
		relay_put(&host->relay, body);
	} else if (message == MESSAGE_CLOCK && host->is_asking) {
		take_clock(host, wire_take_number(&body));
	} else if (message == MESSAGE_RUN && !host->link.ends[CHANNEL_INPUT].is_source) {
		link_read_from(&host->link, CHANNEL_INPUT,
			       host->reads_input ? shared(STDIN_FILENO) : -1);
	} else if (message == MESSAGE_EXIT) {
		host->status = (uint8_t)wire_take_number(&body);
		host->state = HOST_EXITED;
		if (!host->is_asking)
			ask_clock(host);
	}
}

int host_connect(struct host *host, const struct deploy_request *request,
		 const struct deploy_user *user, struct error *err)
{
	int rc = deploy(&host->ssh, request, user, host->cpu_id, err);

	if (rc < 0)
		ssh_close(&host->ssh, false);
	else
		link_init(&host->link, host->ssh.from_fd, host->ssh.to_fd, take_message, host);
	return rc;
}

int host_send_file(struct host *host, const char *path, int fd, struct error *err)
{
	byte_buffer body = { 0 };
	char block[FILE_BLOCK_BYTES];
	ssize_t got;

	wire_put_string(&body, path);
	for (off_t at = 0; (got = pread(fd, block, sizeof(block), at)) > 0; at += got)
		wire_put_bytes(&body, block, got);

	int rc = got < 0 ? error_errno(err, "cannot read %s", path) : 0;
	if (rc == 0)
		link_send(&host->link, MESSAGE_FILE, &body);
	array_free(&body);
	return rc;
}

void host_run(struct host *host, const host_words *words, bool reads_input)
{
	byte_buffer body = { 0 };

	wire_put_number(&body, isatty(STDOUT_FILENO));
	array_each(word, words) {
		wire_put_number(&body, word->is_sent_file);
		wire_put_string(&body, word->text);
	}
	link_write_to(&host->link, CHANNEL_OUTPUT, shared(STDOUT_FILENO));
	link_write_to(&host->link, CHANNEL_ERRORS, shared(STDERR_FILENO));
	link_send(&host->link, MESSAGE_RUN, &body);
	array_free(&body);
	host->reads_input = reads_input;
	host->state = HOST_RUNNING;
}

void host_stop(struct host *host, bool by_keyboard)
{
	host->was_stopped = true;
	if (host->state == HOST_RUNNING)
		link_send_number(&host->link, MESSAGE_STOP, by_keyboard);
}

void host_watch(struct host *host, struct pollfd fds[HOST_FDS])
{
	if (!host_is_over(host) && !host->is_asking &&
	    clock_now_ns() - host->asked_ns >= ASK_EVERY_NS) {
		/* Silence counts from when there was something to answer. */
		host->link.heard_ns = clock_now_ns();
		ask_clock(host);
	}
	link_watch(&host->link, fds);
	fds[LINK_FDS] = (struct pollfd){ host->ssh.pid ? host->ssh.errors_fd : -1, POLLIN, 0 };
}

void host_serve(struct host *host, const struct pollfd fds[HOST_FDS])
{
	struct link *link = &host->link;

	if (fds[LINK_FDS].revents)
		ssh_pass_errors(&host->ssh);
	link_serve(link, fds);
	link_check_silence(link, host->was_stopped ? SILENCE_ONCE_STOPPED_NS : LINK_SILENCE_NS);
	if (link->is_broken && !host_is_over(host))
		host->state = host->state == HOST_EXITED ? HOST_FINISHED : HOST_LOST;
	if (host_is_over(host) && host->ssh.pid) {
		link->is_broken = true;
		link_close_end(link, CHANNEL_INPUT);
		ssh_close(&host->ssh, host->state == HOST_FINISHED);
	}
}

void host_close(struct host *host)
{
	ssh_close(&host->ssh, true);
	link_free(&host->link);
	relay_free(&host->relay);
}
