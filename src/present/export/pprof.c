/*
 * pprof's profile.proto, gzipped. A protocol buffer's fields are encoded as a recording's numbers
 * and entries are. Addresses are offsets in the module's file, so every mapping starts at 0.
 */
#include <sys/param.h>
#include <zlib.h>

#include "analyze/sampled/events.h"
#include "analyze/sampled/replay.h"
#include "present/export/export.h"
#include "recording/wire.h"

#define GZIP_WINDOW_BITS (MAX_WBITS + 16)

enum wire_type {
	WIRE_NUMBER = 0,
	WIRE_LENGTH = 2,
};

enum profile_field {
	PROFILE_SAMPLE_TYPE = 1,
	PROFILE_SAMPLE = 2,
	PROFILE_MAPPING = 3,
	PROFILE_LOCATION = 4,
	PROFILE_FUNCTION = 5,
	PROFILE_STRING = 6,
	PROFILE_TIME_NANOS = 9,
	PROFILE_DURATION_NANOS = 10,
	PROFILE_PERIOD_TYPE = 11,
	PROFILE_PERIOD = 12,
};

enum {
	SAMPLE_LOCATIONS = 1,
	SAMPLE_VALUE = 2,
	SAMPLE_LABEL = 3,
	LOCATION_LINE = 4
};

struct tally {
	const struct thread *thread;
	const struct stack *stack;
	struct weight weight;
};

struct mapping {
	uint64_t id, limit, path, build_id;
};

struct encoder {
	byte_buffer rest, strings, locations, functions; /* parts of the profile */
	struct table tallies, mappings, string_ids, function_ids, location_ids;
	ARRAY(uint64_t) location_of_stack;
	ARRAY(uint64_t) key;
};

static size_t begin(byte_buffer *out, unsigned field)
{
	return wire_begin_entry(out, field << 3 | WIRE_LENGTH);
}

static void put_number(byte_buffer *out, unsigned field, uint64_t number)
{
	wire_put_number(out, field << 3 | WIRE_NUMBER);
	wire_put_number(out, number);
}

static void put_fields(byte_buffer *out, const uint64_t *numbers, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (numbers[i])
			put_number(out, i + 1, numbers[i]);
}

static void put_numbers(byte_buffer *out, unsigned field, const uint64_t *numbers, size_t count)
{
	size_t start = begin(out, field);

	put_fields(out, numbers, count);
	wire_end_entry(out, start);
}

/* A message whose fields, from the first, are these numbers. */
#define PUT_MESSAGE(out, field, ...)                               \
	put_numbers(out, field, (const uint64_t[]){ __VA_ARGS__ }, \
		    LENGTH(((const uint64_t[]){ __VA_ARGS__ })))

/* Numbers keys from 1. Returns whether this one is new. */
static bool number_key(struct table *table, const void *key, size_t size, uint64_t *number)
{
	uint64_t *known = table_get(table, key, size, sizeof(*known));
	bool is_new = !*known;

	*number = *known = is_new ? table_count(table) : *known;
	return is_new;
}

static uint64_t string_id(struct encoder *encoder, const char *text)
{
	uint64_t number;

	if (number_key(&encoder->string_ids, text, strlen(text) + 1, &number)) {
		size_t start = begin(&encoder->strings, PROFILE_STRING);

		wire_put_bytes(&encoder->strings, text, strlen(text));
		wire_end_entry(&encoder->strings, start);
	}
	return number - 1;
}

/* With no system name, pprof leaves the name as it is. */
static uint64_t function_id(struct encoder *encoder, const struct frame *frame)
{
	uint64_t key[] = { string_id(encoder, *frame->function ? frame->function : "[unknown]"),
			   string_id(encoder, frame->file) };
	uint64_t id;

	if (number_key(&encoder->function_ids, key, sizeof(key), &id))
		PUT_MESSAGE(&encoder->functions, PROFILE_FUNCTION, id, key[0], 0, key[1]);
	return id;
}

static uint64_t mapping_id(struct encoder *encoder, const struct frame *frame)
{
	uint64_t key[] = { string_id(encoder, frame->module), string_id(encoder, frame->build_id) };
	struct mapping *mapping = table_get(&encoder->mappings, key, sizeof(key), sizeof(*mapping));

	*mapping = (struct mapping){ mapping->id ?: table_count(&encoder->mappings),
				     MAX(mapping->limit, frame->offset + 1), key[0], key[1] };
	return mapping->id;
}

/* A location is one instruction: a real frame, and those inlined into it. */
static const struct stack *next_location(const struct stack *stack)
{
	while (stack->caller && stack->frame->flags & FRAME_INLINED)
		stack = stack->caller;
	return stack->caller;
}

static uint64_t location_id(struct encoder *encoder, const struct stack *stack)
{
	uint64_t *id = array_slot(&encoder->location_of_stack, stack->id);
	typeof(encoder->key) *key = &encoder->key;

	if (*id)
		return *id;
	key->count = 0;
	*array_push(key) = mapping_id(encoder, stack->frame);
	*array_push(key) = stack->frame->offset;
	for (const struct stack *end = next_location(stack); stack != end; stack = stack->caller) {
		*array_push(key) = function_id(encoder, stack->frame);
		*array_push(key) = stack->frame->line;
	}
	if (!number_key(&encoder->location_ids, key->items, key->count * sizeof(*key->items), id))
		return *id;

	size_t start = begin(&encoder->locations, PROFILE_LOCATION);

	put_fields(&encoder->locations, (uint64_t[]){ *id, key->items[0], key->items[1] }, 3);
	for (size_t i = 2; i < key->count; i += 2)
		put_numbers(&encoder->locations, LOCATION_LINE, key->items + i, 2);
	wire_end_entry(&encoder->locations, start);
	return *id;
}

static void take_sample(void *context, const struct replayed_sample *sample)
{
	struct encoder *encoder = context;
	uint64_t key[] = { sample->thread->tid, sample->stack->id };
	struct tally *tally = table_get(&encoder->tallies, key, sizeof(key), sizeof(*tally));

	tally->thread = sample->thread;
	tally->stack = sample->stack;
	weight_add(&tally->weight, (struct weight){ sample->samples, sample->amount });
}

static void put_label(struct encoder *encoder, const char *name, uint64_t text, uint64_t number)
{
	uint64_t key = string_id(encoder, name);

	if (text || number)
		PUT_MESSAGE(&encoder->rest, SAMPLE_LABEL, key, text, number);
}

static void put_sample(struct encoder *encoder, const struct tally *tally)
{
	byte_buffer *out = &encoder->rest;
	size_t start = begin(out, PROFILE_SAMPLE), list = begin(out, SAMPLE_LOCATIONS);

	for (const struct stack *stack = tally->stack; stack; stack = next_location(stack))
		wire_put_number(out, location_id(encoder, stack));
	wire_end_entry(out, list);
	put_number(out, SAMPLE_VALUE, tally->weight.samples);
	put_number(out, SAMPLE_VALUE, tally->weight.amount);
	put_label(encoder, "thread", string_id(encoder, tally->thread->name), 0);
	put_label(encoder, "tid", 0, tally->thread->tid);
	put_label(encoder, "pid", 0, tally->thread->pid);
	wire_end_entry(out, start);
}

/* pprof takes the first mapping for the program. */
static void map_program(struct encoder *encoder)
{
	const struct frame *busiest = NULL;
	uint64_t most = 0;

	table_each(struct tally, tally, &encoder->tallies) {
		for (const struct stack *stack = tally->stack; stack && tally->weight.amount > most;
		     stack = stack->caller) {
			const struct frame *frame = stack->frame;

			if (*frame->module == '/' && !strstr(frame->module, ".so")) {
				busiest = frame;
				most = tally->weight.amount;
			}
		}
	}
	if (busiest)
		mapping_id(encoder, busiest);
}

static void describe(struct encoder *encoder, const struct report *report)
{
	struct shown_event event = report_shown_event(report);
	struct weight total = event.profile->root.total;
	bool is_time = export_is_of_time(report);
	uint64_t samples = string_id(encoder, "samples"), count = string_id(encoder, "count");
	uint64_t type = string_id(encoder, is_time ? "cpu" : event.name ?: "events");
	uint64_t unit = is_time ? string_id(encoder, "nanoseconds") : count;
	byte_buffer *out = &encoder->rest;

	PUT_MESSAGE(out, PROFILE_SAMPLE_TYPE, samples, count);
	PUT_MESSAGE(out, PROFILE_SAMPLE_TYPE, type, unit);
	PUT_MESSAGE(out, PROFILE_PERIOD_TYPE, type, unit);
	put_number(out, PROFILE_PERIOD, total.amount / (total.samples ?: 1));
	put_number(out, PROFILE_DURATION_NANOS, report->run.duration_ns);
	if (report->run.unix_time_ns)
		put_number(out, PROFILE_TIME_NANOS, report->run.unix_time_ns + report->run.from_ns);
}

static void write_gzipped(FILE *out, byte_buffer *plain)
{
	z_stream stream = { .next_in = plain->items, .avail_in = plain->count };
	uint8_t packed[1 << 16];
	int status = deflateInit2(&stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, GZIP_WINDOW_BITS,
				  MAX_MEM_LEVEL, Z_DEFAULT_STRATEGY);

	stream.state = alloc_check(status == Z_OK ? stream.state : NULL);
	while (status == Z_OK) {
		stream.next_out = packed;
		stream.avail_out = sizeof(packed);
		status = deflate(&stream, Z_FINISH);
		fwrite(packed, 1, sizeof(packed) - stream.avail_out, out);
	}
	deflateEnd(&stream);
}

void pprof_write(FILE *out, const struct export *export)
{
	struct encoder encoder = { 0 };
	byte_buffer *parts[] = { &encoder.locations, &encoder.functions, &encoder.strings };
	struct table *tables[] = { &encoder.tallies, &encoder.mappings, &encoder.string_ids,
				   &encoder.function_ids, &encoder.location_ids };

	string_id(&encoder, "");
	describe(&encoder, export->report);
	samples_replay(export->report, &export->origin, take_sample, &encoder);
	map_program(&encoder);
	table_each(struct tally, tally, &encoder.tallies)
		put_sample(&encoder, tally);
	/* The last four say that it is resolved, so that pprof does not try again. */
	table_each(struct mapping, mapping, &encoder.mappings)
		PUT_MESSAGE(&encoder.rest, PROFILE_MAPPING, mapping->id, 0, mapping->limit, 0,
			    mapping->path, mapping->build_id, true, true, true, true);
	for (size_t i = 0; i < LENGTH(parts); i++) {
		wire_put_bytes(&encoder.rest, parts[i]->items, parts[i]->count);
		array_free(parts[i]);
	}
	write_gzipped(out, &encoder.rest);
	for (size_t i = 0; i < LENGTH(tables); i++)
		table_free(tables[i]);
	array_free(&encoder.rest);
	array_free(&encoder.location_of_stack);
	array_free(&encoder.key);
}
