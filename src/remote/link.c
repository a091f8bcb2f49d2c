#include "remote/link.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/param.h>
#include <unistd.h>

#define WINDOW_BYTES ((size_t)1 << 20)
/* A source goes a second window ahead as it ends. A peer that sends more is not whystall. */
#define MOST_WAITING_BYTES (4 * WINDOW_BYTES)
#define BLOCK_BYTES ((size_t)64 << 10)
#define MOST_MESSAGE_BYTES ((size_t)256 << 20)

struct message_header {
	uint16_t message;
	uint16_t channel;
	uint32_t bytes;
};

void link_init(struct link *link, int in_fd, int out_fd, message_handler *handle, void *context)
{
	*link = (struct link){ in_fd, out_fd, .heard_ns = clock_now_ns(), .handle = handle,
			       .context = context };
	for (int channel = 0; channel < CHANNEL_COUNT; channel++)
		link->ends[channel].fd = -1;
	fcntl(in_fd, F_SETFL, O_NONBLOCK);
	fcntl(out_fd, F_SETFL, O_NONBLOCK);
}

static bool is_ready(int fd, short events)
{
	return poll(&(struct pollfd){ fd, events, 0 }, 1, 0) > 0;
}

static bool is_passing(int code)
{
	return code == EAGAIN || code == EINTR;
}

static void flush(struct link *link)
{
	ssize_t sent = link->is_broken
			       ? (ssize_t)link->unsent.count
			       : write(link->out_fd, link->unsent.items, link->unsent.count);

	/* A peer that has gone may have said more, so it is reading that finds the link broken. */
	if (sent < 0)
		sent = is_passing(errno) ? 0 : (ssize_t)link->unsent.count;
	wire_drop_first(&link->unsent, sent);
}

static void put(struct link *link, enum message message, enum channel channel, const void *bytes,
		size_t size)
{
	struct message_header header = { message, channel, size };

	wire_put_bytes(&link->unsent, &header, sizeof(header));
	wire_put_bytes(&link->unsent, bytes, size);
	flush(link);
}

static void put_number(struct link *link, enum message message, enum channel channel,
		       uint64_t number)
{
	byte_buffer body = { 0 };

	wire_put_number(&body, number);
	put(link, message, channel, body.items, body.count);
	array_free(&body);
}

void link_send(struct link *link, enum message message, const byte_buffer *body)
{
	put(link, message, 0, body ? body->items : NULL, body ? body->count : 0);
}

void link_send_number(struct link *link, enum message message, uint64_t number)
{
	put_number(link, message, 0, number);
}

static void close_end(struct channel_end *end)
{
	if (end->fd >= 0)
		close(end->fd);
	end->fd = -1;
	array_free(&end->waiting);
}

void link_read_from(struct link *link, enum channel channel, int fd)
{
	link->ends[channel] = (struct channel_end){ fd, .is_source = true };
	if (fd < 0)
		put(link, MESSAGE_DATA, channel, NULL, 0);
}

void link_write_to(struct link *link, enum channel channel, int fd)
{
	link->ends[channel] = (struct channel_end){ .fd = fd };
}

void link_close_end(struct link *link, enum channel channel)
{
	close_end(&link->ends[channel]);
}

void link_refuse(struct link *link, enum channel channel)
{
	link_close_end(link, channel);
	put(link, MESSAGE_REFUSED, channel, NULL, 0);
}

static void read_source(struct link *link, enum channel channel)
{
	struct channel_end *end = &link->ends[channel];
	char block[BLOCK_BYTES];
	ssize_t got = read(end->fd, block, sizeof(block));

	if (got < 0 && is_passing(errno))
		return;
	put(link, MESSAGE_DATA, channel, block, MAX(got, 0));
	if (got > 0)
		end->in_flight += got;
	else
		close_end(end);
}

/* The descriptor may be shared with a shell, and so stays blocking: give it only what must fit. */
static void write_sink(struct link *link, enum channel channel)
{
	struct channel_end *end = &link->ends[channel];
	size_t done = 0;

	while (done < end->waiting.count && is_ready(end->fd, POLLOUT)) {
		ssize_t written = write(end->fd, end->waiting.items + done,
					MIN(end->waiting.count - done, PIPE_BUF));

		if (written < 0 && !is_passing(errno)) {
			link_refuse(link, channel);
			return;
		}
		done += MAX(written, 0);
	}
	if (done) {
		wire_drop_first(&end->waiting, done);
		put_number(link, MESSAGE_TAKEN, channel, done);
	}
	if (end->has_ended && !end->waiting.count)
		close_end(end);
}

static void take_data(struct link *link, enum channel channel, struct wire body)
{
	struct channel_end *end = &link->ends[channel];

	if (channel == CHANNEL_RECORDS) {
		put_number(link, MESSAGE_TAKEN, channel, wire_left(&body));
		link->handle(link->context, MESSAGE_DATA, body);
	} else if (end->waiting.count > MOST_WAITING_BYTES) {
		link->is_broken = true;
	} else if (end->fd >= 0 && !end->is_source) {
		end->has_ended = !wire_left(&body);
		wire_put_bytes(&end->waiting, body.next, wire_left(&body));
		write_sink(link, channel);
	}
}

static void take_message(struct link *link, struct message_header header, struct wire body)
{
	struct channel_end *end = &link->ends[header.channel];

	if (header.message == MESSAGE_DATA)
		take_data(link, header.channel, body);
	else if (header.message == MESSAGE_TAKEN)
		end->in_flight -= wire_take_number(&body);
	else if (header.message == MESSAGE_REFUSED)
		close_end(end);
	else
		link->handle(link->context, header.message, body);
}

static void take_messages(struct link *link)
{
	byte_buffer *received = &link->received;
	struct message_header header;
	size_t done = 0;

	while (!link->is_broken && received->count - done >= sizeof(header)) {
		const uint8_t *body = received->items + done + sizeof(header);

		memcpy(&header, received->items + done, sizeof(header));
		link->is_broken = header.message > MESSAGE_EXIT ||
				  header.channel >= CHANNEL_COUNT ||
				  header.bytes > MOST_MESSAGE_BYTES;
		if (link->is_broken || received->count - done - sizeof(header) < header.bytes)
			break;
		done += sizeof(header) + header.bytes;
		take_message(link, header, (struct wire){ body, body + header.bytes });
	}
	wire_drop_first(received, done);
}

static void receive(struct link *link)
{
	char block[BLOCK_BYTES];
	ssize_t got = read(link->in_fd, block, sizeof(block));

	if (got <= 0) {
		link->is_broken = got == 0 || !is_passing(errno);
		return;
	}
	wire_put_bytes(&link->received, block, got);
	take_messages(link);
	link->heard_ns = clock_now_ns();
}

void link_watch(const struct link *link, struct pollfd fds[LINK_FDS])
{
	for (int channel = 0; channel < CHANNEL_COUNT; channel++) {
		const struct channel_end *end = &link->ends[channel];
		bool has_work = end->is_source ? end->in_flight < WINDOW_BYTES || link->is_broken
					       : end->waiting.count > 0;

		fds[channel] = (struct pollfd){ has_work ? end->fd : -1,
						end->is_source ? POLLIN : POLLOUT, 0 };
	}
	fds[CHANNEL_COUNT] = (struct pollfd){ link->is_broken ? -1 : link->in_fd, POLLIN, 0 };
	fds[CHANNEL_COUNT + 1] =
		(struct pollfd){ link->unsent.count ? link->out_fd : -1, POLLOUT, 0 };
}

void link_serve(struct link *link, const struct pollfd fds[LINK_FDS])
{
	for (int channel = 0; channel < CHANNEL_COUNT; channel++)
		if (fds[channel].revents && link->ends[channel].fd >= 0)
			(link->ends[channel].is_source ? read_source : write_sink)(link, channel);
	if (fds[CHANNEL_COUNT].revents)
		receive(link);
	/* A peer that makes room is there, though our question may be queued behind a large file.
	 */
	if (fds[CHANNEL_COUNT + 1].revents == POLLOUT)
		link->heard_ns = clock_now_ns();
	if (link->unsent.count)
		flush(link);
}

void link_check_silence(struct link *link, uint64_t longest_ns)
{
	/* It may be we who were held up. */
	if (!link->is_broken && clock_now_ns() - link->heard_ns > longest_ns)
		link->is_broken = !is_ready(link->in_fd, POLLIN);
}

void link_end_sources(struct link *link)
{
	for (int channel = 0; channel < CHANNEL_COUNT; channel++) {
		struct channel_end *end = &link->ends[channel];
		size_t most = end->in_flight + WINDOW_BYTES;

		if (!end->is_source)
			continue;
		while (end->fd >= 0 && end->in_flight < most && is_ready(end->fd, POLLIN))
			read_source(link, channel);
		close_end(end);
	}
}

bool link_is_drained(const struct link *link)
{
	for (int channel = 0; channel < CHANNEL_COUNT; channel++)
		if (link->ends[channel].waiting.count)
			return false;
	return true;
}

void link_free(struct link *link)
{
	for (int channel = 0; link->handle && channel < CHANNEL_COUNT; channel++)
		close_end(&link->ends[channel]);
	array_free(&link->received);
	array_free(&link->unsent);
}
