#include "remote/relay.h"

#include <errno.h>

#include "recording/chunk.h"

void relay_put(struct relay *relay, struct wire bytes)
{
	wire_put_bytes(&relay->pending, bytes.next, wire_left(&bytes));
}

static void pass_on(void *context, const struct record *given)
{
	struct relay *relay = context;
	struct record record = *given;

	/* A host's name and its place on the timeline are for this end to say. */
	if (record.type == RECORD_HOST)
		return;
	if (record.type == RECORD_RUN)
		relay->start_ns = record.time_ns;
	namer_rename(&relay->namer, &record);
	writer_put(relay->writer, &record);
}

static void leave_segment(struct relay *relay)
{
	reader_close(relay->reader);
	relay->reader = NULL;
	namer_clear(&relay->namer);
}

static bool take_chunk(struct relay *relay, const struct chunk_header *header, const void *payload)
{
	/* A new segment repeats the descriptions that still hold. */
	if (relay->reader && header->segment != relay->segment) {
		leave_segment(relay);
		writer_retire_all(relay->writer);
	}
	relay->reader = relay->reader ?: reader_new();
	relay->segment = header->segment;
	return reader_feed(relay->reader, header, payload, pass_on, relay);
}

static int take_chunks(struct relay *relay, struct wire *in, struct time_range *marked,
		       struct error *err)
{
	struct chunk_header header;

	if (wire_left(in) >= sizeof(struct file_header) &&
	    memcmp(in->next, FILE_MAGIC, MARKER_BYTES) == 0)
		in->next += sizeof(struct file_header);
	while (wire_left(in) >= sizeof(header)) {
		const uint8_t *payload = in->next + sizeof(header);

		memcpy(&header, in->next, sizeof(header));
		if (!chunk_header_is_intact(&header))
			return error_set(err, EBADMSG, "its records arrived damaged");
		if (wire_left(in) - sizeof(header) < header.payload_bytes)
			break;
		in->next = payload + header.payload_bytes;
		*marked = (struct time_range){ header.first_ns, header.last_ns };
		if (header.kind >= MARK_STARTED)
			return header.kind;
		if (!take_chunk(relay, &header, payload))
			return error_set(err, EBADMSG, "its records arrived damaged");
	}
	return RELAY_WANTS_MORE;
}

int relay_advance(struct relay *relay, struct time_range *marked, struct error *err)
{
	byte_buffer *pending = &relay->pending;

	if (!pending->count)
		return RELAY_WANTS_MORE;

	struct wire in = { pending->items, pending->items + pending->count };
	int rc = take_chunks(relay, &in, marked, err);

	wire_drop_first(pending, in.next - pending->items);
	return rc;
}

int relay_close(struct relay *relay, struct error *err)
{
	int rc = writer_close(relay->writer, err);

	relay->writer = NULL;
	leave_segment(relay);
	return rc;
}

void relay_free(struct relay *relay)
{
	struct error ignored;

	relay_close(relay, &ignored);
	array_free(&relay->pending);
}
