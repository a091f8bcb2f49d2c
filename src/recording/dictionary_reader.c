#include "recording/dictionary.h"

static const char *string_at(const struct dictionary_reader *dictionary, uint64_t number)
{
	if (!number)
		return "";
	if (number > dictionary->strings.count)
		return DAMAGED_NAME;
	return dictionary->strings.items[number - 1] ?: DAMAGED_NAME;
}

static size_t take_gap(struct wire *in, size_t defined)
{
	uint64_t count = wire_take_number(in);

	return count > defined && count <= DICTIONARY_MAX_NUMBER ? count - defined : 0;
}

static void load_numbering(struct dictionary_reader *dictionary, struct wire *in)
{
	size_t strings = take_gap(in, dictionary->strings.count);
	size_t frames = take_gap(in, dictionary->frames.count);
	size_t stacks = take_gap(in, dictionary->stacks.count);

	(void)array_extend(&dictionary->strings, strings);
	(void)array_extend(&dictionary->frames, frames);
	(void)array_extend(&dictionary->stacks, stacks);
}

static void load_frame(struct dictionary_reader *dictionary, struct wire *in)
{
	struct frame frame = { 0 };

	frame.module = string_at(dictionary, wire_take_number(in));
	frame.build_id = string_at(dictionary, wire_take_number(in));
	frame.flags = wire_take_number(in);
	frame.file = string_at(dictionary, wire_take_number(in));
	frame.function = string_at(dictionary, wire_take_number(in));
	frame.line = wire_take_number(in);
	frame.offset = wire_take_number(in);
	frame.bias = wire_take_number(in);

	uint32_t id = store_frame(dictionary->store, frame);
	*array_push(&dictionary->frames) =
		(struct numbered_frame){ id, store_function(dictionary->store, id) };
}

static void load_calls(struct dictionary_reader *dictionary, struct wire *in)
{
	struct stack_store *store = dictionary->store;
	uint64_t number = wire_take_number(in);
	struct numbered_stack call = dictionary_at(dictionary, number);

	call.depth = number ? call.depth ?: 1 : 0;
	while (wire_left(in) && dictionary->stacks.count < DICTIONARY_MAX_NUMBER) {
		uint64_t index = wire_take_number(in) - 1;
		struct numbered_frame frame = index < dictionary->frames.count
						      ? dictionary->frames.items[index]
						      : (struct numbered_frame){ 0 };

		/* Whoever walks stacks may recurse: at the limit, a frame replaces its caller. */
		if (call.depth == STACK_MAX_DEPTH) {
			call.id = store_stack(store, call.id)->caller->id;
			call.depth--;
		}
		call.function = frame.function;
		call.id = call.depth++ ? store_call(store, call.id, frame.id)
				       : store_outermost(store, frame.id);
		*array_push(&dictionary->stacks) = call;
	}
}

void dictionary_forget(struct dictionary_reader *dictionary)
{
	array_free(&dictionary->strings);
	array_free(&dictionary->frames);
	array_free(&dictionary->stacks);
}

void dictionary_load(struct dictionary_reader *dictionary, struct wire content)
{
	struct wire body;
	uint64_t type;

	while (wire_take_entry(&content, &type, &body)) {
		if (type == DICTIONARY_NUMBERING)
			load_numbering(dictionary, &body);
		else if (type == DICTIONARY_STRING)
			*array_push(&dictionary->strings) =
				store_string(dictionary->store, wire_take_string(&body));
		else if (type == DICTIONARY_FRAME)
			load_frame(dictionary, &body);
		else if (type == DICTIONARY_CALLS)
			load_calls(dictionary, &body);
	}
}
