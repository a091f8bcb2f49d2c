/* What an SSH host sends: the link's messages, or else a recording, as the relay gets it. */
#include "remote/link.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

#include "fuzz.h"
#include "recording/chunk.h"
#include "remote/relay.h"

#define PIECE_BYTES 100

static void take_message(void *context, enum message message, struct wire body)
{
	struct relay *relay = context;
	struct time_range marked;
	struct error err;

	if (message != MESSAGE_DATA)
		return;
	relay_put(relay, body);
	while (relay_advance(relay, &marked, &err) > 0)
		writer_flush(relay->writer, &err);
}

static int sink(void)
{
	return memfd_create("sink", 0);
}

static void take_messages(struct relay *relay, struct input input)
{
	int in_fd = open(file_make("link", input), O_RDONLY), out_fd = sink();
	struct pollfd fds[LINK_FDS];
	struct link link;

	link_init(&link, in_fd, out_fd, take_message, relay);
	link_read_from(&link, CHANNEL_INPUT, open(file_make("typed", input), O_RDONLY));
	link_write_to(&link, CHANNEL_OUTPUT, sink());
	link_write_to(&link, CHANNEL_ERRORS, sink());
	while (!link.is_broken) {
		link_watch(&link, fds);
		poll(fds, LINK_FDS, 0);
		link_serve(&link, fds);
	}
	link_end_sources(&link);
	link_free(&link);
	close(in_fd);
	close(out_fd);
}

static void take_records(struct relay *relay, struct input input)
{
	for (size_t at = 0; at < input.size; at += PIECE_BYTES)
		take_message(relay, MESSAGE_DATA,
			     (struct wire){ input.bytes + at,
					    input.bytes + MIN(at + PIECE_BYTES, input.size) });
}

void fuzz_link(struct input input)
{
	struct relay relay = { .namer.shelf = debug_shelf_new() };
	struct error err;

	EXPECT(writer_open(&relay.writer, sink(), &err) == 0);
	if (input_starts_with(input, FILE_MAGIC))
		take_records(&relay, input);
	else
		take_messages(&relay, input);
	relay_free(&relay);
	debug_shelf_free(relay.namer.shelf);
}
