#include "mutate.h"

#include "base/clock.h"
#include "recording/chunk.h"
#include "recording/entry.h"

#define MOST_CONTENT_BYTES 16384
#define ROOM_TO_GROW 64
/* Most changes to a time make a run of years, which takes far longer to analyse. */
#define LONG_RUN_NS (100 * NS_PER_S)
#define LONG_RUN_ODDS 32

struct part {
	struct chunk_header header;
	byte_buffer content;
};

struct unpacked {
	struct file_header header;
	ARRAY(struct part) parts;
};

/* An entry's place in its part. */
struct spot {
	size_t start, end;
	uint64_t type;
	struct wire body;
};

static size_t below(size_t limit)
{
	return limit ? random() % limit : 0;
}

static struct unpacked unpack(struct input input)
{
	static ZSTD_DCtx *decompressor;
	struct unpacked file = { .header = { FILE_MAGIC, FORMAT_VERSION, 0 } };
	struct wire in = { input.bytes, input.bytes + input.size };
	struct part part;

	decompressor = decompressor ?: ZSTD_createDCtx();
	if (input.size >= sizeof(file.header))
		memcpy(&file.header, input.bytes, sizeof(file.header));
	while ((in.next = memmem(in.next, wire_left(&in), CHUNK_SYNC, MARKER_BYTES)) &&
	       wire_left(&in) >= sizeof(part.header)) {
		part = (struct part){ 0 };
		memcpy(&part.header, in.next, sizeof(part.header));
		in.next += sizeof(part.header);
		if (part.header.payload_bytes <= wire_left(&in) &&
		    chunk_unpack(&part.content, &part.header, in.next, decompressor) &&
		    part.content.count <= MOST_CONTENT_BYTES)
			*array_push(&file.parts) = part;
		else
			array_free(&part.content);
	}
	if (!file.parts.count) {
		part = (struct part){ 0 };
		(void)array_extend(&part.content, 0);
		*array_push(&file.parts) = part;
	}
	return file;
}

static bool is_long(const struct unpacked *file)
{
	uint64_t first_ns = UINT64_MAX, last_ns = 0;

	array_each(part, &file->parts) {
		if (part->header.entries) {
			first_ns = MIN(first_ns, part->header.first_ns);
			last_ns = MAX(last_ns, part->header.last_ns);
		}
	}
	return last_ns > first_ns && last_ns - first_ns > LONG_RUN_NS;
}

/* Frees it too. */
static byte_buffer pack(struct unpacked *file)
{
	static ZSTD_CCtx *compressor;
	bool is_wanted = !is_long(file) || below(LONG_RUN_ODDS) == 0;
	byte_buffer out = { 0 };

	compressor = compressor ?: ZSTD_createCCtx();
	wire_put_bytes(&out, &file->header, sizeof(file->header));
	array_each(part, &file->parts) {
		if (part->content.count || part->header.kind > CHUNK_STACKS_SUMMARY)
			chunk_pack(&out, part->header, &part->content, compressor);
		array_free(&part->content);
	}
	array_free(&file->parts);
	out.count = is_wanted ? out.count : 0;
	return out;
}

static struct wire content_of(const struct part *part)
{
	return (struct wire){ part->content.items, part->content.items + part->content.count };
}

/* Makes the header's count and times those of the records. */
static void describe(struct part *part)
{
	struct chunk_header *header = &part->header;
	struct wire in = content_of(part);

	if (header->kind != CHUNK_DESCRIPTIONS && header->kind != CHUNK_EVENTS)
		return;
	header->entries = 0;
	header->first_ns = UINT64_MAX;
	header->last_ns = 0;
	for (struct entry entry = { 0 }; entry_take(&in, &entry); header->entries++) {
		header->first_ns = MIN(header->first_ns, entry.time_ns - entry.span_ns);
		header->last_ns = MAX(header->last_ns, entry.time_ns);
	}
}

static struct spot any_entry(const struct part *part)
{
	struct wire in = content_of(part);
	struct spot chosen = { .body = { in.next, in.next } }, next = { 0 };

	for (size_t seen = 1; wire_take_entry(&in, &next.type, &next.body); seen++) {
		next.start = next.end;
		next.end = in.next - part->content.items;
		if (below(seen) == 0)
			chosen = next;
	}
	return chosen;
}

/* Takes over the body. With none, it only removes what is at the spot. */
static void replace(struct part *part, struct spot spot, byte_buffer *body)
{
	byte_buffer out = { 0 };

	wire_put_bytes(&out, part->content.items, spot.start);
	if (body) {
		wire_put_number(&out, spot.type);
		wire_put_number(&out, body->count);
		wire_put_bytes(&out, body->items, body->count);
		array_free(body);
	}
	wire_put_bytes(&out, part->content.items + spot.end, part->content.count - spot.end);
	array_free(&part->content);
	part->content = out;
	describe(part);
}

static uint64_t any_number(uint64_t old)
{
	switch (below(6)) {
	case 0:
		return below(4);
	case 1:
		return (UINT64_C(1) << below(64)) - below(2);
	case 2:
		return -below(4);
	case 3:
		return old * below(20);
	case 4:
		return below(20) * 100 * NS_PER_MS;
	default:
		return old / (1 + below(20));
	}
}

/* Puts another number in place of one, or after the last. */
static byte_buffer with_other_number(struct wire body)
{
	size_t at = below(wire_left(&body) + 1);
	byte_buffer out = { 0 };

	while (at && body.next[at - 1] & WIRE_MORE)
		at--;
	wire_put_bytes(&out, body.next, at);
	body.next += at;
	wire_put_number(&out, any_number(wire_take_number(&body)));
	wire_put_bytes(&out, body.next, wire_left(&body));
	return out;
}

static byte_buffer with_other_bytes(struct wire body)
{
	byte_buffer out = { 0 };

	wire_put_bytes(&out, body.next, wire_left(&body));
	(void)array_extend(&out, ROOM_TO_GROW);
	out.count = LLVMFuzzerMutate(out.items, wire_left(&body), out.count);
	return out;
}

static void insert(struct part *part, struct spot entry)
{
	struct spot after = any_entry(part);
	byte_buffer body = { 0 };

	wire_put_bytes(&body, entry.body.next, wire_left(&entry.body));
	replace(part, (struct spot){ after.end, after.end, .type = entry.type }, &body);
}

static void change_header(struct chunk_header *header)
{
	switch (below(5)) {
	case 0:
		header->kind = below(CHUNK_STACKS_SUMMARY + 1) | (below(4) ? 0 : 0x8000);
		break;
	case 1:
		header->host = below(8) ? below(3) : any_number(0);
		break;
	case 2:
		header->segment = any_number(header->segment);
		break;
	case 3:
		header->entries = any_number(header->entries);
		break;
	default:
		*(below(2) ? &header->first_ns : &header->last_ns) = any_number(header->last_ns);
	}
}

static void change(struct unpacked *file)
{
	struct part *part = &file->parts.items[below(file->parts.count)];
	struct spot spot = any_entry(part);
	size_t way = below(32);

	if (way == 0) {
		file->header.reserved = below(16);
	} else if (way == 1) {
		change_header(&part->header);
	} else if (way == 2) {
		spot.type = below(RECORD_TYPE_COUNT);
		insert(part, spot);
	} else if (way < 5) {
		insert(part, spot);
	} else if (way < 7) {
		replace(part, spot, NULL);
	} else {
		byte_buffer body = (way < 22 ? with_other_number : with_other_bytes)(spot.body);

		replace(part, spot, &body);
	}
}

byte_buffer recording_mutate(struct input input)
{
	struct unpacked file = unpack(input);

	/* A report is dear, so one run tries several changes. */
	for (size_t left = 1 + below(4); left > 0; left--)
		change(&file);
	return pack(&file);
}

byte_buffer recording_cross(struct input input, struct input other)
{
	struct unpacked file = unpack(input), giver = unpack(other);

	array_each(given, &giver.parts) {
		struct part *part = &file.parts.items[below(file.parts.count)];

		if (part->header.kind == given->header.kind)
			insert(part, any_entry(given));
		if (below(giver.parts.count) == 0)
			*array_push(&file.parts) = *given;
		else
			array_free(&given->content);
	}
	array_free(&giver.parts);
	return pack(&file);
}
