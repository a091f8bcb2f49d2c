/* Whatever is written is read back, and damage anywhere costs only the flushes that it touches. */
#include "any_record.h"

#include <inttypes.h>
#include <sys/param.h>

#include "base/text.h"
#include "recording/chunk.h"

#define EVERYTHING ((struct time_range){ 0, UINT64_MAX })
#define MOST_RECORDS 400
#define MOST_DEPTH 6
#define DAMAGES 10

/* As text, with its stacks and without. */
struct seen {
	char *whole, *stackless;
	off_t from, to; /* where the flush that wrote it lies in the file */
};

typedef ARRAY(struct seen) seen_list;

struct contents {
	seen_list events, descriptions;
};

static uint64_t any_number(void)
{
	return any_below(3) ? any_of_bits(64) : any_below(3);
}

static const char *any_stack(void)
{
	static char names[2 * MOST_DEPTH + 1];
	char *end = names;

	for (uint64_t depth = 1 + any_below(MOST_DEPTH); depth > 0; depth--) {
		*end++ = (char)('a' + any_below(26));
		*end++ = ';';
	}
	*end = '\0';
	return names;
}

static void print_counts(FILE *out, struct counts counts)
{
	for (size_t i = 0; i < counts.count; i++)
		if (counts.items[i])
			fprintf(out, "%zu:%" PRIu64 ",", i, counts.items[i]);
}

static void print_field(FILE *out, enum field_kind kind, const void *value, bool with_stacks)
{
	if (kind == FIELD_NUMBER) {
		fprintf(out, "%" PRIu64, *(const uint64_t *)value);
	} else if (kind == FIELD_REAL) {
		fprintf(out, "%a", *(const double *)value);
	} else if (kind == FIELD_STRING) {
		char *valid = text_valid(*(const char *const *)value ?: "");

		fputs(valid, out);
		free(valid);
	} else if (kind == FIELD_COUNTS) {
		print_counts(out, *(const struct counts *)value);
	} else if (with_stacks) {
		for (const struct stack *at = *(const struct stack *const *)value; at;
		     at = at->caller)
			fprintf(out, "%s in %s,", at->frame->function, at->frame->module);
	}
}

static char *as_text(const struct record *record, bool with_stacks)
{
	const struct schema *schema = schema_of(record->type);
	char *text;
	size_t size;
	FILE *out = open_memstream(&text, &size);

	fprintf(out, "%d", record->type);
	/* A description that says nothing new keeps its first time. */
	if (!schema->is_description)
		fprintf(out, " %" PRIu64 " %" PRIu64, record->time_ns,
			MIN(record->span_ns, record->time_ns));
	for (size_t i = 0; i < schema->field_count; i++) {
		fputc('|', out);
		print_field(out, schema->fields[i].kind,
			    (const char *)record + schema->fields[i].offset, with_stacks);
	}
	fclose(out);
	return text;
}

static void note(void *context, const struct record *record)
{
	struct contents *contents = context;
	seen_list *list = schema_of(record->type)->is_description ? &contents->descriptions
								  : &contents->events;

	*array_push(list) =
		(struct seen){ as_text(record, true), .stackless = as_text(record, false) };
}

static void free_list(seen_list *list)
{
	array_each(seen, list) {
		free(seen->whole);
		free(seen->stackless);
	}
	array_free(list);
}

static void free_contents(struct contents *contents)
{
	free_list(&contents->events);
	free_list(&contents->descriptions);
}

static void flush(struct scratch *scratch, seen_list *events)
{
	off_t from = lseek(scratch->fd, 0, SEEK_CUR);
	struct error err;

	assert_int_equal(writer_flush(scratch->writer, &err), 0);

	off_t to = lseek(scratch->fd, 0, SEEK_CUR);
	array_each(event, events) {
		event->from = event->to ? event->from : from;
		event->to = event->to ?: to;
	}
}

/* Its times go back and forth, and reach across several segments. */
static struct scratch record_anything(struct contents *written)
{
	struct scratch scratch = scratch_begin(TARGET_COMMAND);
	struct any_values any = { any_number, .stack = any_stack };
	uint64_t now_ns = START_NS;

	note(written,
	     &(struct record){ RECORD_RUN, .run = { "test", .target_kind = TARGET_COMMAND } });
	for (uint64_t left = 1 + any_below(MOST_RECORDS); left > 0; left--) {
		struct record record = any_record(&scratch, &any);

		now_ns += any_below(NS_PER_S);
		record.time_ns = now_ns - any_of_bits(39);
		writer_put(scratch.writer, &record);
		note(written, &record);
		if (left == 1 || !any_below(30))
			flush(&scratch, &written->events);
	}
	scratch_finish(&scratch);
	return scratch;
}

static void pass_over(void *context, const struct record *record)
{
	(void)context;
	assert_non_null(schema_of(record->type));
}

static void pass_over_total(void *context, const struct stack_total *total)
{
	(void)context;
	assert_non_null(total->stack->frame->function);
}

/* Returns how much was damaged. */
static size_t read_back(const struct scratch *scratch, struct contents *read)
{
	struct reader *reader = scratch_read(scratch);

	reader_descriptions(reader, note, read);
	reader_events(reader, EVERYTHING, note, read);
	reader_sum(
		reader, EVERYTHING,
		&(struct summing){ START_NS, NS_PER_S, pass_over, .visit_total = pass_over_total });

	size_t damage = reader_damage(reader);
	reader_close(reader);
	return damage;
}

static void assert_all_among(const seen_list *some, const seen_list *all)
{
	array_each(seen, some) {
		bool is_there = false;

		array_each(other, all)
			is_there |= strcmp(seen->whole, other->whole) == 0;
		if (!is_there)
			fail_msg("%s is missing", seen->whole);
	}
}

PROPERTY(any_records_come_back_as_written, 40)
{
	struct contents written = { 0 }, read = { 0 };
	struct scratch scratch = record_anything(&written);

	assert_int_equal(read_back(&scratch, &read), 0);
	assert_int_equal(read.events.count, written.events.count);
	for (size_t i = 0; i < read.events.count; i++)
		assert_string_equal(read.events.items[i].whole, written.events.items[i].whole);
	assert_all_among(&written.descriptions, &read.descriptions);
	assert_all_among(&read.descriptions, &written.descriptions);
	free_contents(&written);
	free_contents(&read);
	close(scratch.fd);
}

enum damage {
	CUT,
	CHANGED,
	TAKEN_OUT,
	PUT_IN,
	DAMAGE_KINDS
};

/* The bytes from `from` up to `to` suffer it. */
static struct scratch damaged_copy(const struct scratch *scratch, enum damage damage, off_t from,
				   off_t to)
{
	struct scratch copy = { .fd = memfd_create("copy", 0) };
	off_t size = lseek(scratch->fd, 0, SEEK_END), rest = damage == PUT_IN ? from : to;
	uint8_t *bytes = mmap(NULL, size, PROT_READ, MAP_PRIVATE, scratch->fd, 0);
	byte_buffer out = { 0 };

	wire_put_bytes(&out, bytes, from);
	for (off_t at = from; at < to && (damage == CHANGED || damage == PUT_IN); at++)
		*array_push(&out) = bytes[at] ^ (1 + any_below(UINT8_MAX));
	wire_put_bytes(&out, bytes + rest, size - rest);
	assert_int_equal(write(copy.fd, out.items, out.count), out.count);
	array_free(&out);
	munmap(bytes, size);
	return copy;
}

/* Nothing is invented or out of order. Only after the damage may a stack be lost. */
static void assert_rest_is_read(const seen_list *written, const seen_list *read, off_t from,
				off_t to)
{
	size_t next = 0;

	array_each(event, written) {
		const struct seen *found = next < read->count ? &read->items[next] : NULL;

		if (!found || strcmp(found->stackless, event->stackless) != 0) {
			assert_true(event->to > from && event->from < to);
			continue;
		}
		if (event->to <= from || !strstr(found->whole, "[damaged]"))
			assert_string_equal(found->whole, event->whole);
		next++;
	}
	assert_int_equal(next, read->count);
}

PROPERTY(a_file_cut_or_damaged_anywhere_gives_all_the_rest, 20)
{
	struct contents written = { 0 };
	struct scratch scratch = record_anything(&written);
	off_t size = lseek(scratch.fd, 0, SEEK_END), first = sizeof(struct file_header);

	for (int i = 0; i < DAMAGES; i++) {
		enum damage damage = any_below(DAMAGE_KINDS);
		off_t from = first + (off_t)any_below(size - first);
		off_t reach = from + 1 + (off_t)any_of_bits(13);
		off_t to = damage == CUT ? size : MIN(reach, size);
		struct scratch copy = damaged_copy(&scratch, damage, from, to);
		struct contents read = { 0 };
		size_t damaged = read_back(&copy, &read);

		assert_rest_is_read(&written.events, &read.events, from, to);
		assert_all_among(&read.descriptions, &written.descriptions);
		if (to < size && read.events.count < written.events.count && damage != TAKEN_OUT)
			assert_int_not_equal(damaged, 0);
		if (damage == CUT)
			assert_int_equal(damaged, 0);
		free_contents(&read);
		close(copy.fd);
	}
	free_contents(&written);
	close(scratch.fd);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(any_records_come_back_as_written),
		cmocka_unit_test(a_file_cut_or_damaged_anywhere_gives_all_the_rest),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
