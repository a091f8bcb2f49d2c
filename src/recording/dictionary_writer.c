#include "recording/dictionary.h"

#include "base/hash.h"

/* Returns whether the hash is new, and either way its number. */
static bool assign_number(struct table *table, uint64_t hash, uint64_t *number)
{
	uint64_t *kept = table_get(table, &hash, sizeof(hash), sizeof(*kept));
	bool is_new = !*kept;

	if (is_new)
		*kept = table_count(table);
	*number = *kept;
	return is_new;
}

static uint64_t define_string(struct dictionary_writer *dictionary, const char *text,
			      byte_buffer *out)
{
	uint64_t number = 0;

	if (*text && assign_number(&dictionary->strings, hash_bytes(text, strlen(text)), &number)) {
		size_t entry = wire_begin_entry(out, DICTIONARY_STRING);

		wire_put_string(out, text);
		wire_end_entry(out, entry);
	}
	return number;
}

static uint64_t define_frame(struct dictionary_writer *dictionary, const struct frame *frame,
			     byte_buffer *out)
{
	uint64_t number;

	if (!assign_number(&dictionary->frames, frame->id, &number))
		return number;

	uint64_t module = define_string(dictionary, frame->module, out);
	uint64_t build_id = define_string(dictionary, frame->build_id, out);
	uint64_t file = define_string(dictionary, frame->file, out);
	uint64_t function = define_string(dictionary, frame->function, out);
	uint64_t fields[] = { module,	build_id,    frame->flags,  file,
			      function, frame->line, frame->offset, frame->bias };
	size_t entry = wire_begin_entry(out, DICTIONARY_FRAME);

	for (size_t i = 0; i < LENGTH(fields); i++)
		wire_put_number(out, fields[i]);
	wire_end_entry(out, entry);
	return number;
}

static void put_numbering(const struct dictionary_writer *dictionary, byte_buffer *out)
{
	size_t entry = wire_begin_entry(out, DICTIONARY_NUMBERING);

	wire_put_number(out, table_count(&dictionary->strings));
	wire_put_number(out, table_count(&dictionary->frames));
	wire_put_number(out, table_count(&dictionary->stacks));
	wire_end_entry(out, entry);
}

/* Lists the calls that have no number yet, innermost first, and returns their caller's. */
static uint64_t find_new_calls(struct dictionary_writer *dictionary, const struct stack *stack)
{
	dictionary->chain.count = 0;
	for (; stack; stack = stack->caller) {
		const uint64_t *number =
			table_find(&dictionary->stacks, &stack->id, sizeof(stack->id));

		if (number)
			return *number;
		*array_push(&dictionary->chain) = stack;
	}
	return 0;
}

uint64_t dictionary_define(struct dictionary_writer *dictionary, const struct stack *stack,
			   byte_buffer *out)
{
	uint64_t number = find_new_calls(dictionary, stack);

	if (!dictionary->chain.count)
		return number;
	if (!out->count)
		put_numbering(dictionary, out);
	/* First, because a frame's definition cannot stand inside the chain's. */
	array_each(call, &dictionary->chain)
		define_frame(dictionary, (*call)->frame, out);

	size_t entry = wire_begin_entry(out, DICTIONARY_CALLS);
	wire_put_number(out, number);
	for (size_t i = dictionary->chain.count; i-- > 0;) {
		const struct stack *call = dictionary->chain.items[i];

		wire_put_number(out, define_frame(dictionary, call->frame, out));
		assign_number(&dictionary->stacks, call->id, &number);
	}
	wire_end_entry(out, entry);
	return number;
}

size_t dictionary_size(const struct dictionary_writer *dictionary)
{
	return table_count(&dictionary->strings) + table_count(&dictionary->frames) +
	       table_count(&dictionary->stacks);
}

void dictionary_writer_free(struct dictionary_writer *dictionary)
{
	table_free(&dictionary->strings);
	table_free(&dictionary->frames);
	table_free(&dictionary->stacks);
	array_free(&dictionary->chain);
}
